"""Checks shared by caches of downloaded archives and of their unpacked copies.

Before removal everything is compared by content. A scan compares only what these functions pick out.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from itertools import islice, pairwise
from typing import IO

from cleanfw import Host, IncompleteError

_SCAN_BUDGET = 8 << 20
_PAUSE = 500_000_000  # nanoseconds; unpacking writes file after file, and an edit comes later
_MAX_ENTRIES = 200_000
MAX_BYTES = 8 << 30


def stream_sha256(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := stream.read(1 << 18):
        digest.update(chunk)
    return digest.hexdigest()


def check_size(what: str, files: Iterable[str], host: Host) -> None:
    if sum(status.st_size for path in files if (status := host.stat(path))) > MAX_BYTES:
        raise IncompleteError(f"{what} is larger than {MAX_BYTES >> 30} GiB, so it is not compared")


def sha256(path: str, host: Host) -> str:
    check_size(path, [path], host)
    with host.open(path) as stream:
        try:
            return stream_sha256(stream)
        except OSError as error:
            raise IncompleteError(f"cannot read {path}: {error.strerror}") from None


def latest_written(paths: Iterable[str], host: Host) -> set[str]:
    """The files that a scan can afford to hash: those that changed last, up to a few megabytes."""
    statuses = [(status, path) for path in paths if (status := host.stat(path))]
    chosen, left = set(), _SCAN_BUDGET
    for status, path in sorted(statuses, key=lambda pair: -pair[0].st_ctime_ns):
        if status.st_size <= left:
            chosen.add(path)
            left -= max(status.st_size, 1 << 16)
    return chosen


def looks_edited(folder: str, unpacked_at: int) -> bool:
    """Whether anything in `folder` looks written after it was unpacked, at that time in nanoseconds."""
    try:
        statuses = _statuses(folder)
    except OSError:
        return True
    if len(statuses) > _MAX_ENTRIES or max([status.st_mtime_ns for status in statuses]) > unpacked_at:
        return True
    changes = sorted({status.st_ctime_ns for status in statuses})
    return any(later - earlier > _PAUSE for earlier, later in pairwise(changes))


def _statuses(folder: str) -> list[os.stat_result]:
    """A scan spends most of its time here, and listing by descriptor is much quicker than `Host.walk`."""
    statuses, pending = [os.lstat(folder)], [folder]
    while pending and len(statuses) <= _MAX_ENTRIES:
        directory = pending.pop()
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            with os.scandir(descriptor) as listing:
                entries = list(islice(listing, _MAX_ENTRIES))
            statuses += [entry.stat(follow_symlinks=False) for entry in entries]
            pending += [
                f"{directory}/{entry.name}" for entry in entries if entry.is_dir(follow_symlinks=False)
            ]
        finally:
            os.close(descriptor)
    return statuses


def tree_digests(folder: str, host: Host) -> dict[str, str]:
    """Each file's SHA-256 by relative name. Links and special files get an empty one."""
    entries = [entry for entry in host.walk(folder) if not entry.is_dir(follow_symlinks=False)]
    files = {entry.path for entry in entries if entry.is_file(follow_symlinks=False)}
    check_size(folder, files, host)
    return {
        entry.path[len(folder) + 1 :]: sha256(entry.path, host) if entry.path in files else ""
        for entry in entries
    }


def difference(present: Mapping[str, str], archived: Mapping[str, str]) -> str:
    """The first way in which an unpacked copy differs from its archive; empty if it does not."""
    for name, digest in present.items():
        if name not in archived:
            return f"holds {name}, which is not in its archive"
        if digest != archived[name]:
            return f"{name} differs from its archive"
    missing = archived.keys() - present.keys()
    return f"lacks {min(missing)}, which its archive has" if missing else ""
