"""What the walk saw, indexed by path: sizes, times and fingerprints of any subtree."""

import os
import stat
from array import array
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from hashlib import blake2b
from operator import itemgetter
from typing import Any, NamedTuple

from cleanfw._disk.folders import Folder
from cleanfw._disk.listing import Row, Summary, file_summary
from cleanfw._model.errors import IncompleteError
from cleanfw._model.paths import as_prefix, span, within
from cleanfw._system.files import lstat


def _column(name: str) -> "itemgetter[Any]":
    return itemgetter(Summary._fields.index(name))


_inode, _device, _blocks, _mtime, _ctime = map(_column, ("inode", "device", "blocks", "mtime", "ctime"))
_owner, _shape, _ctimes, _links = map(_column, ("owner", "shape", "file_ctimes", "file_links"))
_newest_mtime, _newest_ctime, _inodes, _linked = map(
    _column, ("newest_mtime", "newest_ctime", "inodes", "linked")
)
_written, _names, _irregular = map(_column, ("written", "names", "irregular"))


class Size(NamedTuple):
    allocated: int
    reclaimable: int


class Tree:
    def __init__(self) -> None:
        self.rows: dict[str, Row] = {}
        self.unreadable: dict[str, str] = {}
        """The directories that could not be listed, each with the cause."""
        self._sorted: list[str] = []
        self._sorted_rows: list[Row] = []
        self._statuses: dict[str, os.stat_result | None] = {}

    def sort(self) -> None:
        if len(self._sorted) != len(self.rows):
            self._sorted = sorted(self.rows)
            self._sorted_rows = list(map(self.rows.__getitem__, self._sorted))

    @property
    def prefixes(self) -> list[str]:
        self.sort()
        return self._sorted

    def has_directory(self, path: str) -> bool:
        return as_prefix(path) in self.rows

    def status(self, path: str) -> os.stat_result | None:
        """The first `lstat` that was taken of `path`."""
        if path not in self._statuses:
            try:
                self._statuses[path] = lstat(path)
            except OSError:
                self._statuses[path] = None
        return self._statuses[path]

    def directories(self, path: str) -> list[str]:
        """The walked directories at or below `path`, as prefixes, parents first."""
        found = span(self.prefixes, as_prefix(path))
        return self.prefixes[found.start : found.stop]

    def tops_outside(self, prefixes: Container[str]) -> Iterator[str]:
        """The outermost walked directories that are not among `prefixes`."""
        walked, at = self.prefixes, 0
        while at < len(walked):
            if walked[at] in prefixes:
                at += 1
            else:
                yield walked[at][:-1]
                at = span(walked, walked[at]).stop

    def folders(self, top: str) -> dict[str, Folder]:
        """Each directory at or below `top`, parents first. Raises `IncompleteError` if one is unreadable."""
        for path, cause in self.unreadable.items():
            if within(path, top):
                raise IncompleteError(f"cannot read {path}: {cause}")
        return {
            prefix[:-1] or "/": Folder(_mtime(row), _written(row), file_names(row), _split(_irregular(row)))
            for prefix, row in zip(self.directories(top), self._rows_below(top), strict=True)
        }

    def rows_of(self, paths: Iterable[str]) -> list[Row]:
        rows: list[Row] = []
        for path in paths:
            if as_prefix(path) in self.rows:
                rows += self._rows_below(path)
            elif (status := self.status(path)) and not stat.S_ISDIR(status.st_mode):
                rows.append(file_summary(status))
        return rows

    def _rows_below(self, path: str) -> list[Row]:
        prefixes = self.prefixes
        found = span(prefixes, as_prefix(path))
        return self._sorted_rows[found.start : found.stop]

    def fingerprint(self, paths: Iterable[str]) -> str:
        """A digest of the trees at `paths`, in three fields. Compare two with `unchanged`."""
        shapes, times, links = [], 0, 0
        for path in paths:
            rows = self.rows_of([path])
            shapes.append(hash((*map(_inode, rows), *map(_mtime, rows), *map(_shape, rows))))
            # Renaming the top aside changes its ctime, so that one is left out.
            times += sum(map(_ctime, rows[1:])) + sum(map(_ctimes, rows))
            links += sum(map(_links, rows))
        return f"{blake2b(repr(shapes).encode(), digest_size=8).hexdigest()}-{times % (1 << 64):x}-{links}"


def file_names(row: Row) -> list[str]:
    return _split(_names(row))


def _split(names: str) -> list[str]:
    return names.split("/") if names else []


def unchanged(before: str, after: str) -> bool:
    """Removing a hard link elsewhere changes a file's ctime, so ctimes count only if links are the same."""
    return before == after or (
        before.partition("-")[0] == after.partition("-")[0]
        and before.rpartition("-")[2] != after.rpartition("-")[2]
    )


def size(rows: list[Row], without: list[Row] | None = None) -> Size:
    """The space in `rows`, less the part of them that is in `without`."""
    blocks = sum(map(_blocks, rows)) - sum(map(_blocks, without or ()))
    if not has_hard_links(rows):
        return Size(max(blocks, 0) * 512, max(blocks, 0) * 512)
    linked = _count_links(rows)
    if without:
        linked -= _count_links(without)
    shared = freed = 0
    for (_, _, links, file_blocks), seen in linked.items():
        shared += file_blocks
        if seen >= links:
            freed += file_blocks
    return Size(max(blocks + shared, 0) * 512, max(blocks + freed, 0) * 512)


def _count_links(rows: list[Row]) -> Counter[tuple[int, int, int, int]]:
    """How often each (device, inode, link count, blocks) occurs among files with several links."""
    by_device: dict[int, list[bytes]] = {}
    for row in filter(_linked, rows):
        by_device.setdefault(_device(row), []).append(_linked(row))
    counts: Counter[tuple[int, int, int, int]] = Counter()
    for device, packed in by_device.items():
        numbers = array("Q", b"".join(packed))
        counts.update(
            zip([device] * (len(numbers) // 3), numbers[::3], numbers[1::3], numbers[2::3], strict=True)
        )
    return counts


def newest(rows: list[Row]) -> int:
    """The newest mtime, in nanoseconds."""
    return max(max(map(_mtime, rows), default=0), max(map(_newest_mtime, rows), default=0))


def last_change(rows: list[Row]) -> int:
    """The newest mtime or ctime, in nanoseconds. A ctime also shows a write that set the mtime back."""
    return max(newest(rows), max(map(_newest_ctime, rows), default=0))


def newest_file(rows: list[Row], *, by_ctime: bool) -> int:
    return max(map(_newest_ctime if by_ctime else _newest_mtime, rows), default=0)


def has_hard_links(rows: list[Row]) -> bool:
    return any(map(_linked, rows))


def devices(rows: list[Row]) -> set[int]:
    return set(map(_device, rows))


def inodes_among(rows: list[Row], wanted: frozenset[int]) -> frozenset[int]:
    return wanted.intersection(map(_inode, rows)) | wanted.intersection(
        array("Q", b"".join(map(_inodes, rows)))
    )


def owners(rows: list[Row]) -> set[int]:
    return set(map(_owner, rows))


def file_count(rows: list[Row]) -> int:
    return sum(map(len, map(_inodes, rows))) // 8


def may_reach(rows: list[Row], allocated: int) -> bool:
    """A quick test that is false only if the rows hold less than this many bytes."""
    return sum(map(_blocks, rows)) * 512 >= allocated or has_hard_links(rows)
