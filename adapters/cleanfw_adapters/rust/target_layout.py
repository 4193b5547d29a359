"""Telling what Cargo and rustdoc wrote from what someone put beside it."""

import os
import re

from cleanfw import Host

LOCKS = (".cargo-lock", ".cargo-build-lock", ".cargo-artifact-lock")
_UNIT_FOLDERS = (".fingerprint", "build", "incremental")
_PROFILE_FOLDERS = frozenset({*_UNIT_FOLDERS, "deps", "examples"})
_HASH = r"-[0-9a-f]{16}(?=\.|$)"
_TEMPORARY = r"(rmeta|rustc|\.tmp)[0-9A-Za-z]{6}(\.temp-archive)?"  # left by an interrupted rustc
_BINARIES = (b"\x7fELF", b"!<ar", b"\0asm", b"MZ")
_PRODUCT_SUFFIXES = ("", ".rlib", ".so", ".a", ".dwp", ".wasm", ".exe", ".dll")

_RUSTDOC_TOP = r"\.lock|(help|settings|index)\.html|(crates|src-files|search-index|source-files)\.js"
_RUSTDOC_PAGE = r"(index|all|[a-z]+\.[^.]+)\.html|sidebar-items[\d.]*\.js"
_RUSTDOC_FOLDERS = {
    "src": r".+\.\w+\.html",
    "static.files": r".+-[0-9a-f]{8,16}\.(\w+\.)?\w+",
    **dict.fromkeys(("search.desc", "search.index", "trait.impl", "type.impl", "implementors"), r".+\.js"),
}

Entries = list[os.DirEntry[str]]


def is_profile(path: str, host: Host) -> bool:
    # With `build.build-dir` set, only the products and their examples are here.
    return host.is_file(f"{path}/.cargo-lock") and any(
        host.is_dir(f"{path}/{name}") for name in (".fingerprint", "build", "examples")
    )


def stray_in_profile(profile: str, host: Host) -> str:
    """A name at the top of the profile, or of one of its folders, that Cargo did not put there."""
    has_hash = re.compile(_HASH).search
    top = [
        entry
        for entry in host.entries(profile)
        if entry.name not in LOCKS
        and not (entry.name in _PROFILE_FOLDERS and entry.is_dir(follow_symlinks=False))
    ]
    deps, examples = host.entries(f"{profile}/deps"), host.entries(f"{profile}/examples")
    built = [entry for entry in examples if has_hash(entry.name)]
    plain = [entry for entry in examples if not (has_hash(entry.name) or _is_temporary(entry))]
    is_apart = not host.is_dir(f"{profile}/deps")
    strays = [*_not_products(top, deps, is_apart, host), *_not_products(plain, built, is_apart, host)]

    # Some libraries are built under no hash. Like everything that rustc makes, they have a dependency list.
    unhashed = [entry for entry in deps if not (has_hash(entry.name) or _is_temporary(entry))]
    crates = {entry.name.removesuffix(".d") for entry in unhashed if entry.name.endswith(".d")}
    for entry in unhashed:
        stem = entry.name.partition(".")[0]
        if entry.is_dir(follow_symlinks=False) or crates.isdisjoint((stem, stem.removeprefix("lib"))):
            strays.append(entry)
    for name in _UNIT_FOLDERS:
        strays += [entry for entry in host.entries(f"{profile}/{name}") if not _is_unit(entry, name, host)]
    return os.path.relpath(strays[0].path, profile) if strays else ""


def _is_temporary(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and re.fullmatch(_TEMPORARY, entry.name) is not None


def _is_unit(entry: os.DirEntry[str], parent: str, host: Host) -> bool:
    """Whether this is the folder of one compiled crate or build script."""
    if not entry.is_dir(follow_symlinks=False):
        return False
    if parent == "incremental":
        # A hash in base 36 can look like a word, so the sessions inside must fit too.
        is_named = re.fullmatch(r"\w+-[0-9a-z]{8,13}", entry.name) is not None
        return is_named and all(one.name.startswith("s-") for one in host.entries(entry.path))
    # Cargo's newer layout has `name/hash` for `name-hash`.
    return re.fullmatch(r".+-[0-9a-f]{16}", entry.name) is not None or all(
        re.fullmatch("[0-9a-f]{16}", one.name) and one.is_dir(follow_symlinks=False)
        for one in host.entries(entry.path)
    )


def _not_products(entries: Entries, originals: Entries, is_apart: bool, host: Host) -> Entries:
    """Cargo builds each product under a hashed name, and links or copies it to its plain one."""
    without_hash = re.compile(_HASH).sub
    built: dict[str, Entries] = {}
    for original in originals if entries else ():
        built.setdefault(without_hash("", original.name).replace("-", "_"), []).append(original)
    return [
        entry
        for entry in entries
        if not _is_product(entry, built.get(entry.name.replace("-", "_"), []), is_apart, host)
    ]


def _is_product(entry: os.DirEntry[str], originals: Entries, is_apart: bool, host: Host) -> bool:
    status = host.stat(entry.path)
    if status is None or not entry.is_file(follow_symlinks=False):
        return False
    if entry.name.endswith(".d"):
        return _is_dependency_list(entry.path, host)
    if any((other := host.stat(original.path)) and other.st_size == status.st_size for original in originals):
        return True
    stem, suffix = os.path.splitext(entry.path)
    is_listed = is_apart and suffix in _PRODUCT_SUFFIXES and _is_dependency_list(f"{stem}.d", host)
    # Stripping a program leaves one that differs from its original, but is still rebuilt.
    return (is_listed or bool(originals)) and host.head(entry.path, 4).startswith(_BINARIES)


def _is_dependency_list(path: str, host: Host) -> bool:
    """It reads "<the product beside it>: <its sources>"."""
    product, colon, _ = host.head(path, 8192).partition(b": ")
    folder, _, name = os.fsdecode(product).rpartition("/")
    return bool(colon and folder) and name.startswith(os.path.basename(path).removesuffix(".d"))


def is_rustdoc(folder: str, host: Host) -> bool:
    if not host.is_dir(f"{folder}/static.files"):
        return False
    for entry in host.entries(folder):
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in _RUSTDOC_FOLDERS and not host.is_file(f"{entry.path}/all.html"):
                return False
            expected = re.compile(_RUSTDOC_FOLDERS.get(entry.name, _RUSTDOC_PAGE)).fullmatch
            if not all(
                expected(one.name) or one.is_dir(follow_symlinks=False) for one in host.walk(entry.path)
            ):
                return False
        elif not re.fullmatch(_RUSTDOC_TOP, entry.name) or (
            entry.name.endswith(".html") and b'content="rustdoc"' not in host.head(entry.path, 1024)
        ):
            return False
    return True
