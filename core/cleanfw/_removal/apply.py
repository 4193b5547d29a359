"""Applying a plan: prove each item again, then remove it. One item's failure never stops the rest."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import evolve

from cleanfw._disk.links import SEARCH_PATH
from cleanfw._model.errors import CancelledError
from cleanfw._model.paths import nearest, outermost, within
from cleanfw._model.progress import Cancel, OnProgress, Progress, Stage
from cleanfw._model.vocabulary import Category, Verdict
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._removal.disposal import Disposal, described
from cleanfw._removal.history import Recorder
from cleanfw._removal.managers import Permissions
from cleanfw._removal.outcomes import Outcome, Run, Status
from cleanfw._removal.plan import Plan, PlanItem
from cleanfw._removal.proving import in_order, life_of, next_batch, prove, remember_edits
from cleanfw._removal.refusals import NoRoom, Skip
from cleanfw._removal.watch import Watch
from cleanfw._scanning.dependents import Dependents
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.items import Item
from cleanfw._scanning.pipeline import examine, search
from cleanfw._scanning.request import Purpose, Request
from cleanfw._system.mounts import Mounts

MAX_WAITS = 10


def _first_cache(pending: Sequence[PlanItem], start: int) -> int:
    caches = (at for at, planned in enumerate(pending) if at >= start and planned.category is Category.CACHE)
    return next(caches, len(pending))


def _skipped(planned: PlanItem, reason: str = "") -> Outcome:
    return Outcome(
        path=planned.path,
        status=Status.SKIPPED,
        reason=reason,
        bytes=planned.bytes,
        adapter=planned.adapter,
        category=planned.category,
    )


class Applier:
    def __init__(
        self,
        context: Context,
        registry: Registry,
        permissions: Permissions,
        progress: OnProgress | None,
        cancel: Cancel | None,
    ) -> None:
        self._context, self._registry, self._permissions = context, registry, permissions
        self._progress, self._cancel = progress, cancel
        self._dependents: Dependents | None = None
        self._waited: Counter[str] = Counter()
        self._surprises: set[str] = set()
        self._postponed: set[Path] = set()
        self._total, self._halted = 0, ""
        self._recorder = Recorder(context.user, context.clock.now())

    def apply(
        self, plan: Plan, dependents: Dependents | None, wanted: Callable[[PlanItem], bool] | None = None
    ) -> Run:
        recorder = self._recorder
        pending: deque[PlanItem] = deque()
        for planned in in_order(plan.items):
            # Refused unseen, since looking at `/` would take a scan of the whole machine.
            if within(self._context.user.home, str(planned.path)):
                recorder.add(_skipped(planned, "it is or holds the home folder"))
            else:
                pending.append(planned)
        cancelled, self._total = False, len(plan.items)
        self._halted = "" if plan.items else plan.halted
        self._context = evolve(self._context, cutoff=plan.cutoff)
        try:
            is_lent = dependents is not None and dependents.is_complete
            self._dependents = dependents if is_lent else self._search(evolve(plan, items=tuple(pending)))
            while pending:
                self._work_off_batch(pending, wanted)
            cancelled = bool(self._cancel and self._cancel())
        except CancelledError:
            cancelled = True
        except KeyboardInterrupt:
            cancelled = True
            raise
        finally:
            run = recorder.finish(cancelled=cancelled, halted=self._halted)
        return run

    def _work_off_batch(self, pending: deque[PlanItem], wanted: Callable[[PlanItem], bool] | None) -> None:
        """Prove the first items together, and remove them for as long as that proof is fresh."""
        self._report("proving", pending)
        context = self._context = evolve(self._context, mounts=Mounts())
        batch, began = list(next_batch(pending)), time.monotonic()
        proofs = self._examine(batch)
        self._halted = self._halted or proofs.halted
        watch = Watch(context, proofs.users, began)
        disposal = Disposal(context, self._permissions, self._recorder, watch, self._dependents, self._cancel)
        expires = time.monotonic() + life_of(batch)
        for done, planned in enumerate(batch):
            self._report("removing", pending)
            if wanted is None or wanted(planned):
                if self._waits(proofs.items[str(planned.path)], planned, pending):
                    pending.insert(_first_cache(pending, len(batch) - done), planned)
                elif outcome := self._attempt(planned, proofs, disposal):
                    self._recorder.add(outcome)
                else:
                    pending.append(planned)
            pending.popleft()
            if time.monotonic() > expires:
                break

    def _report(self, stage: Stage, pending: Sequence[PlanItem]) -> None:
        if self._progress:
            self._progress(Progress(stage, self._total - len(pending), self._total, str(pending[0].path)))
        if self._cancel and self._cancel():
            raise CancelledError("the run was cancelled")

    def _search(self, plan: Plan) -> Dependents | None:
        """Search the plan's scope and the home again for what needs its items."""
        if not any(item.verdict is Verdict.RECOMMENDED for item in plan.items):
            return None
        paths = outermost(map(str, (*plan.searched, *(item.path for item in plan.items))))
        request = Request(
            Purpose.SCAN, tuple(paths), search_home=True, progress=self._progress, cancel=self._cancel
        )
        return search(request, self._context, self._registry)

    def _examine(self, batch: Sequence[PlanItem]) -> Examination:
        paths = tuple(str(planned.path) for planned in batch)
        request = Request(Purpose.PROVE, paths, dependents=self._dependents, cancel=self._cancel)
        proofs = examine(request, self._context, self._registry)
        self._surprises |= remember_edits(batch, proofs)
        return proofs

    def _waits(self, item: Item, planned: PlanItem, pending: Sequence[PlanItem]) -> bool:
        """Whether all that needs the item has gone or is still to go, so that it is worth proving later."""
        if (
            not item.needed_by
            or planned.verdict is not Verdict.RECOMMENDED
            or self._waited[item.path] > MAX_WAITS
        ):
            return False
        self._waited[item.path] += 1
        to_go = {str(other.path) for other in pending}
        return all(
            by != SEARCH_PATH and (nearest(by, to_go) or not os.path.lexists(by)) for by in item.needed_by
        )

    def _attempt(self, planned: PlanItem, proofs: Examination, disposal: Disposal) -> Outcome | None:
        """None if it is to be tried once more, after all the others."""
        proven = prove(planned, proofs, self._surprises)
        if isinstance(proven, str):
            return _skipped(planned, proven)
        item, fingerprint = proven
        outcome = described(_skipped(planned), item)
        try:
            return disposal.remove(item, fingerprint, planned, outcome)
        except Skip as skip:
            if isinstance(skip, NoRoom) and planned.path not in self._postponed:
                self._postponed.add(planned.path)
                return None
            return evolve(outcome, reason=str(skip))
        except OSError as error:
            return evolve(outcome, status=Status.FAILED, reason=error.strerror or str(error))
