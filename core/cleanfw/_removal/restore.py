"""Rebuilding removed items from their receipts. Nothing that stands in an item's place is overwritten."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from attrs import evolve, frozen

from cleanfw._model.errors import CancelledError
from cleanfw._model.facts import Receipt
from cleanfw._model.progress import Cancel, OnProgress, Progress
from cleanfw._model.vocabulary import Category
from cleanfw._plugins.context import Context
from cleanfw._removal import trash
from cleanfw._removal.deletions import occupant, stage
from cleanfw._removal.history import Recorder
from cleanfw._removal.outcomes import Outcome, Run, Status, moves_of, parts_of
from cleanfw._removal.receipts import differences
from cleanfw._removal.refusals import Skip
from cleanfw._removal.steps import OnOutput, run_steps

NO_RECEIPT = "the history has no receipt for it"

Inspect = Callable[[list[str]], Mapping[str, Receipt]]
"""Gives today's receipts of the items at some paths."""


@frozen
class Job:
    """Steps that run once, and the items that they make."""

    receipt: Receipt
    items: tuple[Outcome, ...]


def divide(removed: Sequence[Outcome]) -> tuple[list[Job], list[Outcome]]:
    """What can be rebuilt now, and a skipped outcome for each of the rest."""
    sharing: dict[Receipt, list[Outcome]] = {}
    skipped = []
    for item in removed:
        if item.receipt and item.receipt.steps:
            sharing.setdefault(Receipt(item.receipt.folder, item.receipt.steps), []).append(item)
        else:
            skipped.append(_result(item, Status.SKIPPED, NO_RECEIPT))
    jobs = []
    for receipt, items in sharing.items():
        if obstacle := next(filter(None, (_obstacle(item, receipt) for item in items)), ""):
            skipped += [_result(item, Status.SKIPPED, obstacle) for item in items]
        else:
            jobs.append(Job(receipt, tuple(items)))
    return jobs, skipped


def _obstacle(item: Outcome, receipt: Receipt) -> str:
    if taken := occupant(item):
        part = next(part for part in parts_of(item) if f"{taken}/".startswith(f"{part}/"))
        return f"{part} exists, and restore never overwrites"
    if any(map(trash.is_in_trash, moves_of(item))):
        return "it is still in the trash; bring it back with: cleanfw undo"
    if not (os.path.isabs(receipt.folder) and os.path.isdir(receipt.folder)):
        return f"its project, {receipt.folder}, is gone or was moved"
    return ""


def _result(item: Outcome, status: Status, reason: str = "") -> Outcome:
    return Outcome(
        path=item.path,
        status=status,
        reason=reason,
        bytes=item.bytes,
        adapter=item.adapter,
        restore=item.restore,
        name=item.name,
        category=item.category,
        project=item.project,
    )


class Restorer:
    def __init__(
        self,
        context: Context,
        inspect: Inspect,
        progress: OnProgress | None,
        cancel: Cancel | None,
        output: OnOutput | None,
    ) -> None:
        self._context, self._inspect = context, inspect
        self._progress, self._cancel, self._output = progress, cancel, output
        self._recorder = Recorder(context.user, context.clock.now())
        self._results: dict[str, Outcome] = {}
        self._total = 0

    def restore(self, removed: Sequence[Outcome]) -> Run:
        jobs, skipped = divide(removed)
        self._total, cancelled = len(removed), True
        try:
            self._note(skipped)
            with suppress(CancelledError):
                for _, of_one_stage in groupby(jobs, lambda job: stage(job.items[0])):
                    self._run_all(list(of_one_stage))
                self._compare([item for job in jobs for item in job.items])
                cancelled = False
        finally:
            for outcome in self._results.values():
                self._recorder.add(outcome)
            run = self._recorder.finish(cancelled=cancelled)
        return run

    def _note(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self._results[str(outcome.path)] = outcome
            if outcome.ok:
                self._recorder.announce(outcome)

    def _run_all(self, jobs: list[Job]) -> None:
        """No receipt says which others it needs, so what failed is tried once more after a later success."""
        succeeded = [self._run(job) for job in jobs]
        for position, job in enumerate(jobs):
            is_worth_it = not succeeded[position] and any(succeeded[position:])
            if is_worth_it and not any(map(occupant, job.items)):
                self._run(job)

    def _run(self, job: Job) -> bool:
        self._check_cancel()
        if self._progress:
            done = len(self._results.keys() - {str(item.path) for item in job.items})
            self._progress(Progress("restoring", done, self._total, str(job.items[0].path)))
        if any(map(occupant, job.items)):
            appeared = "it has appeared meanwhile, perhaps made by an earlier command"
            self._note(_result(item, Status.SKIPPED, appeared) for item in job.items)
            return False
        absent = [part for item in job.items for part in parts_of(item) if not os.path.lexists(part)]
        if problem := run_steps(job.receipt, self._context.user, self._cancel, self._output):
            # Half a build is of use to the next one. Half an installation would pass for a whole.
            if job.items[0].category is not Category.BUILD:
                problem += self._clear_away(absent)
            self._note(_result(item, Status.FAILED, problem) for item in job.items)
            self._check_cancel()
            return False
        self._note(
            _result(item, Status.RESTORED)
            if os.path.lexists(item.path)
            else _result(item, Status.FAILED, "its commands succeeded, but did not make it")
            for item in job.items
        )
        return True

    def _check_cancel(self) -> None:
        if self._cancel and self._cancel():
            raise CancelledError("the run was cancelled")

    def _clear_away(self, paths: list[str]) -> str:
        made = list(filter(os.path.lexists, paths))
        try:
            for path in made:
                trash.move_to_trash(path, os.lstat(path).st_ino, self._context, lambda _: None)
        except (Skip, OSError):
            return "; delete the half-made item before you try again"
        return "; the half-made item is in the trash" if made else ""

    def _compare(self, items: list[Outcome]) -> None:
        then = {
            str(item.path): item.receipt
            for item in items
            if item.receipt and item.receipt.packages and self._results[str(item.path)].ok
        }
        now = self._inspect(list(then)) if then else {}
        for path, receipt in then.items():
            result = self._results[path]
            if path in now:
                self._results[path] = evolve(result, differences=differences(receipt, now[path]))
            else:
                unknown = "its packages could not be compared with the receipt; see: cleanfw explain"
                self._results[path] = evolve(result, reason=unknown)
