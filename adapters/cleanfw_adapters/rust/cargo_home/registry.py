"""Crates in Cargo's registry folder. An unpacked copy and its archive are one item."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from cleanfw import Category, Claim, Disposable, Fact, Host, IncompleteError, Lock, Proof, Recovery, Unproven
from cleanfw_adapters._downloaded import (
    MAX_BYTES,
    check_size,
    difference,
    latest_written,
    looks_edited,
    sha256,
    stream_sha256,
    tree_digests,
)

_CRATE = re.compile(r"([A-Za-z0-9_-]+)-(\d+\.\d+\.\d+[\w.+-]*)")
_MARKER = ".cargo-ok"
_MARKER_TEXTS = (b'{"v":1}', b"ok", b"")
_MAX_MEMBERS = 1_000_000


class Crate(NamedTuple):
    name: str
    version: str
    archive: str
    """Empty if it is not there; so is `unpacked`."""
    unpacked: str
    index_cache: str


def registry_facts(home: str, host: Host) -> Iterator[Fact]:
    locks = (Lock(f"{home}/.package-cache"), Lock(f"{home}/.package-cache-mutate"))
    crates = list(_crates(f"{home}/registry", host))
    sampled = latest_written((crate.archive for crate in crates if crate.archive), host)
    for crate in crates:
        yield from _crate_facts(crate, locks, crate.archive in sampled, host)
    for index in _folders(f"{home}/registry/index", host).values():
        if host.is_dir(path := f"{index}/.cache"):
            yield Claim(
                path,
                "Cargo's copy of a registry's index",
                category=Category.CACHE,
                identity=os.path.basename(index),
                restore="cargo fetch",
                recovery=Recovery.DOWNLOAD,
                locks=locks,
            )
            yield Unproven(path, "downloaded crates are checked against it, and offline builds need it")


def _folders(parent: str, host: Host) -> dict[str, str]:
    entries = host.entries(parent) if host.is_dir(parent) else []
    return {entry.name: entry.path for entry in entries if entry.is_dir(follow_symlinks=False)}


def _crates(top: str, host: Host) -> Iterator[Crate]:
    caches, sources = _folders(f"{top}/cache", host), _folders(f"{top}/src", host)
    for registry in sorted({*caches, *sources}):
        archives = {
            entry.name.removesuffix(".crate"): entry.path
            for entry in (host.entries(caches[registry]) if registry in caches else ())
            if entry.name.endswith(".crate") and entry.is_file(follow_symlinks=False)
        }
        unpacked = _folders(sources[registry], host) if registry in sources else {}
        index = f"{top}/index/{registry}/.cache"
        for stem in sorted({*archives, *unpacked}):
            if match := _CRATE.fullmatch(stem):
                yield Crate(match[1], match[2], archives.get(stem, ""), unpacked.get(stem, ""), index)


def _crate_facts(crate: Crate, locks: tuple[Lock, ...], is_sampled: bool, host: Host) -> Iterator[Fact]:
    def claim(path: str, *companions: str, recovery: Recovery = Recovery.DOWNLOAD, proven: bool) -> Claim:
        return Claim(
            path,
            "a crate from a Cargo registry",
            category=Category.CACHE,
            identity=f"{crate.name} {crate.version}",
            restore="cargo fetch",
            recovery=recovery,
            companions=companions,
            locks=locks,
            owns_contents=proven,  # some crates ship repositories as test data
        )

    def proof(path: str, detail: str) -> Disposable:
        return Disposable(path, detail, proof=Proof.CACHE_FORMAT)

    archive, unpacked = crate.archive, crate.unpacked
    path = unpacked or archive
    try:
        doubt = _archive_doubt(crate, is_sampled or host.removing(path), host) if archive else ""
        edit = _unpacked_doubt(crate, host) if unpacked else ""
    except IncompleteError as error:
        doubt = edit = str(error)

    if not doubt and not edit:
        yield claim(path, *[archive] * bool(unpacked), proven=True)
        yield proof(path, "a crate whose hash its registry lists")
        return
    if unpacked:
        yield claim(unpacked, recovery=Recovery.NONE if edit else Recovery.REBUILD, proven=not edit)
        yield Unproven(unpacked, edit) if edit else proof(unpacked, "equal to its archive, which stays")
    if archive:
        yield claim(archive, recovery=Recovery.NONE if doubt else Recovery.DOWNLOAD, proven=False)
        yield Unproven(archive, doubt or "its unpacked copy stays, and is compared with it")


def _archive_doubt(crate: Crate, by_content: bool, host: Host) -> str:
    path = f"{crate.index_cache}/{_index_name(crate.name)}"
    checksum = listed_checksum(host.read(path), crate.version) if host.is_file(path) else ""
    if not checksum:
        return "its registry's index does not list it, so it may be the only copy"
    if by_content and sha256(crate.archive, host) != checksum:
        return "its hash differs from the one that its registry lists"
    return ""


def _index_name(name: str) -> str:
    name = name.lower()
    if len(name) > 3:
        return f"{name[:2]}/{name[2:4]}/{name}"
    return f"3/{name[0]}/{name}" if len(name) == 3 else f"{len(name)}/{name}"


def listed_checksum(index: bytes, version: str) -> str:
    """After a header, the index holds each version and its JSON record, with a NUL after every field."""
    key = b"\0" + version.encode() + b"\0"
    if (start := index.rfind(key)) < 0:
        return ""
    try:
        record = json.loads(index[start + len(key) : index.index(b"\0", start + len(key))])
    except (ValueError, RecursionError):
        return ""
    checksum = record.get("cksum") if isinstance(record, dict) else None
    return checksum if isinstance(checksum, str) else ""


def _unpacked_doubt(crate: Crate, host: Host) -> str:
    if not crate.archive:
        return "its archive is gone, so edits cannot be ruled out"
    marker = f"{crate.unpacked}/{_MARKER}"
    status = host.stat(marker)
    if status is None or host.head(marker, 64).strip() not in _MARKER_TEXTS:
        return "Cargo did not finish unpacking it"
    if not host.removing(crate.unpacked) and not looks_edited(crate.unpacked, status.st_mtime_ns):
        return ""
    present, archived = tree_digests(crate.unpacked, host), _archive_digests(crate.archive, host)
    present.pop(_MARKER, None)
    # Cargo leaves out whatever has its marker's name.
    return difference(present, {k: v for k, v in archived.items() if os.path.basename(k) != _MARKER})


def _archive_digests(archive: str, host: Host) -> dict[str, str]:
    import gzip
    import tarfile
    import zlib

    class Bounded(gzip.GzipFile):
        """tarfile reads a long name in one piece, whatever size the header claims for it."""

        def read(self, size: int | None = -1) -> bytes:
            if size is None or not 0 <= size <= 1 << 24 or self.tell() > MAX_BYTES:
                raise OSError("it is too large")
            return super().read(size)

    check_size(archive, [archive], host)
    digests = {}
    try:
        with host.open(archive) as raw, tarfile.open(fileobj=Bounded(fileobj=raw), mode="r:") as tar:
            for count, member in enumerate(tar):
                if count > _MAX_MEMBERS or member.size > MAX_BYTES:
                    raise OSError("it is too large")
                if member.isreg() and (content := tar.extractfile(member)):
                    name = os.path.normpath(member.name).partition("/")[2]
                    digests[name] = stream_sha256(content)
    except (OSError, EOFError, ValueError, RecursionError, tarfile.TarError, zlib.error) as error:
        raise IncompleteError(f"its archive cannot be read: {error}") from None
    return digests
