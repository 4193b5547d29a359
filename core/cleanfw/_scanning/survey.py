"""Gathering: one walk, with the adapters inspecting what it meets side by side."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

from cleanfw._disk import remnants
from cleanfw._disk.names import Globs, NameTable
from cleanfw._disk.tree import Tree, newest
from cleanfw._disk.walk import Group, Walked
from cleanfw._model.errors import CancelledError
from cleanfw._model.facts import Candidate, Claim, Fact, Gap, Namespace
from cleanfw._model.keep import KeepRules
from cleanfw._model.paths import as_prefix, basename, lineage, nearest, outermost, overlap, parent, within
from cleanfw._model.progress import Cancel, OnProgress, Progress
from cleanfw._model.statements import CORE, Failure, Root, Statement
from cleanfw._model.vocabulary import Provenance
from cleanfw._plugins.calls import Target, failure
from cleanfw._plugins.context import Context
from cleanfw._plugins.host import Host
from cleanfw._plugins.pool import Job, Lost, open_pool
from cleanfw._plugins.registry import Registry
from cleanfw._scanning import processes, sightings
from cleanfw._scanning.inspections import Hit, Inspections
from cleanfw._scanning.jobs import INSPECT, PROCESSES, ROOTS, SCREEN, WALK, Performer
from cleanfw._scanning.keep_rules import keep_patterns

MAX_ENTRIES = 200_000_000
RECENT = 10.0
"""What was written this many seconds before a scan is sampled a second time."""
_BUDGET = 4000
_FIRST_BUDGET = 200  # small, so that the other workers soon have something to do
_BATCH = 64
_COMPARING_FACTOR = 10


class Survey:
    """Facts and sizes for the paths that it has been asked to cover. Use it as a context manager."""

    def __init__(
        self,
        context: Context,
        registry: Registry,
        *,
        removing: frozenset[str] = frozenset(),
        progress: OnProgress | None = None,
        cancel: Cancel | None = None,
    ) -> None:
        self.context, self.registry = context, registry
        self.keep = KeepRules(keep_patterns(context.config, context.user))
        self.tree = Tree()
        self.statements: list[Statement] = []
        self.seen = Walked()
        """Everything but the rows, which are in `tree`."""
        self.covered: set[str] = set()
        self.roots: dict[str, list[str]] = {}
        self.warnings: set[str] = set()
        self.started = context.clock.now()
        self.sampled_at = context.clock.monotonic()
        """When a recently written directory was last listed."""
        self.processes = processes.observe_self()

        self._progress, self._cancel = progress, cancel
        self._timeout = context.config.adapter_timeout.total_seconds() * (
            _COMPARING_FACTOR if removing else 1
        )
        adapters = registry.loaded.values()
        self._listeners: dict[str, list[str]] = defaultdict(list)
        for loaded in adapters:
            for marker in loaded.adapter.markers if "cleanfw_inspect" in loaded.hooks else ():
                self._listeners[marker].append(loaded.name)
        self._rules = [
            (one.name, rule, Globs(rule.globs)) for one in adapters for rule in one.adapter.name_rules
        ]
        globs = [glob for _, rule, _ in self._rules for glob in rule.globs]
        self._table = NameTable(self._listeners, [*globs, *self.keep.last_names])
        self._looked_in: set[str] = set()
        self._met: set[str] = set()
        self._uninspected: list[tuple[str, str]] = []
        self._hung: dict[str, str] = {}
        self._covers_roots = False

        performer = Performer(registry.loaded, Host(context, removing), self._table)
        self._pool = open_pool(context.workers, performer, context.programs)
        rooted = [loaded.name for loaded in adapters if "cleanfw_roots" in loaded.hooks]
        self._inspections = Inspections(len(rooted))
        self._pool.submit(Job(PROCESSES, CORE, (os.getpid(), processes.list_processes())))
        for name in rooted:
            self._pool.submit(Job(ROOTS, name, None, self._timeout))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the workers. What has been gathered stays usable, and a later job starts a new one."""
        self._pool.close()

    def cover(self, paths: Iterable[str], *, and_roots: bool = False) -> None:
        """Walk and inspect `paths`, and with `and_roots` every adapter's roots too."""
        self._covers_roots = and_roots
        self._start(paths)
        self._finish()

    def screen(self, paths: Sequence[str]) -> None:
        for name, loaded in self.registry.loaded.items():
            if paths and "cleanfw_screen" in loaded.hooks:
                self._submit(Job(SCREEN, name, tuple(paths), self._timeout))
        self._finish()

    def check_in(self) -> None:
        """Report progress, and stop if the caller asks."""
        if self._progress:
            self._progress(Progress("scanning", self.seen.entries))
        if self._cancel and self._cancel():
            raise CancelledError("the scan was cancelled")

    def covers(self, path: str) -> bool:
        return nearest(path, self.covered) is not None

    def _start(self, paths: Iterable[str]) -> None:
        named = set(paths)
        tops = [path for path in outermost(named) if not self.covers(path)]
        fresh = set(tops)
        walked_before = {path for path in self.covered if nearest(path, fresh)}
        skip = (self.context.mounts.remote - named) | walked_before
        self.covered |= fresh
        self._inspect_roots()
        groups: dict[str, list[str]] = defaultdict(list)
        around = Walked()
        for path in tops:
            self._look_around(path, around)
            status = self.tree.status(path)
            if status and stat.S_ISDIR(status.st_mode):
                groups[parent(path)].append(basename(path))
        self._digest(around)
        self._walk(list(groups.items()), skip, _FIRST_BUDGET)

    def _look_around(self, path: str, around: Walked) -> None:
        """Note what a walk from the top of the file system would have met on its way to `path`."""
        for step in lineage(path):
            if self._table.globs.match(basename(step)):
                around.matches.append(step)
            directory = parent(step)
            if directory in self._looked_in:
                continue
            self._looked_in.add(directory)
            prefix = as_prefix(directory)
            for name in self._table.markers:
                if os.access(prefix + name, os.F_OK, follow_symlinks=False):
                    status = self.tree.status(prefix + name)
                    around.markers.append((prefix + name, bool(status and stat.S_ISDIR(status.st_mode))))

    def _walk(self, groups: list[Group], skip: frozenset[str], budget: int) -> None:
        if self.seen.entries > MAX_ENTRIES:
            self._lose_walk(groups, f"the scan passed {MAX_ENTRIES:,} entries")
            return
        # While few jobs are out, split the work so that no worker idles; else keep it in one piece.
        ways = 2 if self._pool.outstanding < 4 * self.context.workers else 1
        for way in range(ways):
            shares = [(folder, names[(way + at) % ways :: ways]) for at, (folder, names) in enumerate(groups)]
            if shares := [share for share in shares if share[1]]:
                self._pool.submit(Job(WALK, CORE, (shares, skip, budget)))

    def _finish(self) -> None:
        while self._submit_inspections():
            self.check_in()
            for job, result in self._pool.collect():
                self._receive(job, result)
        self.check_in()

    def _submit_inspections(self) -> bool:
        """Hand the hits that are ready to the pool, and say whether it has anything left to do."""
        while ready := self._inspections.take_ready():
            for name, hits in ready.items():
                batch = _BATCH if all(hit.target.is_marker for hit in hits) else 1
                for start in range(0, len(hits), batch):
                    self._submit(Job(INSPECT, name, hits[start : start + batch], self._timeout))
        return self._pool.outstanding > 0

    def _submit(self, job: Job) -> None:
        if job.adapter in self._hung:
            self._lose(job, Lost(self._hung[job.adapter]))
        else:
            self._pool.submit(job)

    def _receive(self, job: Job, result: Any) -> None:
        if isinstance(result, Lost):
            self._lose(job, result)
        elif job.kind == WALK:
            if newest(list(result.rows.values())) / 1e9 >= self.started - RECENT:
                self.sampled_at = self.context.clock.monotonic()
            self._walk(result.remaining, job.argument[1], _BUDGET)
            self._digest(result)
        elif job.kind == PROCESSES:
            self.processes.absorb(result)
        elif job.kind == ROOTS:
            self._take_roots(job.adapter, result)
        elif job.kind == SCREEN:
            self._state(job.adapter, result)
        else:
            for hit, facts in zip(job.argument, result, strict=False):
                self._state(job.adapter, facts)
                self._inspections.finish(hit)
            rest = job.argument[len(result) :]
            for half in filter(None, (rest[::2], rest[1::2])):
                self._submit(job._replace(argument=half))

    def _lose(self, job: Job, lost: Lost) -> None:
        if job.kind == WALK:
            self._lose_walk(job.argument[0], lost.cause)
        elif job.kind == PROCESSES:
            self.processes.exceeded = True
        elif job.kind == ROOTS:
            self._take_roots(job.adapter, failure(job.adapter, "/", lost.cause))
        elif job.kind == SCREEN:
            self._state(job.adapter, [failure(job.adapter, "/", lost.cause)])
        else:
            self._receive(job, [[failure(job.adapter, hit.target.reach, lost.cause)] for hit in job.argument])
        if lost.timed_out:
            # Waiting again for each of its other hits would add up to a hang of our own.
            self._hung[job.adapter] = lost.cause
            for waiting in self._pool.withdraw(job.adapter):
                self._lose(waiting, Lost(lost.cause))

    def _lose_walk(self, groups: list[Group], cause: str) -> None:
        paths = [as_prefix(folder) + name for folder, names in groups for name in names]
        detail = f"a part of the walk is missing: {cause}; scan again"
        self._state(
            CORE, [Failure(path, detail, provenance=Provenance.FILESYSTEM_METADATA) for path in paths]
        )

    def _take_roots(self, adapter: str, answer: list[str] | Failure) -> None:
        if isinstance(answer, Failure):
            self._state(adapter, [answer])
        else:
            roots = self.roots[adapter] = [root for root in answer if not self._holds_home(adapter, root)]
            self._state(adapter, [Root(root, "a root") for root in roots])
            if "cleanfw_inspect" in self.registry.loaded[adapter].hooks:
                self._uninspected += [(adapter, root) for root in roots]
            self._start(roots if self._covers_roots else [])
        self._inspections.roots_answered()

    def _holds_home(self, adapter: str, path: str) -> bool:
        if holds := within(self.context.user.home, path):
            self.warnings.add(f"{adapter}: ignored {path}, because it is or holds the home folder")
        return holds

    def _inspect_roots(self) -> None:
        for adapter, root in list(self._uninspected):
            if any(overlap(root, path) for path in self.covered):
                self._uninspected.remove((adapter, root))
                self._inspections.add(Hit(adapter, Target(root, is_marker=False), root), nested=True)

    def _state(self, adapter: str, facts: Iterable[Fact]) -> None:
        trusted = adapter == CORE or self.registry.loaded[adapter].trusted
        for fact in facts:
            if isinstance(fact, (Claim, Namespace)) and self._holds_home(adapter, fact.path):
                continue
            if isinstance(fact, Claim):
                self._inspections.claimed.add(fact.path)
            self.statements.append(Statement(adapter, fact, trusted))

    def _digest(self, walked: Walked) -> None:
        self.tree.rows.update(walked.rows)
        seen = self.seen
        seen.entries += walked.entries
        seen.large += walked.large
        seen.links += walked.links
        seen.specials += walked.specials
        seen.vanished += walked.vanished
        seen.unreadable += walked.unreadable
        for path, cause in walked.unreadable:
            self._state(
                CORE, [Gap(path, f"cannot read {path}: {cause}", provenance=Provenance.FILESYSTEM_METADATA)]
            )
        for path in dict.fromkeys(walked.matches):
            self._take_match(path)
        hits = []
        for path, is_directory in walked.markers:
            if path in self._met or sightings.marks_nothing(path, is_directory):
                continue
            self._met.add(path)
            if fact := sightings.marker_fact(path, is_directory):
                self._state(CORE, [fact])
            for adapter in self._listeners.get(basename(path), ()):
                hit = Hit(adapter, Target(path, is_marker=True), path if is_directory else parent(path))
                hits.append((not self.registry.loaded[adapter].adapter.nested, len(hit.covers), hit))
        for waits, _, hit in sorted(hits):
            self._inspections.add(hit, nested=not waits)

    def _take_match(self, path: str) -> None:
        name = basename(path)
        if name.startswith(remnants.PREFIX):
            self._state(CORE, sightings.remnant_facts(path, self.tree))
        if pattern := self.keep.covering(path):
            self._state(CORE, [sightings.keep_fact(path, pattern)])
        if nearest(parent(path), self._inspections.claimed):
            return
        for adapter, rule, globs in self._rules:
            if globs.match(name) and (status := self.tree.status(path)) and stat.S_ISREG(status.st_mode):
                how = Provenance.NAME_HEURISTIC
                guess = Candidate(path, rule.detail, category=rule.category, provenance=how)
                self._state(adapter, [guess])
