"""Removing a set of installed packages through its manager."""

from attrs import evolve

from cleanfw._model.errors import InputError, RefusedError
from cleanfw._model.facts import Gap, PackageSet, Unproven
from cleanfw._model.findings import Finding
from cleanfw._model.vocabulary import Ownership, Verdict
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._removal.apply import Permissions, run_command
from cleanfw._removal.history import Recorder
from cleanfw._removal.outcomes import Outcome, Run, Status
from cleanfw._removal.refusals import Skip
from cleanfw._scanning.assess import Assessor
from cleanfw._scanning.items import Item
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import Survey


def removable_packages(context: Context, registry: Registry, adapter: str) -> Item | None:
    """Ask the manager afresh. Raises `RefusedError` unless the answer is authoritative."""
    if adapter not in registry.loaded:
        raise InputError(f"no active adapter is named {adapter!r}; see: cleanfw adapters list")
    with Survey(context, registry) as survey:
        survey.cover([])
        survey.cover(survey.roots.get(adapter, []))
    # As for any other item, the adapter may have left its costly checks until removal is near.
    if records := frozenset(fact.path for _, fact, _ in survey.statements if isinstance(fact, PackageSet)):
        with Survey(context, registry, removing=records) as survey:
            survey.cover(records)
    stated = [(fact, trusted) for name, fact, trusted in survey.statements if name == adapter]
    sets = [(fact, trusted) for fact, trusted in stated if isinstance(fact, PackageSet)]
    if not sets:
        if problems := [fact.detail for fact, _ in stated if isinstance(fact, Gap)]:
            raise RefusedError(f"{adapter} could not be asked: {problems[0]}")
        return None
    item = Assessor(survey, Surroundings.of(survey)).package_item(adapter, *sets[0])
    finding = item.finding
    for fact, _ in stated:
        if isinstance(fact, Unproven) and fact.path == item.path:
            raise RefusedError(f"{adapter}'s packages cannot be removed: {fact.detail}")
    if finding.verdict is Verdict.BLOCKED or finding.ownership is not Ownership.AUTHORITATIVE or finding.kept:
        raise RefusedError(f"{adapter}'s packages cannot be removed: {finding.reason}")
    return item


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
