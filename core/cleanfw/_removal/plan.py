"""Plans: requests to remove items, which `apply` proves again."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from attrs import evolve, frozen

from cleanfw._disk.tree import Tree
from cleanfw._model.errors import InputError, RefusedError
from cleanfw._model.facts import StrPath
from cleanfw._model.findings import path_json
from cleanfw._model.paths import nearest, parent
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Category, Content, Ownership, Verdict
from cleanfw._removal.outcomes import SCHEMA
from cleanfw._removal.refusals import INSTEAD
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.items import Item

Action = Literal["delete", "trash"]


@frozen(kw_only=True)
class PlanItem:
    """One item as it was when the plan was made."""

    path: Path
    adapter: str
    category: Category
    identity: str
    fingerprint: str
    bytes: int = 0
    reason: str = ""
    restore: str = ""
    verdict: Verdict = Verdict.RECOMMENDED
    action: Action = "delete"
    name: str = ""
    """What to call it where its path says little. It is only shown."""
    _shown_changed: bool = False


def was_shown_changed(item: PlanItem) -> bool:
    """Whether whoever picked it was told that it holds an edit."""
    return item._shown_changed


@frozen(kw_only=True)
class Plan:
    items: tuple[PlanItem, ...]
    searched: tuple[Path, ...] = ()
    """The scope of the scan, which is searched again for links into the items."""
    reclaimable_bytes: int = 0
    """What deleting frees, over the whole selection. Moving to the trash frees nothing."""
    cutoff: int | None = None
    """Under an age filter, the Unix time after which a cache's entries are too young to go."""
    halted: str = ""
    """Why the scan could recommend nothing at all. Applying the plan says so in `Run.halted`."""

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "reclaimable_bytes": self.reclaimable_bytes,
            **({} if self.cutoff is None else {"cutoff": self.cutoff}),
            "searched": [path_json(str(path)) for path in self.searched],
            "items": [
                {
                    **path_json(str(item.path)),
                    **({"name": replaced(item.name)} if item.name else {}),
                    "adapter": item.adapter,
                    "category": str(item.category),
                    "bytes": item.bytes,
                    "reason": replaced(item.reason),
                    "restore": replaced(item.restore),
                    "identity": replaced(item.identity),
                    "fingerprint": item.fingerprint,
                    "verdict": str(item.verdict),
                    "action": item.action,
                }
                for item in self.items
            ],
        }

    def save(self, path: StrPath) -> None:
        """Write the plan as TOML. Only a plan to delete recommended items can be stored."""
        from cleanfw._removal import plan_file

        plan_file.write(os.fspath(path), as_toml(self))

    @classmethod
    def load(cls, path: StrPath, *, home: StrPath | None = None) -> "Plan":
        """Read a stored plan. `home` is what `~` means in it."""
        from cleanfw._removal import plan_file

        fields = plan_file.read(os.fspath(path), os.fspath(Path.home() if home is None else home))
        return _storable(cls(items=tuple(PlanItem(**item) for item in fields.pop("items")), **fields))


def as_toml(plan: Plan) -> str:
    from cleanfw._removal import plan_file  # its libraries are slow to load, and `clean` needs none

    return plan_file.dumps(_storable(plan).to_json())


def make_plan(
    examination: Examination, bulk: Iterable[Item], picked: Iterable[Item], *, permanent: bool
) -> Plan:
    """`bulk` must all be recommended, and are deleted. `picked` were chosen singly."""
    tree = examination.tree
    by_path: dict[str, Item] = {}
    chosen: dict[str, PlanItem] = {}
    for item in bulk:
        if item.finding.verdict is not Verdict.RECOMMENDED:
            raise RefusedError(f"{item.path} is {item.finding.verdict}, so it cannot be selected in bulk")
        chosen[item.path], by_path[item.path] = _planned(item, tree), item
    for item in picked:
        action: Action = "delete" if permanent else "trash"
        if objection := refusal(item, action):
            raise RefusedError(f"{item.path} {objection}")
        chosen.setdefault(item.path, evolve(_planned(item, tree), action=action))
        by_path[item.path] = item
    # What lies inside another chosen item goes with that one.
    items = tuple(
        item for path, item in chosen.items() if by_path[path].is_spared or not nearest(parent(path), chosen)
    )
    deleted = (by_path[str(item.path)] for item in items if item.action == "delete")
    searched, cutoff = tuple(map(Path, examination.scope)), examination.snapshot.context.cutoff
    return Plan(
        items=items,
        searched=searched,
        reclaimable_bytes=examination.reclaimable(deleted),
        cutoff=None if cutoff is None else int(cutoff),
        halted=examination.halted,
    )


def _planned(item: Item, tree: Tree) -> PlanItem:
    finding = item.finding
    return PlanItem(
        path=finding.path,
        adapter=finding.adapter,
        category=finding.category,
        identity=finding.identity,
        fingerprint=tree.fingerprint(item.parts),
        bytes=finding.reclaimable_bytes,
        reason=finding.reason,
        restore=finding.restore,
        verdict=finding.verdict,
        name=finding.name,
        shown_changed=finding.content is Content.CHANGED,
    )


def refusal(item: Item, action: Action) -> str:
    """Why an item that was picked singly may not go this way, if so."""
    finding = item.finding
    if finding.verdict is Verdict.BLOCKED:
        return f"is blocked ({finding.reason})"
    if finding.kept:
        return f"{finding.reason}; remove that first"
    if item.packages:
        return f"stands for installed packages; use: cleanfw remove --packages {finding.adapter}"
    if item.is_root or (item.holds_root and not (item.claim and item.claim.owns_contents)):
        return "is or holds a producer's root; use cleanfw clean, or name what is inside it"
    if item.is_place:
        return "is a folder that a program keeps its logs or trash in; name what is inside it"
    if action == "trash":
        if item.managed:
            return f"is removed by its manager, so it cannot go to the trash; {INSTEAD}"
        if finding.category is Category.TRASH:
            return f"is already in the trash; {INSTEAD}"
        if item.disposable and (item.disposable.command or item.disposable.stays or item.disposable.forget):
            return f"cannot go to the trash in one piece; {INSTEAD}"
    elif finding.ownership in (Ownership.INCOMPLETE, Ownership.UNAVAILABLE, Ownership.CONFLICTING):
        return (
            f"cannot be deleted for good, because its ownership is {finding.ownership}; move it to the trash"
        )
    if (
        not item.managed
        and item.disposable
        and item.disposable.command
        and finding.verdict is not Verdict.RECOMMENDED
    ):
        return f"is removed by its manager, and only when recommended: {finding.reason}"
    return ""


def _storable(plan: Plan) -> Plan:
    if any(item.verdict is not Verdict.RECOMMENDED or item.action != "delete" for item in plan.items):
        raise InputError(
            "a stored plan can only delete recommended items; to keep one, delete its [[items]] block, "
            "and to pick others, use: cleanfw remove"
        )
    return plan
