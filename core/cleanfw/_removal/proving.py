"""Proving a plan's items again. The plan only says where to look and what to expect."""

from collections.abc import Container, Iterator, Sequence

from cleanfw._disk.tree import unchanged
from cleanfw._model.limits import CAUTION
from cleanfw._model.paths import as_prefix, nearest
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Category, Content, Verdict
from cleanfw._removal.plan import PlanItem, refusal, was_shown_changed
from cleanfw._scanning import turned_down
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.items import Item

_BATCH = 1000
# Trees are compared by content, so few share a batch. Each proof reads all of a trash, so one serves for all.
_WEIGHTS = {Category.DEPENDENCIES: 125, Category.ENVIRONMENT: 125, Category.TRASH: 0}
_STAGES = {Category.DEPENDENCIES: -1, Category.ENVIRONMENT: -1, Category.TRASH: 1, Category.CACHE: 2}
PROOF_LIFE = 20.0
"""Seconds after which the rest of a batch is proven anew."""
_TRASH_ALLOWANCE = 0.01


def _stage(item: PlanItem) -> int:
    return _STAGES.get(item.category, 0)


def in_order(items: Sequence[PlanItem]) -> list[PlanItem]:
    """Trees before all that they are compared with; neighbours together, since they share a repository."""
    stages: dict[str, int] = {}
    by_path = sorted(items, key=lambda item: as_prefix(str(item.path)))
    for item in by_path:
        # An item that another spares follows it, since its going would change that one.
        holder = nearest(str(item.path), stages)
        stages[str(item.path)] = max(_stage(item), stages[holder]) if holder else _stage(item)
    return sorted(by_path, key=lambda item: stages[str(item.path)])


def life_of(batch: Sequence[PlanItem]) -> float:
    """Proving the rest of a trash every few seconds would take time in the square of its size."""
    return PROOF_LIFE + _TRASH_ALLOWANCE * len(batch) * (batch[0].category is Category.TRASH)


def next_batch(items: Sequence[PlanItem]) -> Iterator[PlanItem]:
    weight = 0
    for item in items:
        if weight >= _BATCH or _stage(item) != _stage(items[0]):
            return
        weight += _WEIGHTS.get(item.category, 1)
        yield item


def prove(planned: PlanItem, proofs: Examination, surprises: Container[str]) -> tuple[Item, str] | str:
    """The item as it is now and its fingerprint, or why it must be skipped."""
    path = str(planned.path)
    item = proofs.items[path]
    if proofs.tree.status(path) is None and not item.managed:
        return proofs.failure_of(planned.adapter) or "it is already gone"
    if holder := proofs.selection.holder(path):
        return f"it is part of {holder}"
    finding = item.finding
    fingerprint = proofs.tree.fingerprint(item.parts)
    if CAUTION[finding.verdict] > CAUTION[planned.verdict] or finding.verdict is Verdict.BLOCKED:
        return f"now {finding.verdict}: {finding.reason}"
    if path in surprises and planned.action == "delete":
        return (
            f"it holds a change that was not shown ({item.finding.reason}); pick it again to delete it anyway"
        )
    if not unchanged(planned.fingerprint, fingerprint):
        return "it changed after the plan was made"
    if replaced(finding.identity) != replaced(planned.identity) or (
        item.claim and finding.adapter != planned.adapter
    ):
        return "it is not the item that was planned"
    is_bulk = finding.verdict is Verdict.RECOMMENDED and planned.action == "delete"
    if not is_bulk and (objection := refusal(item, planned.action)):
        return f"it {objection}"
    return item, fingerprint


def remember_edits(batch: Sequence[PlanItem], proofs: Examination) -> set[str]:
    """Note the edits that only the full comparison finds, for later scans. Returns those that are news."""
    items = (proofs.items[str(planned.path)] for planned in batch if not was_shown_changed(planned))
    edited = {
        item.path: turned_down.TurnedDown(proofs.tree.fingerprint(item.parts), item.finding.reason)
        for item in items
        if item.finding.content is Content.CHANGED and not item.is_recommended
    }
    if not edited:
        return set()
    user = proofs.snapshot.context.user
    known = turned_down.recall(user)
    turned_down.remember(user, edited)
    return {
        path
        for path, now in edited.items()
        if path not in known or not unchanged(known[path].fingerprint, now.fingerprint)
    }
