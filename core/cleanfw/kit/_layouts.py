"""Layouts: a cache that is declared. What does not fit is spared and reported."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from cleanfw._model.adapter import API_VERSION, Adapter
from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import Candidate, Claim, Disposable, Fact, Gap, Lock, Namespace, StrPath, Unproven
from cleanfw._model.paths import nearest
from cleanfw._model.vocabulary import Category, Confidence, Proof, Provenance, Recovery
from cleanfw._plugins.host import Host
from cleanfw.kit._entries import Files, Folders, Sorting
from cleanfw.kit._places import Place


def _rules(given: Files | Folders | tuple[Files | Folders, ...]) -> tuple[Files | Folders, ...]:
    return given if isinstance(given, tuple) else (given,)


@frozen
class Store:
    """One item in a cache: a folder of entries that the producer can lose one by one."""

    folder: str
    """Relative to the root; empty for the root itself."""
    what: str
    entries: tuple[Files | Folders, ...] = field(converter=_rules)
    own: str = field(default="(?!)", kw_only=True)
    """Matches the producer's other files here, such as its settings and markers. They stay."""
    locks: tuple[Lock, ...] = field(default=(), kw_only=True)
    """With paths relative to the root."""
    restore: str = field(default="it is downloaded again", kw_only=True)
    recovery: Recovery = field(default=Recovery.DOWNLOAD, kw_only=True)
    serves_trees: bool = field(default=False, kw_only=True)
    linkable: bool = field(default=False, kw_only=True)
    """Environments can link to its entries, which then stay. It needs `Adapter.searches_home`."""
    owns_contents: bool = field(default=False, kw_only=True)
    """Its entries may hold repositories and environments."""

    def inspect(self, root: StrPath, host: Host, *, in_use: Iterable[str] = ()) -> Iterator[Fact]:
        """The facts about this store in `root`; none if it holds no entry. The entries `in_use` stay."""
        top = os.path.normpath(os.path.join(root, self.folder))
        claim = Claim(
            top,
            self.what,
            category=Category.CACHE,
            identity=os.path.basename(top),
            restore=self.restore,
            recovery=self.recovery,
            locks=tuple(evolve(lock, path=os.path.join(root, lock.path)) for lock in self.locks),
            owns_contents=self.owns_contents,
        )
        if os.path.realpath(top) != top:
            return
        try:
            sorting = Sorting(top, self.entries, host)
            links = host.links_into(top) if self.linkable and sorting.entries else []
        except IncompleteError as error:
            yield from (claim, Gap(top, str(error)))
            return
        if not sorting.entries:
            return
        obstacles = dict(sorting.obstacles)
        for link, target in sorted(links):
            if entry := nearest(target, sorting.entries):
                obstacles.setdefault(entry, Unproven(entry, f"{link} points into it"))
        for path, obstacle in obstacles.items():
            yield from (evolve(claim, path=path, identity=path[len(top) + 1 :], restore=""), obstacle)

        locks = {lock.path for lock in claim.locks}
        own = {
            path for path in sorting.others if path in locks or re.fullmatch(self.own, path[len(top) + 1 :])
        }
        strays = sorting.grouped(set(sorting.others) - own)
        yield from (foreign(path, self.what) for path in strays)

        held = sorting.together_with([*obstacles, *in_use])
        if len(held) == len(sorting.entries):
            # They are claimed all the same, or other adapters would list what lies in them.
            for path in filter(host.is_dir, held - obstacles.keys()) if obstacles or strays else [top]:
                yield evolve(claim, path=path, identity=os.path.basename(path))
                yield Unproven(path, "is in use, or belongs with an entry that stays")
            return
        staying = held | sorting.together_with(sorting.young)
        if len(staying) == len(sorting.entries):
            staying = held  # it is all too young, and is listed as it would be without the filter
        yield claim
        yield Disposable(
            top,
            self.what,
            proof=Proof.CACHE_FORMAT,
            spare=[*strays, *sorted(obstacles)],
            leave=sorted(own | (staying - obstacles.keys())),
            serves_trees=self.serves_trees,
        )


def foreign(path: StrPath, where: str) -> Candidate:
    """The finding for something that lies in a producer's place, `where`, and is not the producer's."""
    detail = f"does not belong in {where}"
    return Candidate(path, detail, provenance=Provenance.DOCUMENTED_FORMAT, confidence=Confidence.OBSERVED)


@frozen(kw_only=True)
class Cache:
    """A whole adapter for a plain cache. Name the object itself in the entry point."""

    tool: str
    roots: Place
    stores: tuple[Store, ...]
    summary: str = ""
    excludes: tuple[str, ...] = ()
    """Folders in the root that are another adapter's business."""
    sample: Mapping[str, str | bytes] = field(factory=dict, hash=False)
    """Typical files by their paths below the home, for the conformance checks."""

    def cleanfw_adapter(self) -> Adapter:
        return Adapter(
            api_version=API_VERSION,
            summary=self.summary or f"{self.tool}'s cache",
            proofs=(Proof.CACHE_FORMAT,),
            variables=self.roots.variables,
            searches_home=any(store.linkable for store in self.stores),
        )

    def cleanfw_roots(self, host: Host) -> list[Path]:
        return self.roots(host)

    def cleanfw_inspect(self, root: Path, host: Host) -> Iterator[Fact]:
        facts = [fact for store in self.stores for fact in store.inspect(root, host)]
        has_lock = any(host.is_file(root / lock.path) for store in self.stores for lock in store.locks)
        if facts or has_lock:  # a setting alone does not make a folder the producer's
            yield Namespace(root, f"{self.tool}'s cache", excludes=[root / name for name in self.excludes])
        yield from facts

    def cleanfw_sample(self, home: Any) -> None:
        for name, content in self.sample.items():
            home.write(name, content)
