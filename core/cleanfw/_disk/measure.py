"""A second look at a few trees, with no adapters."""

import stat
from collections.abc import Container, Iterable

from cleanfw._disk.names import NameTable
from cleanfw._disk.tree import Tree
from cleanfw._disk.walk import walk
from cleanfw._model.paths import basename, parent

_NO_NAMES = NameTable((), ())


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
