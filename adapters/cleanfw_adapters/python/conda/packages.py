"""A conda package cache: each archive lies beside its unpacked copy, which records where it came from."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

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
    Provenance,
    Recovery,
    Unproven,
)
from cleanfw_adapters.python.venv.records import digest_of

_ARCHIVE = re.compile(r"(.+-[^-]+-[^-]+)\.(conda|tar\.bz2)")
_RECORD = "info/repodata_record.json"
_MAX_RECORD = 4 << 20
_MAX_DEPTH = 12  # micromamba nests packages below scheme, host, channel and platform


def inspect(root: str, host: Host) -> Iterator[Fact]:
    def is_unpacked(entry: os.DirEntry[str]) -> bool:
        return entry.is_dir(follow_symlinks=False) and host.is_file(f"{entry.path}/info/index.json")

    def enter(entry: os.DirEntry[str]) -> bool:
        return entry.path.count("/", len(root)) < _MAX_DEPTH and not is_unpacked(entry)

    try:
        entries = list(host.walk(root, enter))
    except IncompleteError as error:
        yield Namespace(root, f"conda's package cache; {error}", linkable=True)
        return
    unpacked = [entry for entry in entries if is_unpacked(entry)]
    if not unpacked and not any(host.stat(f"{root}/{name}") for name in ("urls.txt", "urls")):
        return  # a setting alone does not make a folder conda's
    yield Namespace(root, "conda's package cache", linkable=True)
    for entry in unpacked:
        yield _claim(entry, "an unpacked conda package", root)
        yield Unproven(entry.path, "an unpacked package; conda does not record which environments need it")
    for entry in entries:
        if (match := _ARCHIVE.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False):
            yield _claim(entry, "a conda package archive", root)
            try:
                yield _evidence(entry.path, f"{os.path.dirname(entry.path)}/{match[1]}/{_RECORD}", root, host)
            except (IncompleteError, OSError) as error:
                yield Unproven(entry.path, str(error))


def _claim(entry: os.DirEntry[str], detail: str, root: str) -> Claim:
    folders = dict.fromkeys((root, os.path.dirname(entry.path)))
    return Claim(
        entry.path,
        detail,
        category=Category.CACHE,
        identity=entry.name,
        restore="conda downloads it again",
        recovery=Recovery.DOWNLOAD,
        locks=tuple(Lock(f"{folder}/{os.path.basename(folder)}.lock", "fcntl") for folder in folders),
    )


def _evidence(archive: str, record_path: str, root: str, host: Host) -> Fact:
    status, recorded = host.stat(archive), host.stat(record_path)
    if status is None or recorded is None:
        return Unproven(archive, "no record says where it came from; it may be the only copy")
    record = host.read_json(record_path, _MAX_RECORD)
    url = str(record.get("url"))
    algorithm = next((name for name in ("sha256", "md5") if record.get(name)), None)
    if algorithm is None:
        return Unproven(archive, "its record has no hash to compare it with")

    def matches(path: str, *, by_content: bool) -> bool:
        found = host.stat(path)
        if found is None or found.st_size != (record.get("size") or status.st_size):
            return False
        return not by_content or digest_of(path, algorithm, host).hex() == record[algorithm]

    removing = host.removing(archive)
    if not matches(archive, by_content=removing or status.st_mtime_ns > recorded.st_mtime_ns):
        return Unproven(archive, "differs from the archive that was downloaded")
    if url.startswith("file://"):
        origin = os.path.realpath(unquote(url.removeprefix("file://")).replace("\0", ""))
        if origin.startswith(f"{root}/") or not matches(origin, by_content=removing):
            return Unproven(archive, "its local channel no longer has it; it may be the only copy")
    elif not url.startswith(("https://", "http://")):
        return Unproven(archive, "no record says where it came from; it may be the only copy")
    detail = "matches the record of its download"
    return Disposable(archive, detail, proof=Proof.CACHE_FORMAT, provenance=Provenance.MANAGER_METADATA)
