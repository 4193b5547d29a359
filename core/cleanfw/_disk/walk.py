"""The walker. One call lists a few thousand entries by descriptor, and hands back what it did not reach."""

import os
import stat
from collections.abc import Container

from attrs import Factory, define

from cleanfw._disk.listing import Row, list_directory
from cleanfw._disk.names import BARE_MARKER, NameTable
from cleanfw._model.paths import as_prefix
from cleanfw._system.files import LIST_DIRECTORY, open_directory

MAX_PATH = 65_536
_OPEN_LEVELS = 32

Group = tuple[str, list[str]]
"""A directory, and the names of subdirectories in it that are still to be walked."""


@define
class Walked:
    """What one call saw. Directories are keyed by their path with a trailing slash."""

    rows: dict[str, Row] = Factory(dict)
    markers: list[tuple[str, bool]] = Factory(list)
    """Each marker's path, and whether it is a directory."""
    matches: list[str] = Factory(list)
    large: list[str] = Factory(list)
    links: list[tuple[str, str]] = Factory(list)
    specials: list[str] = Factory(list)
    unreadable: list[tuple[str, str]] = Factory(list)
    vanished: list[str] = Factory(list)
    remaining: list[Group] = Factory(list)
    entries: int = 0

    def absorb(self, other: "Walked") -> None:
        """Add all that another call saw, but for its rows."""
        self.markers += other.markers
        self.matches += other.matches
        self.large += other.large
        self.links += other.links
        self.specials += other.specials
        self.unreadable += other.unreadable
        self.vanished += other.vanished
        self.entries += other.entries


def walk(groups: list[Group], table: NameTable, skip: Container[str], budget: int) -> Walked:
    """List the given directories, and those below them, until about `budget` entries are seen."""
    walker = _Walker(table, skip, budget)
    for folder, names in groups:
        if walker.seen.entries >= budget:
            walker.seen.remaining.append((folder, names))
            continue
        try:
            descriptor = open_directory(folder)
        except OSError as error:
            for name in names:
                walker.failed(as_prefix(folder) + name, error)
            continue
        try:
            walker.descend(descriptor, as_prefix(folder), names, 0)
        finally:
            os.close(descriptor)
    return walker.seen


class _Walker:
    def __init__(self, table: NameTable, skip: Container[str], budget: int) -> None:
        self._table, self._skip, self._budget = table, skip, budget
        self.seen = Walked()

    def failed(self, path: str, error: OSError) -> None:
        if isinstance(error, (FileNotFoundError, NotADirectoryError)):
            self.seen.vanished.append(path)
        else:
            self.seen.unreadable.append((path, error.strerror or "unreadable"))

    def descend(self, parent: int, prefix: str, names: list[str], level: int) -> None:
        seen = self.seen
        while names:
            if seen.entries >= self._budget or level >= _OPEN_LEVELS:
                seen.remaining.append((prefix[:-1] or "/", names))
                return
            name = names.pop()
            path = prefix + name
            if path in self._skip:
                continue
            if len(path) > MAX_PATH:
                seen.unreadable.append((path, f"Its path is longer than {MAX_PATH:,} characters"))
                continue
            try:
                descriptor = os.open(name or ".", LIST_DIRECTORY, dir_fd=parent)
            except OSError as error:
                self.failed(path, error)
                continue
            try:
                below = path + "/" if name else path
                if subdirectories := self._list(descriptor, below):
                    self.descend(descriptor, below, subdirectories, level + 1)
            except OSError as error:
                self.failed(path, error)
            finally:
                os.close(descriptor)

    def _list(self, descriptor: int, prefix: str) -> list[str]:
        seen, table = self.seen, self._table
        seen.rows[prefix], files, folders, unusual = list_directory(descriptor, os.fstat(descriptor))
        names = files + folders if folders else files
        seen.entries += len(names)
        if not table.markers.isdisjoint(names):
            for name in table.markers.intersection(names):
                if name != BARE_MARKER or "/.git/" not in prefix:
                    seen.markers.append((prefix + name, name in folders))
        if table.globs.may_match("/".join(names).lower()):
            seen.matches += [prefix + name for name in table.globs.among(names)]
        for name, mode in unusual:
            self._note(descriptor, prefix + name, name, mode)
        return folders

    def _note(self, descriptor: int, path: str, name: str, mode: int) -> None:
        if stat.S_ISREG(mode):
            self.seen.large.append(path)
        elif stat.S_ISLNK(mode):
            try:
                self.seen.links.append((path, os.readlink(name, dir_fd=descriptor)))
            except OSError:
                self.seen.vanished.append(path)
        else:
            (self.seen.specials if mode else self.seen.vanished).append(path)
