"""A finding together with what planning and removal need to know about it."""

from collections.abc import Iterable, Mapping

from attrs import frozen

from cleanfw._disk.tree import Size, Tree, size
from cleanfw._model.facts import Claim, Disposable, PackageSet
from cleanfw._model.findings import Finding
from cleanfw._model.paths import as_prefix, outermost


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
    packages: PackageSet | None = None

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
