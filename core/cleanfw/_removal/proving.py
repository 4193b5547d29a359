"""Proving a plan's items again. The plan only says where to look and what to expect."""

from collections.abc import Iterator, Sequence

from cleanfw._disk.tree import unchanged
from cleanfw._model.paths import as_prefix
from cleanfw._model.progress import Cancel
from cleanfw._model.ruling import CAUTION
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Category, Verdict
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._removal.plan import PlanItem, refusal
from cleanfw._scanning.assess import Assessor, lost_vetoes
from cleanfw._scanning.items import Item
from cleanfw._scanning.subjects import Subjects
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._scanning.survey import Survey

_BATCH = 1000
# Trees are compared by content, so few share a batch. Each proof reads all of a trash, so one serves for all.
_WEIGHTS = {Category.DEPENDENCIES: 125, Category.ENVIRONMENT: 125, Category.TRASH: 0}
_STAGES = {Category.DEPENDENCIES: -1, Category.ENVIRONMENT: -1, Category.CACHE: 1}


def _stage(item: PlanItem) -> int:
    return _STAGES.get(item.category, 0)


def in_order(items: Sequence[PlanItem]) -> list[PlanItem]:
    """Trees before all that they are compared with; neighbours together, since they share a repository."""
    return sorted(items, key=lambda item: (_stage(item), as_prefix(str(item.path))))


def next_batch(items: Sequence[PlanItem]) -> Iterator[PlanItem]:
    weight = 0
    for item in items:
        if weight >= _BATCH or _stage(item) != _stage(items[0]):
            return
        weight += _WEIGHTS.get(item.category, 1)
        yield item


class Proofs:
    """A fresh survey of a batch of items, with the costly checks on."""

    def __init__(
        self,
        batch: Sequence[PlanItem],
        context: Context,
        registry: Registry,
        surroundings: Surroundings | None,
        cancel: Cancel | None,
    ) -> None:
        paths = [str(item.path) for item in batch]
        with Survey(context, registry, removing=frozenset(paths), cancel=cancel) as survey:
            survey.cover(paths)
            claims = Subjects(survey).claims
            survey.cover(
                companion for path in paths if path in claims for companion in claims[path].companions
            )
            survey.screen(paths)
        self.processes = survey.processes
        self.halted = next((fact.detail for _, fact, _ in lost_vetoes(survey)), "")
        self._tree = survey.tree
        self._subjects = Subjects(survey)
        self._assessor = Assessor(survey, surroundings or Surroundings.of(survey))

    def prove(self, planned: PlanItem) -> tuple[Item, str] | str:
        """The item as it is now and its fingerprint, or why it must be skipped."""
        path = str(planned.path)
        if self._tree.status(path) is None:
            return "it is already gone"
        if holder := self._subjects.holder(path):
            return f"it is part of {holder}"
        item = self._assessor.item(path)
        finding = item.finding
        fingerprint = self._tree.fingerprint(item.parts)
        if CAUTION[finding.verdict] > CAUTION[planned.verdict] or finding.verdict is Verdict.BLOCKED:
            return f"now {finding.verdict}: {finding.reason}"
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
