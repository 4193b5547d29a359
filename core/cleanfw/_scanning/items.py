"""A finding together with what planning and removal need to know about it."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from attrs import frozen

from cleanfw._disk.tree import Size, Tree, size
from cleanfw._model.facts import Claim, Disposable, Managed, PackageSet
from cleanfw._model.findings import Finding
from cleanfw._model.merge import Judgement
from cleanfw._model.paths import as_prefix, outermost
from cleanfw._model.vocabulary import Content, Provenance, Recovery, Verdict

_LAST_SECOND = 253402000000  # in the year 9999
_project_path = lru_cache(maxsize=256)(Path)


@frozen
class Item:
    finding: Finding
    parts: tuple[str, ...]
    """Its path, then its companions."""
    claim: Claim | None = None
    disposable: Disposable | None = None
    is_root: bool = False
    """It is one of an adapter's roots or a namespace root, so only its content can go."""
    holds_root: bool = False
    is_place: bool = False
    """A program expects this folder to exist, so only what is in it can go."""
    is_spared: bool = False
    """It lies in another item, whose evidence and size leave it out."""
    needed_by: tuple[str, ...] = ()
    """The links and launchers that lead into it. It is recommended only if all of them go first."""
    managed: Managed | None = None
    """Set if it has no file, and only its manager's command removes it."""
    packages: PackageSet | None = None

    @property
    def is_recommended(self) -> bool:
        return self.finding.verdict is Verdict.RECOMMENDED

    @property
    def path(self) -> str:
        return self.parts[0]

    def spared(self, needed: Iterable[str]) -> list[str]:
        """What stays inside it: whatever its evidence does not cover, and the `needed` entries."""
        if self.disposable is None:
            return []
        prefix = as_prefix(self.path)
        wanted = (
            (entry for entry in needed if entry.startswith(prefix)) if self.disposable.serves_trees else ()
        )
        return outermost((*self.disposable.stays, *wanted))


def finding_of(path: str, judged: Judgement, size: Size, last_used: float, kept_back: int = 0) -> Finding:
    claim, project = judged.claim, judged.project
    command = judged.disposable.command if judged.disposable else None
    # No command brings an edit back, so none is offered.
    rebuilt = claim if judged.content is not Content.CHANGED else None
    return Finding(
        path=Path(path),
        adapter=judged.adapter,
        category=judged.category,
        verdict=judged.verdict,
        ownership=judged.ownership,
        bytes=size.allocated,
        reclaimable_bytes=size.reclaimable,
        evidence=judged.evidence,
        restore=(rebuilt.restore or (rebuilt.receipt.shell if rebuilt.receipt else "")) if rebuilt else "",
        recovery=rebuilt.recovery if rebuilt else Recovery.NONE,
        last_used=datetime.fromtimestamp(min(last_used, _LAST_SECOND), UTC) if last_used > 0 else None,
        project=_project_path(project.path) if project else None,
        identity=claim.identity if claim else "",
        companions=tuple(map(Path, claim.companions)) if claim else (),
        hazards=command.hazards if command else frozenset(),
        kept=judged.kept,
        content=judged.content,
        name=claim.name if claim else "",
        needs_network=judged.needs_network,
        next_step=_next_step(judged),
        kept_back_bytes=kept_back,
    )


def _next_step(judged: Judgement) -> str:
    if judged.needs_network:
        return "run again with --allow-network"
    causes = {obstacle.provenance for obstacle in judged.obstacles}
    if (
        judged.disposable
        and judged.verdict is Verdict.MANUAL_ONLY
        and causes == {Provenance.PROCESS_OBSERVATION}
    ):
        return "stop what is using it"
    return ""


def needed_by(needs: Mapping[str, tuple[str, ...]], leaving: Iterable[str]) -> set[str]:
    """The cache entries that the trees which are not `leaving` are compared with."""
    return set().union(*(needs[tree] for tree in needs.keys() - set(leaving)))


def size_of(tree: Tree, items: Iterable[Item], needed: set[str]) -> Size:
    """The space in items that do not overlap."""
    parts: list[str] = []
    spared: list[str] = []
    for item in items:
        parts += item.parts
        spared += item.spared(needed)
    return size(tree.rows_of(parts), tree.rows_of(spared))
