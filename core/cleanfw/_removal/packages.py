"""Removing a set of installed packages through its manager."""

from attrs import evolve

from cleanfw._model.errors import IncompleteError, InputError, RefusedError
from cleanfw._model.facts import Gap, Unproven
from cleanfw._model.findings import Finding
from cleanfw._model.vocabulary import Ownership, Verdict
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._removal.history import Recorder
from cleanfw._removal.managers import Permissions, run_command
from cleanfw._removal.outcomes import Outcome, Run, Status
from cleanfw._removal.refusals import Skip
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.items import Item
from cleanfw._scanning.pipeline import examine, roots_of
from cleanfw._scanning.request import Purpose, Request


def removable_packages(context: Context, registry: Registry, adapter: str) -> Item | None:
    """Ask the manager afresh. Raises `RefusedError` unless the answer is authoritative."""
    if adapter not in registry.loaded:
        raise InputError(f"no active adapter is named {adapter!r}; see: cleanfw adapters list")
    try:
        roots = tuple(roots_of(adapter, context, registry))
    except IncompleteError as error:
        raise RefusedError(f"{adapter} could not be asked: {error}") from None
    examination = examine(Request(Purpose.SCAN, roots), context, registry)
    # As for any other item, the adapter may have left its costly checks until removal is near.
    if records := tuple(item.path for item in _sets(examination, adapter)):
        examination = examine(Request(Purpose.PROVE, records), context, registry)
    stated = examination.snapshot.facts.stated
    if not (sets := _sets(examination, adapter)):
        if problems := [gap.detail for name, gap, _ in stated(Gap) if name == adapter]:
            raise RefusedError(f"{adapter} could not be asked: {problems[0]}")
        return None
    item = sets[0]
    finding = item.finding
    for _, fact, _ in stated(Unproven):
        if fact.path == item.path:
            raise RefusedError(f"{adapter}'s packages cannot be removed: {fact.detail}")
    if finding.verdict is Verdict.BLOCKED or finding.ownership is not Ownership.AUTHORITATIVE or finding.kept:
        raise RefusedError(f"{adapter}'s packages cannot be removed: {finding.reason}")
    return item


def _sets(examination: Examination, adapter: str) -> list[Item]:
    return [item for item in examination.items.values() if item.packages and item.finding.adapter == adapter]


def remove_packages(context: Context, registry: Registry, shown: Finding, permissions: Permissions) -> Run:
    item = removable_packages(context, registry, shown.adapter)
    outcome = Outcome(
        path=shown.path,
        status=Status.SKIPPED,
        bytes=shown.bytes,
        adapter=shown.adapter,
        restore=shown.restore,
        evidence=shown.evidence,
        packages=shown.packages,
    )
    try:
        # No manager takes a reviewed list, so the simulation just made is the nearest thing to one.
        if item is None or item.packages is None or item.finding.packages != shown.packages:
            raise Skip("the set of packages changed after it was shown; look at it again")
        permissions.check(item.packages.command)
        problem = run_command(item.packages.command, context)
        status, freed = (Status.FAILED, 0) if problem else (Status.DELETED, item.finding.bytes)
        outcome = evolve(outcome, status=status, reason=problem, freed_bytes=freed)
    except Skip as skip:
        outcome = evolve(outcome, reason=str(skip))
    recorder = Recorder(context.user, context.clock.now())
    recorder.add(outcome)
    return recorder.finish()
