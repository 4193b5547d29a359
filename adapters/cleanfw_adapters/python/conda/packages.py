"""conda packages: the unpacked copy lists its files, and records where its archive came from."""

import os
import re
from urllib.parse import unquote

from attrs import evolve

from cleanfw import Content, Host, IncompleteError, Unproven
from cleanfw.kit import Differences, Manifest, Original, compare, digest_of, written
from cleanfw_adapters.python._unpacked import SHARE, later, modified

NAME = r"[^/]+-[^/-]+-[^/-]+"
"""A package's name, version and build."""
SUFFIX = r"\.(conda|tar\.bz2)"
_INDEX = "info/index.json"
_RECORD = "info/repodata_record.json"
_MAX_RECORD = 4 << 20
_NO_ORIGIN = "no record says where it came from; it may be the only copy"


def is_unpacked(folder: str, host: Host) -> bool:
    lists = (f"{folder}/info/{name}" for name in ("paths.json", "files"))
    return host.is_file(f"{folder}/{_INDEX}") and any(map(host.is_file, lists))


def changes(folder: str, unpacked: int, host: Host) -> Differences:
    """How a package differs from its `info/paths.json`. Only the time `unpacked` vouches for `info`."""
    found = compare(folder, lambda: _manifest(folder, host), host, installed=unpacked, share=SHARE)
    notes = {name for name in found.added if name.startswith("info/")}
    added = later(folder, found.added - notes, 0, host) | later(folder, notes - {_INDEX}, unpacked, host)
    # conda tries a hard link on this file, which moves its ctime.
    edited = {_INDEX} if modified(f"{folder}/{_INDEX}", host) > unpacked else set()
    return evolve(found, added=added, edited=found.edited | edited)


def _manifest(folder: str, host: Host) -> Manifest:
    manifest = {}
    try:
        for row in host.read_json(f"{folder}/info/paths.json")["paths"]:
            name, kind = os.path.normpath(row["_path"]), row.get("path_type")
            if kind == "softlink" and os.path.islink(f"{folder}/{name}"):  # its text is not recorded
                manifest[name] = Original("", link=os.readlink(f"{folder}/{name}"))
            elif kind != "directory":
                manifest[name] = Original(str(row["sha256"]), size=row.get("size_in_bytes"))
    except (KeyError, TypeError, AttributeError):
        raise IncompleteError("its info/paths.json does not give each file's hash") from None
    return manifest


def unpacked_obstacle(folder: str, host: Host) -> Unproven | None:
    if not host.is_file(f"{folder}/{_RECORD}"):
        return Unproven(folder, _NO_ORIGIN)
    found = changes(folder, modified(f"{folder}/{_RECORD}", host), host)
    return found.obstacle(folder) or _lost_origin(folder, _record(folder, host), host)


def archive_obstacle(archive: str, host: Host) -> Unproven | None:
    folder = re.sub(f"{SUFFIX}$", "", archive)
    status = host.stat(archive)
    if status is None or not host.is_file(f"{folder}/{_RECORD}"):
        return Unproven(archive, _NO_ORIGIN)
    record = _record(folder, host)
    is_suspect = host.removing(archive) or written(status) > modified(f"{folder}/{_RECORD}", host)
    if not _matches(archive, record, host, by_content=is_suspect):
        return Unproven(archive, "differs from the archive that was downloaded", content=Content.CHANGED)
    return _lost_origin(archive, record, host)


def _record(folder: str, host: Host) -> dict[str, object]:
    return host.read_json(f"{folder}/{_RECORD}", _MAX_RECORD)


def _matches(archive: str, record: dict[str, object], host: Host, *, by_content: bool) -> bool:
    algorithm = next((name for name in ("sha256", "md5") if record.get(name)), None)
    if algorithm is None:
        raise IncompleteError("its record has no hash to compare it with")
    status = host.stat(archive)
    if status is None or status.st_size != (record.get("size") or status.st_size):
        return False
    return not by_content or digest_of(archive, host, algorithm) == record[algorithm]


def _lost_origin(entry: str, record: dict[str, object], host: Host) -> Unproven | None:
    url = str(record.get("url"))
    if url.startswith(("https://", "http://")):
        return None
    if not url.startswith("file://"):
        return Unproven(entry, _NO_ORIGIN)
    origin = os.path.realpath(unquote(url.removeprefix("file://")).replace("\0", ""))
    # An archive that was installed from a package cache is no origin, since it can go too.
    is_cached = host.is_file(f"{re.sub(f'{SUFFIX}$', '', origin)}/{_RECORD}")
    if is_cached or not _matches(origin, record, host, by_content=host.removing(entry)):
        detail = "its local channel no longer has it; it may be the only copy"
        return Unproven(entry, detail, content=Content.VERIFIED)
    return None
