"""Sharing the walk out among the workers, and collecting what they saw."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable

from cleanfw._disk.names import NameTable
from cleanfw._disk.tree import Tree
from cleanfw._disk.walked import Group, Walked
from cleanfw._model.paths import as_prefix, basename, lineage, nearest, outermost, parent
from cleanfw._model.statements import CORE
from cleanfw._plugins.pool import Job, Lost, Pool
from cleanfw._scanning.jobs import WALK

MAX_ENTRIES = 200_000_000
_BUDGET = 10_000
_FIRST_BUDGET = 200  # small, so that the other workers soon have something to do


class Walker:
    """Lists each directory once, however often it is asked for."""

    def __init__(
        self, table: NameTable, tree: Tree, remote: frozenset[str], excluded: frozenset[str]
    ) -> None:
        self._table, self._tree, self._remote, self._excluded = table, tree, remote, excluded
        self.seen = Walked()
        self.covered: set[str] = set()
        self.lost: dict[str, str] = {}
        """The directories whose walk gave no result, each with the cause."""
        self._looked_in: set[str] = set()

    def covers(self, path: str) -> bool:
        return nearest(path, self.covered) is not None

    def start(self, paths: Iterable[str], pool: Pool, workers: int) -> None:
        self._pool, self._workers = pool, workers
        named = set(paths)
        fresh = {path for path in outermost(named) if not self.covers(path)}
        walked_before = {path for path in self.covered if nearest(path, fresh)}
        self.covered |= fresh
        groups: dict[str, list[str]] = defaultdict(list)
        for path in sorted(fresh):
            self._look_around(path)
            status = self._tree.status(path)
            if status and stat.S_ISDIR(status.st_mode) and not nearest(path, self._excluded):
                groups[parent(path)].append(basename(path))
        skip = (self._remote - named) | self._excluded | walked_before
        self._submit(list(groups.items()), skip, _FIRST_BUDGET)

    def receive(self, job: Job, result: Walked | Lost) -> None:
        if isinstance(result, Lost):
            self._lose(job.argument[0], result.cause)
            return
        self._submit(result.remaining, job.argument[1], _BUDGET)
        self._tree.rows.update(result.rows)
        self._tree.unreadable.update(result.unreadable)
        self.seen.absorb(result)

    def _look_around(self, path: str) -> None:
        """Note what a walk from the top of the file system would have met on its way to `path`."""
        for step in lineage(path):
            if self._table.globs.match(basename(step)):
                self.seen.matches.append(step)
            directory = parent(step)
            if directory in self._looked_in:
                continue
            self._looked_in.add(directory)
            prefix = as_prefix(directory)
            for name in self._table.markers:
                if os.access(prefix + name, os.F_OK, follow_symlinks=False):
                    status = self._tree.status(prefix + name)
                    self.seen.markers.append((prefix + name, bool(status and stat.S_ISDIR(status.st_mode))))

    def _submit(self, groups: list[Group], skip: frozenset[str], budget: int) -> None:
        if self.seen.entries > MAX_ENTRIES:
            self._lose(groups, f"the scan passed {MAX_ENTRIES:,} entries")
            return
        # While few jobs are out, split the work so that no worker idles; else keep it in one piece.
        ways = 2 if self._pool.outstanding < 4 * self._workers else 1
        for way in range(ways):
            shares = [(folder, names[(way + at) % ways :: ways]) for at, (folder, names) in enumerate(groups)]
            if shares := [share for share in shares if share[1]]:
                self._pool.submit(Job(WALK, CORE, (shares, skip, budget)))

    def _lose(self, groups: list[Group], cause: str) -> None:
        lost = {as_prefix(folder) + name: cause for folder, names in groups for name in names}
        self.lost |= lost
        self._tree.unreadable |= lost
