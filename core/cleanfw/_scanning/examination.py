"""The outcome of the pipeline, from which reports, plans and removals are made."""

from collections.abc import Iterable

from attrs import frozen

from cleanfw._disk.tree import Tree
from cleanfw._model.errors import InputError
from cleanfw._model.facts import Gap
from cleanfw._model.findings import Finding
from cleanfw._model.paths import outermost
from cleanfw._model.statements import CORE, Failure
from cleanfw._scanning.dependents import Dependents
from cleanfw._scanning.items import Item, needed_by, size_of
from cleanfw._scanning.selection import Selection
from cleanfw._scanning.snapshot import Snapshot
from cleanfw._scanning.users import Users


@frozen
class Examination:
    items: dict[str, Item]
    """By each path that was asked about, or for a scan by their own."""
    snapshot: Snapshot
    selection: Selection
    dependents: Dependents
    users: Users

    @property
    def tree(self) -> Tree:
        return self.snapshot.tree

    @property
    def scope(self) -> list[str]:
        return outermost(self.snapshot.scope)

    @property
    def halted(self) -> str:
        """Why nothing at all can be removed, if so."""
        failures = sorted(self.snapshot.facts.stated(Failure), key=lambda one: (one[0] != CORE, one[0]))
        return next((fact.detail for _, fact, _ in failures if fact.path == "/"), "")

    def failure_of(self, adapter: str) -> str:
        """Why this adapter's manager gave no answer, if so."""
        gaps = self.snapshot.facts.stated(Gap)
        return next(
            (gap.detail for name, gap, _ in gaps if name == adapter and not self.tree.status(gap.path)), ""
        )

    def item(self, finding: Finding) -> Item:
        item = self.items.get(str(finding.path))
        if item is None:
            raise InputError(f"{finding.path} is not a finding of this report")
        return item

    def reclaimable(self, items: Iterable[Item]) -> int:
        """What removing these together would free."""
        by_path = {item.path: item for item in items}
        tops = set(outermost(by_path))
        apart = [item for item in by_path.values() if item.path in tops or item.is_spared]
        needed = needed_by(self.dependents.needs, by_path)
        files = size_of(self.tree, (item for item in apart if not item.managed), needed).reclaimable
        return files + sum(item.finding.bytes for item in by_path.values() if item.managed)
