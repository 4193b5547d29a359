"""Layouts: a cache that is declared. What does not fit is spared and reported."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from cleanfw._disk.folders import Folder
from cleanfw._model.adapter import API_VERSION, Adapter
from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import Candidate, Claim, Disposable, Fact, Lock, Namespace, StrPath, Unproven
from cleanfw._model.vocabulary import Category, Confidence, Proof, Provenance, Recovery
from cleanfw._plugins.host import Host
from cleanfw.kit._places import Place

Check = Callable[[str, Host], Unproven | None]
SCAN_HEADS = 200
"""A scan reads the start of this many files in a store. Before removal, all are read."""


@frozen
class Files:
    """Regular files whose names, relative to the store, match `pattern`. Each is an entry.

    Files with the same text in a group named `entry` go or stay together.
    """

    pattern: str
    starts: bytes | tuple[bytes, ...] = field(default=b"", kw_only=True)
    """What the content begins with."""
    check: Check | None = field(default=None, kw_only=True)
    """Says what stands in the way of the entry at a path, if anything."""


@frozen
class Folders:
    """Folders whose names, relative to the store, match `pattern`. Each is an entry, if it passes `check`."""

    pattern: str
    check: Check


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

    def inspect(self, root: StrPath, host: Host) -> Iterator[Fact]:
        """The facts about this store in `root`; none if it holds no entry."""
        top = os.path.normpath(os.path.join(root, self.folder))
        claim = Claim(
            top,
            self.what,
            category=Category.CACHE,
            identity=os.path.basename(top),
            restore=self.restore,
            recovery=self.recovery,
            locks=tuple(evolve(lock, path=os.path.join(root, lock.path)) for lock in self.locks),
        )
        try:
            if os.path.realpath(top) != top:
                return
            sorting = _Sorting(self, claim, host)
        except IncompleteError as error:
            yield from (claim, Unproven(top, str(error)))
            return
        if sorting.entries or sorting.obstacles:
            yield from sorting.facts()


class _Sorting:
    """Sorts what a store holds into entries, the producer's own files, and what is foreign."""

    def __init__(self, store: Store, claim: Claim, host: Host) -> None:
        self._store, self._claim, self._host = store, claim, host
        self.entries: dict[str, list[str]] = defaultdict(list)
        self.obstacles: list[Unproven] = []
        self._own: list[str] = []
        self._foreign: list[str] = []
        self._young: set[str] = set()
        self._heads = float("inf") if host.removing(claim.path) else SCAN_HEADS
        self._files = [(re.compile(one.pattern), one) for one in store.entries if isinstance(one, Files)]
        folders = [(re.compile(one.pattern), one) for one in store.entries if isinstance(one, Folders)]
        inside: dict[str, str] = {}
        for path, folder in host.folders(claim.path).items():
            name = path[len(claim.path) + 1 :]
            entry = inside.get(path.rpartition("/")[0])
            if entry is None and (rule := next((one for fits, one in folders if fits.fullmatch(name)), None)):
                entry = path
                self._take(entry, path, rule.check)
            if entry is None:
                self._sort_files(path, folder)
            else:
                inside[path] = entry
                if self._is_young(folder.mtime) or self._has_young_file(path, folder):
                    self._young.add(entry)

    def _sort_files(self, top: str, folder: Folder) -> None:
        start, locks = len(self._claim.path) + 1, {lock.path for lock in self._claim.locks}
        for name in folder.files:
            path = f"{top}/{name}"
            for pattern, rule in self._files if name not in folder.irregular else ():
                if (match := pattern.fullmatch(path[start:])) and self._starts_right(path, rule):
                    entry = match["entry"] if "entry" in pattern.groupindex else path
                    self._take(entry, path, rule.check)
                    if self._has_young_file(top, folder._replace(files=[name])):
                        self._young.add(entry)
                    break
            else:
                is_own = path in locks or re.fullmatch(self._store.own, path[start:])
                (self._own if is_own else self._foreign).append(path)

    def _starts_right(self, path: str, rule: Files) -> bool:
        if not rule.starts or self._heads <= 0:
            return True
        self._heads -= 1
        return self._host.head(path, 256).startswith(rule.starts)

    def _take(self, entry: str, path: str, check: Check | None) -> None:
        try:
            obstacle = check(path, self._host) if check else None
        except IncompleteError as error:
            obstacle = Unproven(path, str(error))
        if obstacle:
            self.obstacles.append(evolve(obstacle, path=path))
            self._young.add(entry)  # whatever goes together with it stays too
        else:
            self.entries[entry].append(path)

    def _is_young(self, nanoseconds: int) -> bool:
        return self._host.cutoff is not None and nanoseconds / 1e9 > self._host.cutoff

    def _has_young_file(self, top: str, folder: Folder) -> bool:
        statuses = (self._host.stat(f"{top}/{name}") for name in folder.files)
        return self._is_young(folder.written) and any(
            one and self._is_young(one.st_mtime_ns) for one in statuses
        )

    def facts(self) -> Iterator[Fact]:
        claim = self._claim
        for obstacle in self.obstacles:
            name = obstacle.path[len(claim.path) + 1 :]
            yield from (evolve(claim, path=obstacle.path, identity=name, restore=""), obstacle)
        yield from (foreign(path, claim.detail) for path in self._foreign)
        old = self.entries.keys() - self._young
        if not (old or (self.entries and self._host.cutoff is not None)):
            return
        young = [path for entry in self._young if old for path in self.entries.get(entry, ())]
        yield claim
        yield Disposable(
            claim.path,
            claim.detail,
            proof=Proof.CACHE_FORMAT,
            spare=[*self._foreign, *(obstacle.path for obstacle in self.obstacles)],
            leave=[*self._own, *young],
            serves_trees=self._store.serves_trees,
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
    sample: Mapping[str, str | bytes] = field(factory=dict, hash=False)
    """Typical files by their paths below the home, for the conformance checks."""

    def cleanfw_adapter(self) -> Adapter:
        return Adapter(
            api_version=API_VERSION,
            summary=self.summary or f"{self.tool}'s cache",
            proofs=(Proof.CACHE_FORMAT,),
            variables=self.roots.variables,
        )

    def cleanfw_roots(self, host: Host) -> list[Path]:
        return self.roots(host)

    def cleanfw_inspect(self, root: Path, host: Host) -> Iterator[Fact]:
        facts = [fact for store in self.stores for fact in store.inspect(root, host)]
        if facts:  # a setting alone does not make a folder the producer's
            yield Namespace(root, f"{self.tool}'s cache")
        yield from facts

    def cleanfw_sample(self, home: Any) -> None:
        for name, content in self.sample.items():
            home.write(name, content)
