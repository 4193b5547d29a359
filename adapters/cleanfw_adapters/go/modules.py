"""Go's module cache. An unpacked module, its zip and the hash that Go recorded are one item."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cleanfw import (
    Category,
    Claim,
    Disposable,
    Fact,
    Host,
    IncompleteError,
    Lock,
    Namespace,
    Proof,
    Recovery,
    Unproven,
)
from cleanfw_adapters._downloaded import (
    MAX_BYTES,
    difference,
    looks_edited,
    stream_sha256,
    tree_digests,
)
from cleanfw_adapters.go.origins import Origins

_MAX_ZIP = 512 << 20  # Go itself refuses more than 500 MiB


class Module(NamedTuple):
    identity: str
    """`path@version`, with the capitals that the file names escape."""
    stem: str
    """Its downloads, without their suffix."""
    archive: str
    """Empty if it is not there; so is `unpacked`."""
    unpacked: str


def module_facts(root: str, host: Host) -> Iterator[Fact]:
    yield Namespace(root, "Go's module cache")
    origins = Origins(root, host)
    for module in _modules(root, host):
        yield from _facts(module, origins, host)


def _modules(root: str, host: Host) -> Iterator[Module]:
    downloads = f"{root}/cache/download"
    archives = {
        entry.path[len(downloads) + 1 : -len(".zip")].replace("/@v/", "@"): entry.path
        for entry in host.walk(downloads, lambda folder: folder.path != f"{downloads}/sumdb")
        if entry.name.endswith(".zip")
        and entry.path.endswith(f"/@v/{entry.name}")
        and entry.is_file(follow_symlinks=False)
    }
    unpacked = {
        entry.path[len(root) + 1 :]: entry.path
        for entry in host.walk(root, lambda folder: "@" not in folder.name and folder.path != f"{root}/cache")
        if "@v" in entry.name and entry.is_dir(follow_symlinks=False)
    }
    for name in sorted({*archives, *unpacked}):
        path, _, version = name.rpartition("@")
        identity = re.sub(r"!([a-z])", lambda escape: escape[1].upper(), name)
        yield Module(
            identity, f"{downloads}/{path}/@v/{version}", archives.get(name, ""), unpacked.get(name, "")
        )


def _facts(module: Module, origins: Origins, host: Host) -> Iterator[Fact]:
    def claim(path: str, *companions: str, recovery: Recovery = Recovery.DOWNLOAD, proven: bool) -> Claim:
        return Claim(
            path,
            "a module in Go's cache",
            category=Category.CACHE,
            identity=module.identity,
            restore="go mod download",
            recovery=recovery,
            companions=companions,
            locks=(Lock(f"{module.stem}.lock"),),
            owns_contents=proven,  # some modules ship repositories as test data
        )

    def proof(path: str, detail: str) -> Disposable:
        return Disposable(path, detail, proof=Proof.CACHE_FORMAT)

    archive, unpacked, record = module.archive, module.unpacked, f"{module.stem}.ziphash"
    path = unpacked or archive
    try:
        recorded = host.head(record, 256).strip()
        if not recorded.startswith(b"h1:"):
            raise IncompleteError("Go recorded no hash for it, so edits cannot be ruled out")
        is_due = archive and (host.removing(path) or _is_newer(archive, record, host))
        if is_due and _h1(module, _zipped(module, host)) != recorded:
            raise IncompleteError("its zip differs from the hash that Go recorded")
        edit = _unpacked_doubt(module, recorded, host) if unpacked else ""
        doubt = origins.doubt(module.identity.rpartition("@")[0], f"{module.stem}.zip")
    except IncompleteError as error:
        doubt = edit = str(error)

    if not doubt and not edit:
        yield claim(path, *[archive] * bool(archive and unpacked), record, proven=True)
        yield proof(path, "a public module that matches Go's hash")
        return
    if unpacked:
        obstacle = edit or ("" if archive else doubt)
        yield claim(unpacked, recovery=Recovery.NONE if obstacle else Recovery.REBUILD, proven=not obstacle)
        yield Unproven(unpacked, obstacle) if obstacle else proof(unpacked, "equal to its zip, which stays")
    if archive:
        yield claim(archive, recovery=Recovery.NONE if doubt else Recovery.DOWNLOAD, proven=False)
        yield Unproven(archive, doubt or "its unpacked copy stays, and is compared with it")


def _is_newer(path: str, other: str, host: Host) -> bool:
    ours, theirs = host.stat(path), host.stat(other)
    return ours is None or theirs is None or ours.st_mtime_ns > theirs.st_mtime_ns


def _unpacked_doubt(module: Module, recorded: bytes, host: Host) -> str:
    # Go's last step is to make the top folder read-only, which sets its ctime.
    folder, status = module.unpacked, host.stat(module.unpacked)
    if status and not host.removing(folder) and not looks_edited(folder, status.st_ctime_ns):
        return ""
    present = tree_digests(folder, host)
    if _h1(module, present) == recorded:
        return ""
    named = difference(present, _zipped(module, host)) if module.archive else ""
    return named or "differs from the hash that Go recorded"


def _h1(module: Module, digests: Mapping[str, str]) -> bytes:
    """The hash of `go.sum`: that of a sorted list of the files' hashes and names."""
    names = sorted(digests, key=os.fsencode)
    listing = "".join(f"{digests[name]}  {module.identity}/{name}\n" for name in names)
    return b"h1:" + base64.b64encode(hashlib.sha256(os.fsencode(listing)).digest())


def _zipped(module: Module, host: Host) -> dict[str, str]:
    import zipfile
    import zlib

    digests = {}
    try:
        with host.open(module.archive) as raw:
            if os.fstat(raw.fileno()).st_size > _MAX_ZIP:
                raise ValueError("it is too large")
            archive = zipfile.ZipFile(raw)
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError("it is too large")
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("Go does not use its compression")
                with archive.open(member) as content:
                    digests[_name(member.filename, member.flag_bits, module)] = stream_sha256(content)
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise IncompleteError(f"its zip cannot be read: {error}") from None
    return digests


def _name(decoded: str, flags: int, module: Module) -> str:
    """Go takes a name's bytes as they are, where zipfile decodes them as its UTF-8 flag says."""
    name = os.fsdecode(decoded.encode("utf-8" if flags & 0x800 else "cp437"))
    return name.removeprefix(f"{module.identity}/")
