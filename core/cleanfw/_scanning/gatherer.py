"""Running the walk and the adapters' hooks in a pool of workers, and keeping what they state."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Self

from cleanfw._disk.links import Links
from cleanfw._disk.tree import Tree
from cleanfw._model.errors import CancelledError
from cleanfw._model.facts import Claim, Fact, Namespace
from cleanfw._model.paths import lineage, nearest, within
from cleanfw._model.progress import Progress
from cleanfw._model.statements import CORE, FactIndex, Failure, Root, Statement
from cleanfw._plugins.calls import NOWHERE, Target, failure
from cleanfw._plugins.context import Context
from cleanfw._plugins.host import Seen
from cleanfw._plugins.pool import Job, Lost, open_pool
from cleanfw._plugins.registry import Registry
from cleanfw._scanning import gaps
from cleanfw._scanning.hits import Hit, Queue
from cleanfw._scanning.jobs import INSPECT, MANAGED, PROCESSES, ROOTS, SCREEN, WALK, Performer
from cleanfw._scanning.markers import Markers
from cleanfw._scanning.request import Purpose, Request
from cleanfw._scanning.snapshot import Snapshot
from cleanfw._scanning.walker import Walker
from cleanfw._scanning.wishes import Wishes
from cleanfw._system import processes

_BATCH = 64
_COMPARING_FACTOR = 30
"""How much longer an adapter may take when it compares every file, or downloads what to compare with."""


class Gatherer:
    """Use it as a context manager. `gather` says what it is asked to do, and in which order."""

    def __init__(self, request: Request, context: Context, registry: Registry) -> None:
        self._request, self._context, self._registry = request, context, registry
        self._started, self._sampled_at = context.clock.now(), context.clock.monotonic()
        self._processes = processes.observe_self(context.user.environ)
        self._wishes = Wishes.of(context, request.paths)
        self._tree = Tree()
        self._markers = Markers(registry, self._wishes, self._tree)
        self._walker = Walker(self._markers.table, self._tree, context.mounts.remote, self._wishes.excluded)
        self._queue = Queue()
        self.roots: dict[str, list[str]] = {}
        self._uninspected: list[Hit] = []
        self._stated: dict[str, list[Statement]] = defaultdict(list)
        """By the marker that gave rise to them, or under "" if none did."""
        self._warnings: set[str] = set()
        self._hung: dict[str, str] = {}
        self._shared: set[str] | None = None
        self._screens = {
            name: one.hooks["cleanfw_screen"]
            for name, one in registry.loaded.items()
            if "cleanfw_screen" in one.hooks
        }

        removing = frozenset(request.paths or () if request.purpose is Purpose.PROVE else ())
        self._timeout = context.config.adapter_timeout.total_seconds() * (
            _COMPARING_FACTOR if removing or context.network else 1
        )
        no_links = Links((), (), (), ())
        self._performer = Performer(context, registry.loaded, self._markers.table, removing, Seen(), no_links)
        self._pool = open_pool(context.workers, self._performer, context.programs)
        self._pool.submit(Job(PROCESSES, CORE, (os.getpid(), processes.list_processes())))
        self._ask(ROOTS, "cleanfw_roots", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def covers(self, path: str) -> bool:
        return self._walker.covers(path)

    def walk(self, paths: Iterable[str]) -> None:
        """List what lies at or below `paths`. The first call also waits for the adapters' roots."""
        self._pool.use(self._context.workers)
        self._walker.start(paths, self._pool, self._context.workers)
        self._finish()
        hits, statements = self._markers.take(self._walker.seen)
        self._uninspected += hits
        for marker, statement in statements:
            self._stated[marker].append(statement)
            if isinstance(statement.fact, Claim):
                self._queue.claimed.add(statement.fact.path)

    def hits(self, paths: Collection[str]) -> list[Hit]:
        """The roots and markers at, below or around `paths` that have not been inspected yet."""
        tops, above = set(paths), {step for path in paths for step in lineage(path)}
        return [
            hit for hit in self._uninspected if (reach := hit.target.reach) in above or nearest(reach, tops)
        ]

    def inspect(self, paths: Collection[str], only: Callable[[Hit], bool] = lambda _: True) -> None:
        if hits := set(filter(only, self.hits(paths))):
            self._uninspected = [hit for hit in self._uninspected if hit not in hits]
            self._share()
            if any(self._registry.loaded[hit.adapter].adapter.searches_home for hit in hits):
                self._performer.links.index()  # once here, and not in each worker
            homes = (self._context.user.home, *self._wishes.places.other_homes)
            if self._request.dependents or all(map(self.covers, homes)):
                self._screen(None)  # there is no more to be found, so these can run meanwhile
            self._queue.add(sorted(hits))
            self._finish()

    def screen(self, paths: Sequence[str], managed_scope: Sequence[str]) -> None:
        """Show the adapters what is about to be judged, and ask for their items that have no file."""
        self._share()
        if paths:
            self._screen(tuple(paths))
        if managed_scope:
            self._ask(MANAGED, "cleanfw_managed", tuple(managed_scope))
        self._finish()

    def snapshot(self, scope: Iterable[str]) -> Snapshot:
        self._share()
        statements = self._markers.standing(self._stated)
        statements += self._markers.guesses(self._queue.claimed)
        statements += gaps.of_walk(self._walker.seen, self._walker.lost)
        statements += gaps.of_everything(self._context, self._registry, self._processes)
        statements += self._wishes.statements
        if self._request.dependents:
            statements += self._request.dependents.vetoes
        return Snapshot(
            request=self._request,
            context=self._context,
            registry=self._registry,
            wishes=self._wishes,
            places=self._markers.places(),
            scope=frozenset(scope),
            covered=frozenset(self._walker.covered),
            tree=self._tree,
            walked=self._walker.seen,
            found=self._markers.found,
            links=self._performer.links,
            facts=FactIndex(statements),
            processes=self._processes,
            warnings=frozenset(self._warnings),
            started=self._started,
            sampled_at=self._sampled_at,
        )

    def _screen(self, paths: tuple[str, ...] | None) -> None:
        """Call each screen once. Without `paths`, call only those that do not take them."""
        for name, hook in list(self._screens.items()):
            if paths or "paths" not in hook.argnames:
                del self._screens[name]
                self._submit(Job(SCREEN, name, paths, self._timeout))

    def _share(self) -> None:
        """Let adapters read what the walk has seen so far. Workers get it by being forked anew."""
        context, walker, earlier = self._context, self._walker, self._request.dependents
        if self._shared == walker.covered:
            return
        self._shared = set(walker.covered)
        seen = Seen(tree=self._tree, places=self._markers.places())
        if earlier:
            seen = seen._replace(
                found=earlier.found, needed=earlier.still_needed(), unsearched=earlier.unsearched
            )
            self._performer.links = earlier.links
        else:
            unsearched = gaps.unsearched(context, self._tree, walker.covered, walker.lost)
            seen = seen._replace(found=self._markers.found, unsearched=unsearched)
            self._performer.links = Links(
                walker.seen.links, self._tree.rows, context.mounts.remote, context.programs.search_path
            )
        self._performer.seen = seen
        self._tree.sort()  # once here, and not in each worker
        self._pool.close()
        # The walk waits for the disk, but adapters compute, and each worker imports their libraries anew.
        self._pool.use(min(context.workers, (os.cpu_count() or 1) + 1))

    def _ask(self, kind: str, hook: str, argument: object) -> None:
        for name, loaded in self._registry.loaded.items():
            if hook in loaded.hooks:
                self._submit(Job(kind, name, argument, self._timeout))

    def _submit(self, job: Job) -> None:
        if job.adapter in self._hung:
            self._lose(job, Lost(self._hung[job.adapter]))
        else:
            self._pool.submit(job)

    def _finish(self) -> None:
        while self._submit_inspections():
            check_in(self._request, self._walker.seen.entries)
            for job, result in self._pool.collect():
                self._receive(job, result)
        check_in(self._request, self._walker.seen.entries)

    def _submit_inspections(self) -> bool:
        """Hand the hits that are ready to the pool, and say whether it has anything left to do."""
        while ready := self._queue.take_ready():
            for name, hits in ready.items():
                batch = _BATCH if all(hit.target.is_marker for hit in hits) else 1
                for start in range(0, len(hits), batch):
                    self._submit(Job(INSPECT, name, hits[start : start + batch], self._timeout))
        return self._pool.outstanding > 0

    def _receive(self, job: Job, result: Any) -> None:
        if job.kind == WALK:
            self._walker.receive(job, result)
            self._sampled_at = self._context.clock.monotonic()
        elif isinstance(result, Lost):
            self._lose(job, result)
        elif job.kind == PROCESSES:
            self._processes.absorb(result)
        elif job.kind == ROOTS:
            self._take_roots(job.adapter, result)
        elif job.kind == INSPECT:
            for hit, facts in zip(job.argument, result, strict=False):
                if facts and self._waits_for_home(hit):
                    self._uninspected.append(hit)
                    self._queue.postpone(hit)
                else:
                    self._state(job.adapter, facts, hit.target.path if hit.target.is_marker else "")
                    self._queue.finish(hit)
            rest = job.argument[len(result) :]
            for half in filter(None, (rest[::2], rest[1::2])):
                self._submit(job._replace(argument=half))
        else:
            self._state(job.adapter, result)

    def _waits_for_home(self, hit: Hit) -> bool:
        """Most markers turn out to mean nothing, so the home is walked only for one that gave facts."""
        wants_it = self._request.may_search and self._registry.loaded[hit.adapter].adapter.searches_home
        return wants_it and not self.covers(self._context.user.home)

    def _lose(self, job: Job, lost: Lost) -> None:
        if job.kind == PROCESSES:
            self._processes.exceeded = True
        elif job.kind == INSPECT:
            self._receive(job, [[failure(job.adapter, hit.target.reach, lost.cause)] for hit in job.argument])
        else:
            self._state(
                job.adapter, [failure(job.adapter, NOWHERE if job.kind == MANAGED else "/", lost.cause)]
            )
        if lost.timed_out and job.kind != MANAGED:
            # Waiting again for each of its other hits would add up to a hang of our own.
            self._hung[job.adapter] = lost.cause
            for waiting in self._pool.withdraw(job.adapter):
                self._lose(waiting, Lost(lost.cause))

    def _take_roots(self, adapter: str, answer: list[str] | Failure) -> None:
        if isinstance(answer, Failure):
            self._state(adapter, [answer])
            return
        roots = self.roots[adapter] = [root for root in answer if not self._holds_home(adapter, root)]
        self._state(adapter, [Root(root, "a root") for root in roots])
        if "cleanfw_inspect" in self._registry.loaded[adapter].hooks:
            self._uninspected += [
                Hit(adapter, Target(root, is_marker=False), root, nested=True) for root in roots
            ]

    def _holds_home(self, adapter: str, path: str) -> bool:
        if holds := within(self._context.user.home, path):
            self._warnings.add(f"{adapter}: ignored {path}, because it is or holds the home folder")
        return holds

    def _state(self, adapter: str, facts: Iterable[Fact], marker: str = "") -> None:
        trusted = self._registry.loaded[adapter].trusted
        for fact in facts:
            if isinstance(fact, (Claim, Namespace)) and self._holds_home(adapter, fact.path):
                continue
            if isinstance(fact, Claim) and trusted and not fact.encloses:
                self._queue.claimed.add(fact.path)
            self._stated[marker].append(Statement(adapter, fact, trusted))


def check_in(request: Request, entries: int) -> None:
    """Report progress, and stop if the caller asks."""
    if request.progress:
        request.progress(Progress("scanning", entries))
    if request.cancel and request.cancel():
        raise CancelledError("the scan was cancelled")
