"""Finding what runs, or would start, something in an item or in its project."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from cleanfw._disk import tree
from cleanfw._disk.listing import Row
from cleanfw._model.facts import Launch
from cleanfw._model.paths import as_prefix, basename, nearest, parent, span, within
from cleanfw._scanning.dependents import Need
from cleanfw._system.mounts import Mounts
from cleanfw._system.processes import Processes

T = TypeVar("T")


class _Named(Generic[T]):
    """Things that name a path, found by where that path really lies."""

    def __init__(self, named: Iterable[tuple[str, T]], mounts: Mounts) -> None:
        self._mounts = mounts
        self._forms: dict[str, set[str]] = {}
        pairs = [(as_prefix(form), thing) for path, thing in named for form in self._located(path)]
        self._pairs = sorted(pairs, key=lambda pair: (pair[0], repr(pair[1])))
        self._prefixes = [prefix for prefix, _ in self._pairs]

    def _located(self, path: str) -> set[str]:
        """With the links on the way resolved; and with a link at the end resolved too."""
        if path not in self._forms:
            normal = "/" + os.path.normpath(path).lstrip("/")
            self._forms[path] = {normal}
            if "\0" not in path and not nearest(normal, self._mounts.remote):  # looking there could hang
                place = os.path.join(os.path.realpath(parent(normal)), basename(normal))
                self._forms[path] = {place, os.path.realpath(place)} if os.path.islink(place) else {place}
        return self._forms[path]

    def inside(self, folder: str) -> Iterator[tuple[str, T]]:
        for at in span(self._prefixes, as_prefix(folder)):
            yield self._prefixes[at][:-1], self._pairs[at][1]

    def files_of(self, projects: Sequence[str]) -> Iterator[tuple[str, T]]:
        """Naming a project's folder runs nothing, so only regular files count."""
        return (found for project in projects for found in self.inside(project) if os.path.isfile(found[0]))


class Users:
    """The running processes."""

    def __init__(self, processes: Processes, mounts: Mounts) -> None:
        self._references, self._mounts = processes.references, mounts
        self.inodes = frozenset(processes.references)
        self._working = sorted(processes.working)
        self._mentions = _Named(((mention.path, mention) for mention in processes.mentions), mounts)

    def of(self, parts: Sequence[str], rows: list[Row], projects: Sequence[str] = ()) -> str | None:
        """How a process uses the item, or the code of the project that it serves."""
        if holder := self._holder(parts[0], rows):
            return holder
        for _, mention in (found for part in parts for found in self._mentions.inside(part)):
            return f"is in use: named in the {mention.where} of {mention.who}"
        for file, mention in self._mentions.files_of(projects):
            return f"its project is in use: {mention.who} runs {basename(file)}"
        return None

    def of_file(self, status: os.stat_result) -> str | None:
        """Who has this file open, mapped or running."""
        uses = self._references.get(status.st_ino, ())
        return min((f"{use} {who}" for device, use, who in uses if device == status.st_dev), default=None)

    def working_in(self, project: str) -> str | None:
        working = (who for directory, who in self._working if within(directory, project))
        return next((f"its project is in use by {who}" for who in working), None)

    def _holder(self, path: str, rows: list[Row]) -> str | None:
        if not (inodes := tree.inodes_among(rows, self.inodes)):
            return None
        devices = tree.devices(rows) | {self._mounts.device(path)}
        uses = [
            (use, who)
            for inode in inodes
            for device, use, who in self._references[inode]
            if device in devices
        ]
        return "is in use: {} {}".format(*min(uses)) if uses else None


class Launchers:
    """The files from which things get started, as adapters reported them."""

    def __init__(self, launches: Iterable[Launch], mounts: Mounts) -> None:
        self._launches = _Named(((launch.path, launch) for launch in set(launches)), mounts)

    def of(self, parts: Sequence[str], projects: Sequence[str]) -> Iterator[Need]:
        launches = [found for part in parts for found in self._launches.inside(part)]
        for target, launch in (*launches, *self._launches.files_of(projects)):
            if not (launch.exempts and any(within(own, launch.exempts) for own in (parts[0], *projects))):
                yield Need(launch.by, target, launch.detail)
