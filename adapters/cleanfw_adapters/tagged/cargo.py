"""Cargo's target directories. A profile such as `target/debug` goes whole or not at all."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Adapter, Candidate, Category, Claim, Fact, Host, IncompleteError, Lock, Proof, Unproven
from cleanfw_adapters.tagged import TAG, divide, is_cargos, part_of, read_tag

_PROFILE_FOLDERS = frozenset({".fingerprint", "build", "deps", "examples", "incremental"})
_LOCKS = (".cargo-lock", ".cargo-build-lock", ".cargo-artifact-lock")
_RECORDS = {
    ".rustc_info.json": b'{"rustc_fingerprint"',
    ".rustdoc_fingerprint.json": b'{"rustc_vv"',
    ".future-incompat-report.json": b'{"version"',
}
_HASH = re.compile(r"-[0-9a-f]{16}(?=\.|$)")
_RUSTDOC_FILES = re.compile(
    r"\.lock|(help|settings|index)\.html|(crates|src-files|search-index|source-files)\.js"
)
_RUSTDOC_FOLDERS = (
    "src",
    "static.files",
    "search.desc",
    "search.index",
    "trait.impl",
    "type.impl",
    "implementors",
)
_RUSTDOC_SUFFIXES = (".html", ".js", ".css", ".woff2", ".svg", ".png", ".txt", ".md")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1, summary="Cargo's target directories", markers=(TAG,), proofs=(Proof.PRODUCER_METADATA,)
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    folder = root.parent
    if not is_cargos(read_tag(root, host)) or folder == host.home:
        return
    # Cargo tags its home's registry and git folders too, and each platform's folder in a target directory.
    if folder.name in ("registry", "git") and not host.stat(folder / ".rustc_info.json"):
        return
    if is_cargos(read_tag(folder.with_name(TAG), host)):
        return
    whole = Claim(folder, "Cargo's tag", category=Category.BUILD, identity="target", restore="cargo build")
    children: dict[str, Claim | Candidate] = {}
    doubts: list[Fact] = []
    try:
        _sort_out(str(folder), whole, children, doubts, host)
    except IncompleteError:
        return  # the walk reports what it cannot read
    yield from divide(whole, "Cargo's build output", children)
    yield from doubts
    if doubts:
        yield Unproven(folder, doubts[0].detail)


def _sort_out(
    folder: str, whole: Claim, children: dict[str, Claim | Candidate], doubts: list[Fact], host: Host
) -> None:
    for entry in host.entries(folder):
        path = entry.path
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name == TAG or (entry.name == "tmp" and is_folder and not host.entries(path)):
            continue
        if entry.name in _RECORDS and host.head(path, 32).startswith(_RECORDS[entry.name]):
            children[path] = part_of(whole, path)
        elif is_folder and _is_profile(path, host):
            children[path] = _profile(path, whole, host)
            if stray := _stray_in_profile(path, host):
                doubts.append(Unproven(path, f"holds {stray}, which Cargo did not build"))
        elif is_folder and entry.name == "doc" and _is_rustdoc(path, host):
            children[path] = evolve(part_of(whole, path), restore="cargo doc", locks=(Lock(f"{path}/.lock"),))
        elif is_folder and folder == whole.path and is_cargos(read_tag(Path(path, TAG), host)):
            _sort_out(path, whole, children, doubts, host)
        else:
            children[path] = Candidate(path, "lies in Cargo's target directory, but is not its build output")


def _is_profile(path: str, host: Host) -> bool:
    return host.is_file(f"{path}/.cargo-lock") and (
        host.is_dir(f"{path}/.fingerprint") or host.is_dir(f"{path}/build")
    )


def _profile(path: str, whole: Claim, host: Host) -> Claim:
    name = os.path.basename(path)
    flag = {"debug": "", "release": " --release"}.get(name, f" --profile {name}")
    locks = tuple(Lock(f"{path}/{lock}") for lock in _LOCKS if host.is_file(f"{path}/{lock}"))
    return evolve(part_of(whole, path), restore=f"cargo build{flag}", locks=locks)


def _stray_in_profile(profile: str, host: Host) -> str:
    """A name at the profile's top, or among its examples, that is not one of Cargo's products."""
    for folder, store in ((profile, f"{profile}/deps"), (f"{profile}/examples", f"{profile}/examples")):
        stored = host.entries(store)
        # Cargo builds each product under a hashed name, and links or copies it to its plain one.
        built: dict[str, list[os.DirEntry[str]]] = {}
        for entry in stored:
            if store != folder or _HASH.search(entry.name):
                built.setdefault(_HASH.sub("", entry.name).replace("-", "_"), []).append(entry)
        for entry in host.entries(folder) if store != folder else stored:
            if folder == profile and entry.name in _PROFILE_FOLDERS and entry.is_dir(follow_symlinks=False):
                continue
            is_own = entry.name in _LOCKS if folder == profile else _HASH.search(entry.name)
            if not is_own and not _is_product(entry, built, host):
                return os.path.relpath(entry.path, profile)
    return ""


def _is_product(entry: os.DirEntry[str], built: dict[str, list[os.DirEntry[str]]], host: Host) -> bool:
    status = host.stat(entry.path)
    if status is None or not entry.is_file(follow_symlinks=False):
        return False
    if entry.name.endswith(".d"):  # a dependency list: "<the product beside it>: <its sources>"
        product = host.head(entry.path, 8192).partition(b": ")[0]
        return os.fsdecode(product).rpartition("/")[2].startswith(entry.name[:-2]) and b"/" in product
    originals = [host.stat(original.path) for original in built.get(entry.name.replace("-", "_"), ())]
    if any(original and original.st_size == status.st_size for original in originals):
        return True
    # Stripping or copying a program leaves one that differs from its original, but is still rebuilt.
    return bool(originals) and host.head(entry.path, 4) == b"\x7fELF"


def _is_rustdoc(folder: str, host: Host) -> bool:
    entries = host.entries(folder)
    if not any(entry.name == "static.files" for entry in entries):
        return False
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in _RUSTDOC_FOLDERS and not host.is_file(f"{entry.path}/all.html"):
                return False
            suffixes = _RUSTDOC_SUFFIXES if entry.name == "static.files" else (".html", ".js")
            if not all(
                one.is_dir(follow_symlinks=False) or one.name.endswith(suffixes)
                for one in host.walk(entry.path)
            ):
                return False
        elif not _RUSTDOC_FILES.fullmatch(entry.name) or (
            entry.name.endswith(".html") and b'content="rustdoc"' not in host.head(entry.path, 1024)
        ):
            return False
    return True
