"""The files of an item that a process holds open. Their space comes free only when it lets go."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cleanfw._disk.listing import file_summary
from cleanfw._disk.tree import Tree, inodes_among, size
from cleanfw._system.files import lstat


class Held(NamedTuple):
    by: str = ""
    """Such as "open in nginx (pid 7)"."""
    bytes: int = 0


def held(
    proven: Tree, parts: Sequence[str], inodes: frozenset[int], holder: Callable[[os.stat_result], str | None]
) -> Held:
    """`inodes` are all that processes refer to, on any device. `holder` says who has this very file."""
    found = [(status, by) for status in _files(proven, parts, inodes) if (by := holder(status))]
    if not found:
        return Held()
    return Held(min(by for _, by in found), size([file_summary(status) for status, _ in found]).reclaimable)


def _files(proven: Tree, parts: Sequence[str], inodes: frozenset[int]) -> Iterator[os.stat_result]:
    paths = list(parts)
    for folder in (folder for part in parts for folder in proven.directories(part)):
        if inodes_among([proven.rows[folder]], inodes):
            with suppress(OSError):
                paths += [folder + name for name in os.listdir(folder)]
    for path in paths:
        with suppress(OSError):
            if stat.S_ISREG((status := lstat(path)).st_mode) and status.st_ino in inodes:
                yield status
