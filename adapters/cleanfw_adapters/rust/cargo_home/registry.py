"""Crates in Cargo's registry folder. An unpacked copy and its archive are one item."""

import os
import re
from collections.abc import Iterator

from attrs import evolve

from cleanfw import Category, Claim, Fact, Host, IncompleteError, Lock, Recovery, Unproven
from cleanfw.kit import Manifest, Original, archive_and_copy, compare, read_tar, unpacked_at, worth_hashing
from cleanfw_adapters.rust.cargo_home.index import Index

_CRATE = re.compile(r"([A-Za-z0-9_-]+)-(\d+\.\d+\.\d+[\w.+-]*)")
MARKER = ".cargo-ok"
_MARKER_TEXTS = (b'{"v":1}', b"ok", b"")


def registry_facts(top: str, locks: tuple[Lock, ...], host: Host) -> Iterator[Fact]:
    download = Claim(
        top,
        "a crate from a Cargo registry",
        category=Category.CACHE,
        identity="",
        restore="cargo fetch",
        recovery=Recovery.DOWNLOAD,
        locks=locks,
    )
    caches, sources = subfolders(f"{top}/cache", host), subfolders(f"{top}/src", host)
    for name in sorted({*caches, *sources}):
        archives = {
            entry.name.removesuffix(".crate"): entry.path
            for entry in (host.entries(caches[name]) if name in caches else ())
            if entry.name.endswith(".crate") and entry.is_file(follow_symlinks=False)
        }
        copies = subfolders(sources[name], host) if name in sources else {}
        yield from _crates(archives, copies, Index(f"{top}/index/{name}", host), download, host)
    for name, index in subfolders(f"{top}/index", host).items():
        if host.is_dir(path := f"{index}/.cache"):
            yield evolve(download, path=path, detail="Cargo's copy of a registry's index", identity=name)
            yield Unproven(path, "downloaded crates are checked against it, and offline builds need it")


def subfolders(parent: str, host: Host) -> dict[str, str]:
    entries = host.entries(parent) if host.is_dir(parent) else []
    return {entry.name: entry.path for entry in entries if entry.is_dir(follow_symlinks=False)}


def _crates(
    archives: dict[str, str], copies: dict[str, str], index: Index, download: Claim, host: Host
) -> Iterator[Fact]:
    sampled = worth_hashing(archives.values(), host)
    for match in filter(None, map(_CRATE.fullmatch, sorted({*archives, *copies}))):
        archive, copy = archives.get(match[0], ""), copies.get(match[0], "")
        claim = evolve(download, path=copy or archive, identity=f"{match[1]} {match[2]}")
        by_content = archive in sampled or host.removing(claim.path)
        edit: Unproven | None
        try:
            doubt = index.doubt(match[1], match[2], archive, by_content=by_content) if archive else ""
            edit = _edit(copy, archive, host) if copy else None
        except IncompleteError as error:
            doubt, edit = str(error), Unproven(claim.path, str(error))
        evidence = "a crate whose hash its registry lists"
        yield from archive_and_copy(claim, evidence, archive=archive, doubt=doubt, edit=edit)


def _edit(copy: str, archive: str, host: Host) -> Unproven | None:
    def archived() -> Manifest:
        # Cargo leaves out whatever has its marker's name.
        files = read_tar(archive, host, strip=1).items()
        return {name: one for name, one in files if os.path.basename(name) != MARKER} | {MARKER: Original("")}

    if not archive:
        return Unproven(copy, "its archive is gone, so edits cannot be ruled out")
    if not host.is_file(marker := f"{copy}/{MARKER}") or host.head(marker, 64).strip() not in _MARKER_TEXTS:
        return Unproven(copy, "Cargo did not finish unpacking it")
    return compare(copy, archived, host, installed=unpacked_at(copy, marker, host)).obstacle(copy)
