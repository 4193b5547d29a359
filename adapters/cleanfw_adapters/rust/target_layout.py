"""Telling what Cargo and rustdoc wrote from what someone put beside it."""

import os
import re
from collections.abc import Iterator

from cleanfw import Host

LOCKS = (".cargo-lock", ".cargo-build-lock", ".cargo-artifact-lock")
_TEMPORARY = r"(rmeta|rustc|\.tmp)[0-9A-Za-z]{6}(\.temp-archive)?"  # left by an interrupted rustc
_UNIT = r"[\w-]+-[0-9a-f]{16}/"
_SESSION = r"\w+-[0-9a-z]{8,13}/s-[0-9a-z-]+"
_KINDS = r"(dep|output|lib|bin|test|example|bench|integration|doc\w*|build|run)"
# Build scripts write anything in `out`. So may Cargo's newer layout, which has `name/hash` for `name-hash`.
_ANYTHING = rf"({_UNIT}(out|{_TEMPORARY})|[\w-]+/[0-9a-f]{{16}})/.*"
_UNITS = {
    ".fingerprint": (_UNIT, rf"{_UNIT}(invoked\.timestamp|{_KINDS}-[\w-]+(\.json)?)"),
    "build": (
        rf"[\w-]+/|{_ANYTHING}",
        rf"{_UNIT}(invoked\.timestamp|output|stderr|root-output|(lib)?build[_-]script[_-][\w.-]+)|{_ANYTHING}",
    ),
    "incremental": (
        rf"\w+-[0-9a-z]{{8,13}}/|{_SESSION}/",
        rf"{_SESSION}(\.lock|/[\w.-]+\.(o|bin|bc|dwo|rmeta|s|ll))",
    ),
}
"""For each such folder, the paths of the folders and of the files in it."""
_PROFILE_FOLDERS = frozenset({*_UNITS, "deps", "examples"})
_HASH = re.compile(r"-([0-9a-f]{16})(?=\.|$)")
_EMITTED = re.compile(
    r"|(\.[\w.-]+)?\.(d|rlib|rmeta|so|a|o|dw[op]|wasm|js|exe|dll|lib|exp|pdb|ll|bc|s|mir|gcno|gcda)"
    r"|\.long-type-\d+\.txt"
).fullmatch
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


class Profile:
    """Sorts what lies at the top of a profile, and of its folders. Names are relative to it."""

    def __init__(self, path: str, host: Host) -> None:
        self.path, self._host = path, host
        self.products: dict[str, list[str]] = {}
        """Programs and libraries under their plain names, each with the hashed files of that name."""
        self.strays: list[str] = []
        self.fingerprints = [entry.name for entry in host.entries(f"{path}/.fingerprint")]
        self._hashes = {name[-16:] for name in self.fingerprints}
        self._is_apart = not host.is_dir(f"{path}/deps")

        deps, examples = self._entries("deps"), self._entries("examples")
        top = [one for one in self._entries("") if one.name not in LOCKS and not _is_profile_folder(one)]
        self._sort_products(top, deps)
        self._sort_products([one for one in examples if not self._is_hashed(one)], examples)
        # Some libraries are built under no hash. Like all that rustc makes, they have a dependency list.
        unhashed = [one for one in deps if not self._is_hashed(one)]
        crates = {one.name[:-2] for one in unhashed if one.name.endswith(".d") and self._is_list(one.path)}
        for entry in unhashed:
            stem, dot, suffix = entry.name.partition(".")
            if crates.isdisjoint((stem, stem.removeprefix("lib"))) or not _is_emitted(entry, dot + suffix):
                self.strays.append(self._name(entry))
        self.strays += [name for kind in _UNITS for name in _strays_in_units(path, kind, host)]

    def _entries(self, folder: str) -> Entries:
        return [
            entry
            for entry in self._host.entries(f"{self.path}/{folder}".rstrip("/"))
            if not _is_temporary(entry)
        ]

    def _name(self, entry: os.DirEntry[str]) -> str:
        return entry.path[len(self.path) + 1 :]

    def _is_hashed(self, entry: os.DirEntry[str]) -> bool:
        """A name with a hash is Cargo's only if a fingerprint has that hash too."""
        match = _HASH.search(entry.name)
        return bool(match and match[1] in self._hashes and _is_emitted(entry, entry.name[match.end() :]))

    def _sort_products(self, entries: Entries, originals: Entries) -> None:
        """Cargo builds each product under a hashed name, and links or copies it to its plain one."""
        built: dict[str, list[str]] = {}
        plain = {entry.path for entry in entries}
        for original in originals if entries else ():
            if original.path not in plain:
                built.setdefault(_HASH.sub("", original.name).replace("-", "_"), []).append(original.path)
        for entry in entries:
            sources = built.get(entry.name.replace("-", "_"), [])
            if entry.name.endswith(".d") and self._is_list(entry.path):
                continue
            if entry.is_file(follow_symlinks=False) and self._is_product(entry.path, sources):
                self.products[self._name(entry)] = sources
            else:
                self.strays.append(self._name(entry))

    def _is_product(self, path: str, originals: list[str]) -> bool:
        ours, *theirs = (self._host.stat(one) for one in (path, *originals))
        if any(ours and one and one.st_size == ours.st_size for one in theirs):
            return True
        stem, suffix = os.path.splitext(path)
        is_listed = self._is_apart and suffix in _PRODUCT_SUFFIXES and self._is_list(f"{stem}.d")
        # Stripping a program leaves one that differs from its original, but is still rebuilt.
        return (is_listed or bool(originals)) and self._host.head(path, 4).startswith(_BINARIES)

    def _is_list(self, path: str) -> bool:
        """A dependency list reads "<the product beside it>: <its sources>"."""
        product, colon, _ = self._host.head(path, 8192).partition(b":")
        folder, _, name = os.fsdecode(product).rpartition("/")
        return bool(colon and folder) and name.startswith(os.path.basename(path).removesuffix(".d"))


def _is_profile_folder(entry: os.DirEntry[str]) -> bool:
    return entry.name in _PROFILE_FOLDERS and entry.is_dir(follow_symlinks=False)


def _is_emitted(entry: os.DirEntry[str], suffix: str) -> bool:
    return entry.is_file(follow_symlinks=False) and _EMITTED(suffix) is not None


def _is_temporary(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and re.fullmatch(_TEMPORARY, entry.name) is not None


def _strays_in_units(profile: str, kind: str, host: Host) -> Iterator[str]:
    """What does not fit in a folder that has a subfolder for each compiled crate or build script."""
    is_folder, is_file = (re.compile(pattern, re.DOTALL).fullmatch for pattern in _UNITS[kind])
    top = f"{profile}/{kind}"
    for path, folder in host.folders(top).items():
        below = f"{path}/"[len(top) + 1 :]
        if below and not is_folder(below):
            yield f"{kind}/{below[:-1]}"
        yield from (f"{kind}/{below}{name}" for name in folder.files if not is_file(below + name))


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
