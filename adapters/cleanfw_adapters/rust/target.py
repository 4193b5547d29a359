"""Cargo's target directories. A profile such as `target/debug` goes whole or not at all."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from cleanfw import Adapter, Candidate, Category, Claim, Fact, Host, IncompleteError, Lock, Proof, Unproven
from cleanfw.kit import TAG, divide, part_of, read_tag
from cleanfw_adapters.rust.target_layout import LOCKS, is_profile, is_rustdoc, stray_in_profile

_RECORDS = {
    ".rustc_info.json": b'{"rustc_fingerprint"',
    ".rustdoc_fingerprint.json": b'{"rustc_vv"',
    ".future-incompat-report.json": b'{"version"',
}
_MAX_NESTING = 2  # target/rust-analyzer/<platform>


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
    may_nest = folder[len(whole.path) :].count("/") < _MAX_NESTING
    for entry in host.entries(folder):
        path = entry.path
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name == TAG or (entry.name == "tmp" and is_folder and not host.entries(path)):
            continue
        if entry.name in _RECORDS and host.head(path, 32).startswith(_RECORDS[entry.name]):
            children[path] = part_of(whole, path)
        elif is_folder and is_profile(path, host):
            children[path] = _profile(path, whole, host)
            if stray := stray_in_profile(path, host):
                doubts.append(Unproven(path, f"holds {stray}, which Cargo did not build"))
        elif is_folder and entry.name == "doc" and is_rustdoc(path, host):
            children[path] = evolve(part_of(whole, path), restore="cargo doc", locks=(Lock(f"{path}/.lock"),))
        elif is_folder and may_nest and is_cargos(read_tag(Path(path, TAG), host)):
            _sort_out(path, whole, children, doubts, host)
        else:
            children[path] = Candidate(path, "lies in Cargo's target directory, but is not its build output")


def _profile(path: str, whole: Claim, host: Host) -> Claim:
    name = os.path.basename(path)
    flag = {"debug": "", "release": " --release"}.get(name, f" --profile {shlex.quote(name)}")
    above = os.path.dirname(path)
    if above != whole.path and (platform := os.path.basename(above)).count("-") >= 2:
        flag += f" --target {shlex.quote(platform)}"
    locks = tuple(Lock(f"{path}/{lock}") for lock in LOCKS if host.is_file(f"{path}/{lock}"))
    return evolve(part_of(whole, path), restore=f"cargo build{flag}", locks=locks)


def is_cargos(tag: bytes) -> bool:
    return b"created by cargo" in tag
