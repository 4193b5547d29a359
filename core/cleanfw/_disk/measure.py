"""A second look at a few trees, with no adapters."""

import errno
import os
import stat
from collections.abc import Container, Iterable

from cleanfw._disk.listing import Summary
from cleanfw._disk.names import NameTable
from cleanfw._disk.tree import Tree
from cleanfw._disk.walk import IN_USE, WALKERS, walk
from cleanfw._disk.walked import Walked
from cleanfw._model.paths import basename, parent

_NO_NAMES = NameTable((), ())


def measure_folder(descriptor: int) -> tuple[Summary, list[str]]:
    """One open directory, and the names of the folders in it."""
    seen = Walked()
    WALKERS[IN_USE](descriptor, "/", [""], seen, _NO_NAMES, (), 1)  # the budget ends it at the top
    if seen.unreadable:
        raise OSError(0, seen.unreadable[0][1])
    if "/" not in seen.rows:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    return Summary._make(seen.rows["/"]), seen.remaining[0][1] if seen.remaining else []


def measure(paths: Iterable[str], skip: Container[str]) -> Tree:
    tree = Tree()
    groups = [
        (parent(path), [basename(path)])
        for path in paths
        if (status := tree.status(path)) and stat.S_ISDIR(status.st_mode)
    ]
    while groups:
        walked = walk(groups, _NO_NAMES, skip, 1_000_000)
        tree.rows.update(walked.rows)
        tree.unreadable.update(walked.unreadable)
        groups = walked.remaining
    return tree
