"""Summing up one directory, with one `stat` an entry. Every scan spends most of its time here."""

import os
import stat
from array import array
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

LARGE = 10 << 20
"""From this size on, something that no adapter knows is still listed."""
LARGE_BLOCKS = LARGE // 512
_REGULAR, _NEXT_TYPE = stat.S_IFREG, stat.S_IFREG + 0o10000
_identity = attrgetter("device", "inode", "mtime", "shape")

Row = tuple[Any, ...]
"""The fields of a `Summary`. A plain tuple is made, and crosses between processes, much faster."""
Listing = tuple[Row, list[str], list[str], list[tuple[str, int]]]
"""A row; the names of files; those of folders; and the unusual files' names and modes (0 if it vanished)."""


class Summary(NamedTuple):
    """A directory without its subdirectories' content, or a single file."""

    inode: int
    device: int
    owner: int
    blocks: int
    """Its own, and those of its files that have one link."""
    mtime: int
    ctime: int
    shape: int
    """A sum over its files' inodes, sizes, mtimes and modes."""
    file_ctimes: int
    file_links: int
    newest_mtime: int
    newest_ctime: int
    inodes: bytes
    """Those of its files, packed."""
    linked: bytes
    """(inode, link count, blocks) of each file that has several links, packed."""
    written: int
    """When the last of its files was written; see `folders.written`."""
    names: str
    """Those of its files, joined by slashes."""
    irregular: str
    """Likewise those of its links, sockets, devices and FIFOs."""

    def matches(self, then: "Summary") -> bool:
        """Removing a hard link elsewhere changes a file's ctime, so those count only with equal links."""
        if _identity(self) != _identity(then):
            return False
        return self.file_links != then.file_links or self.file_ctimes == then.file_ctimes


class _Entry(Protocol):
    @property
    def name(self) -> str: ...
    def is_dir(self, *, follow_symlinks: bool) -> bool: ...
    def stat(self, *, follow_symlinks: bool) -> os.stat_result: ...


class _File(NamedTuple):
    """A file whose `lstat` is known, as the only entry of a listing."""

    status: os.stat_result
    name: str = ""

    def is_dir(self, *, follow_symlinks: bool) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool) -> os.stat_result:
        return self.status


def list_directory(descriptor: int, own: os.stat_result) -> Listing:
    with os.scandir(descriptor) as entries:
        return _sum_up(entries, own, own.st_blocks)


def file_summary(status: os.stat_result) -> Summary:
    return Summary._make(_sum_up([_File(status)], status, 0)[0])


def _sum_up(entries: Iterable[_Entry], own: os.stat_result, blocks: int) -> Listing:
    files, folders, unusual, inodes = [], [], [], []
    linked: list[int] = []
    shape = ctimes = links = newest_mtime = newest_ctime = written = 0
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            folders.append(entry.name)
            continue
        try:
            status = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            unusual.append((entry.name, 0))
            continue
        inode, mode, mtime, ctime = status.st_ino, status.st_mode, status.st_mtime_ns, status.st_ctime_ns
        files.append(entry.name)
        inodes.append(inode)
        # Tuples of integers hash the same in every process, and a sum does not depend on listing order.
        shape += hash((inode, status.st_size, mtime, mode))
        ctimes += ctime
        links += status.st_nlink
        if mtime > newest_mtime:
            newest_mtime = mtime
        if ctime > newest_ctime:
            newest_ctime = ctime
        if status.st_nlink > 1:
            linked += (inode, status.st_nlink, status.st_blocks)
        else:
            blocks += status.st_blocks
            if ctime > written:
                written = ctime
        if not _REGULAR <= mode < _NEXT_TYPE or status.st_blocks >= LARGE_BLOCKS:
            unusual.append((entry.name, mode))
    row = (
        own.st_ino,
        own.st_dev,
        own.st_uid,
        blocks,
        own.st_mtime_ns,
        own.st_ctime_ns,
        shape,
        ctimes,
        links,
        newest_mtime,
        newest_ctime,
        array("Q", inodes).tobytes(),
        array("Q", linked).tobytes() if linked else b"",
        max(written, newest_mtime),
        "/".join(files),
        "/".join([name for name, mode in unusual if mode and not stat.S_ISREG(mode)]) if unusual else "",
    )
    return row, files, folders, unusual


def is_special(mode: int) -> bool:
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode))
