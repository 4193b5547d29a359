"""What lies outside an item and leads into it: links, launchers, and trees that are compared with it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

from cleanfw._disk.links import SEARCH_PATH, Links
from cleanfw._model.facts import Claim, Contradiction, Keep, Launch
from cleanfw._model.limits import Places
from cleanfw._model.paths import basename, nearest, parent
from cleanfw._model.places import is_installed_software
from cleanfw._model.statements import CORE, Failure, Statement
from cleanfw._model.vocabulary import Category
from cleanfw._scanning import gaps
from cleanfw._scanning.snapshot import Snapshot

TREES = (Category.DEPENDENCIES, Category.ENVIRONMENT)
_DIGEST = re.compile(r"[0-9a-f]{16,}|[0-9a-z]{26,}")


class Need(NamedTuple):
    """Why an item is needed: `by` leads to `target`. It lapses once the file `by` has gone."""

    by: str
    target: str
    detail: str


@frozen
class Dependents:
    """The outcome of one search. The second proof borrows it, so as not to search again for each item."""

    links: Links
    claims: Mapping[str, Category]
    """The trusted adapters' items."""
    needs: Mapping[str, tuple[str, ...]]
    """The cache entries that each dependency tree is compared with."""
    found: Mapping[str, Sequence[str]]
    vetoes: tuple[Statement, ...]
    """What adapters said against removal, perhaps because of a project far from the item."""
    unsearched: str
    """Why links from somewhere in the home may have been missed, if so."""
    is_complete: bool
    """The home was searched, or none of the items called for that."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Dependents":
        context, facts = snapshot.context, snapshot.facts
        needs: dict[str, tuple[str, ...]] = {}
        for claim in facts.of(Claim):
            if claim.needs:
                needs[claim.path] = needs.get(claim.path, ()) + claim.needs
        lost = [
            fact.path for adapter, fact, _ in facts.stated(Failure) if adapter == CORE and fact.path != "/"
        ]
        vetoes = (*facts.stated(Keep), *facts.stated(Contradiction), *facts.stated(Launch))
        return cls(
            snapshot.links,
            {claim.path: claim.category for _, claim, trusted in facts.stated(Claim) if trusted},
            needs,
            snapshot.found,
            tuple(Statement(*veto) for veto in vetoes if veto[0] != CORE),
            gaps.unsearched(context, snapshot.tree, snapshot.covered, lost),
            snapshot.request.search_home or nearest(context.user.home, snapshot.covered) is not None,
        )

    def still_needed(self) -> frozenset[str]:
        """The cache entries that the trees which exist now are compared with."""
        return frozenset().union(*(entries for tree, entries in self.needs.items() if os.path.lexists(tree)))

    def linking_into(self, parts: Sequence[str], *, is_root: bool) -> Iterator[Need]:
        for part in parts:
            for link, target in self.links.into(part, outside=parts):
                # People link a cache's usual place to where it really lives. That link needs only the root.
                if target != part or not is_root:
                    yield Need(link, target, f"{link} points into it")

    def using_project(self, project: str, item: str, places: Places) -> Iterator[Need]:
        """The links by which the project's own code gets run or loaded, which then needs `item`."""
        for link, target in self.links.into(project, outside=[project, item]):
            if link == SEARCH_PATH:
                if nearest(target, self.claims) is None:
                    yield Need(link, target, f"{target} is on $PATH, and runs its project")
            elif parent(link) in self.links.search_path:
                yield Need(link, target, f"{link} runs its project")
            elif self._installs(link, item, places, whole=target == project):
                yield Need(link, target, f"{link} links to its project")

    def _installs(self, link: str, item: str, places: Places, *, whole: bool) -> bool:
        """Whether `link` makes the project, or a part of it, a package or a plugin of something else."""
        holder = self.claims.get(nearest(link, self.claims) or "")
        if holder is Category.TRASH:
            return False
        if holder in TREES or (self.claims.get(item) in TREES and f"/{basename(item)}/" in link):
            return True
        # A link that is named by a digest is only a store's note of a project that uses it.
        return whole and is_installed_software(link, places) and not _DIGEST.fullmatch(basename(link))
