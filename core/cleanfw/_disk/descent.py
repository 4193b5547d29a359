"""Descending into directories, in Python. `_native.c` is its twin."""

import errno
import os
import stat
from collections.abc import Container

from cleanfw._disk.listing import list_directory
from cleanfw._disk.names import NameTable
from cleanfw._disk.walked import Walked
from cleanfw._system.files import LIST_DIRECTORY

MAX_PATH = 65_536
OPEN_LEVELS = 32


def descend(
    parent: int,
    prefix: str,
    names: list[str],
    seen: Walked,
    table: NameTable,
    skip: Container[str],
    budget: int,
) -> int:
    """Add to `seen` what lies in the directories `names` of `parent`. Returns the number of entries."""
    descent = _Descent(seen, table, skip, budget)
    descent.into(parent, prefix, names, 0)
    return descent.entries


class _Descent:
    def __init__(self, seen: Walked, table: NameTable, skip: Container[str], budget: int) -> None:
        self._seen, self._table, self._skip, self._budget = seen, table, skip, budget
        self.entries = 0

    def into(self, parent: int, prefix: str, names: list[str], level: int) -> None:
        while names:
            if self.entries >= self._budget or level >= OPEN_LEVELS:
                self._seen.postpone(prefix, names)
                return
            name = names.pop()
            path = prefix + name
            if path in self._skip:
                continue
            if len(path) > MAX_PATH:
                self._seen.failed(path, errno.ENAMETOOLONG)
                continue
            try:
                descriptor = os.open(name or ".", LIST_DIRECTORY, dir_fd=parent)
            except OSError as error:
                self._seen.failed(path, error.errno)
                continue
            try:
                below = path + "/" if name else path
                if subdirectories := self._list(descriptor, below):
                    self.into(descriptor, below, subdirectories, level + 1)
            except OSError as error:
                self._seen.failed(path, error.errno)
            finally:
                os.close(descriptor)

    def _list(self, descriptor: int, prefix: str) -> list[str]:
        seen, table = self._seen, self._table
        seen.rows[prefix], files, folders, unusual = list_directory(descriptor, os.fstat(descriptor))
        names = files + folders if folders else files
        self.entries += len(names)
        if not table.markers.isdisjoint(names):
            seen.markers += [(prefix + name, name in folders) for name in table.markers.intersection(names)]
        may_match = table.globs.may_match
        if may_match("/".join(names).lower()):
            seen.matches += [prefix + name for name in names if may_match(name.lower())]
        for name, mode in unusual:
            self._note(descriptor, prefix + name, name, mode)
        return folders

    def _note(self, descriptor: int, path: str, name: str, mode: int) -> None:
        if stat.S_ISREG(mode):
            self._seen.large.append(path)
        elif stat.S_ISLNK(mode):
            try:
                self._seen.links.append((path, os.readlink(name, dir_fd=descriptor)))
            except OSError:
                self._seen.vanished.append(path)
        else:
            (self._seen.specials if mode else self._seen.vanished).append(path)
