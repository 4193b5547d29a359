"""Summing up one directory: one `stat` an entry, and no Python code run per ordinary file."""

import os
import stat
from array import array
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

CHUNK = 4096  # entries held at once, however large the directory

_columns = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns", "st_nlink", "st_blocks", "st_mode")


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


class Tally:
    """Adds up the files of one directory."""

    __slots__ = ("blocks", "ctimes", "inodes", "linked", "links", "newest_ctime", "newest_mtime", "shape")

    def __init__(self) -> None:
        self.blocks = self.shape = self.ctimes = self.links = self.newest_mtime = self.newest_ctime = 0
        self.inodes = array("Q")
        self.linked = array("Q")

    def add(self, statuses: list[os.stat_result]) -> tuple[tuple[int, ...], int]:
        """Add some files. Returns their modes, and the blocks of those that have one link."""
        inodes, sizes, mtimes, ctimes, links, blocks, modes = zip(*map(_columns, statuses), strict=False)
        self.inodes.extend(inodes)
        # Tuples of integers hash the same in every process, and a sum does not depend on listing order.
        self.shape += sum(map(hash, zip(inodes, sizes, mtimes, modes, strict=False)))
        self.ctimes += sum(ctimes)
        self.newest_mtime = max(self.newest_mtime, max(mtimes))
        self.newest_ctime = max(self.newest_ctime, max(ctimes))
        link_count, total = sum(links), sum(blocks)
        self.links += link_count
        self.blocks += total
        if link_count != len(links):
            for shared in zip(inodes, links, blocks, strict=False):
                if shared[1] > 1:
                    self.linked.extend(shared)
                    self.blocks -= shared[2]
        return modes, total

    def row(self, own: os.stat_result, own_blocks: int) -> tuple[int | bytes, ...]:
        """The fields of a `Summary`. A plain tuple crosses between processes much faster."""
        return (
            own.st_ino,
            own.st_dev,
            own.st_uid,
            self.blocks + own_blocks,
            own.st_mtime_ns,
            own.st_ctime_ns,
            self.shape,
            self.ctimes,
            self.links,
            self.newest_mtime,
            self.newest_ctime,
            self.inodes.tobytes(),
            self.linked.tobytes(),
        )


def file_summary(status: os.stat_result) -> Summary:
    tally = Tally()
    tally.add([status])
    return Summary._make(tally.row(status, 0))


def chunks(descriptor: int) -> Iterator[list[os.DirEntry[str]]]:
    with os.scandir(descriptor) as listing:
        while chunk := list(islice(listing, CHUNK)):
            yield chunk


def stat_each(entries: list[os.DirEntry[str]]) -> tuple[list[os.DirEntry[str]], list[os.stat_result]]:
    """The entries that still exist, and their `lstat`."""
    try:
        return entries, [entry.stat(follow_symlinks=False) for entry in entries]
    except FileNotFoundError:
        present = []
        for entry in entries:
            try:
                entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            present.append(entry)
        return present, [entry.stat(follow_symlinks=False) for entry in present]


def is_special(mode: int) -> bool:
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode))
