"""Caches whose entries are several files in different folders, which go or stay together."""

import os
from collections.abc import Iterable, Iterator, Sequence

from attrs import Factory, define, evolve

from cleanfw import Category, Claim, Content, Disposable, Fact, Host, IndexRows, Proof, Recovery, Unproven
from cleanfw.kit import foreign

ONLY_COPY = "came from a local file or Git, and may be the only copy"


def cache_claim(path: str, detail: str, manager: str) -> Claim:
    return Claim(
        path,
        detail,
        category=Category.CACHE,
        identity=os.path.basename(path),
        restore=f"{manager} downloads what it needs again",
        recovery=Recovery.DOWNLOAD,
    )


def is_young(paths: Iterable[str], host: Host) -> bool:
    """Whether an age filter keeps an entry with these paths."""
    cutoff = host.cutoff
    return cutoff is not None and any(one and one.st_mtime > cutoff for one in map(host.stat, paths))


def written_after(entry: str, unpacked: int, host: Host) -> Unproven | None:
    """For an unpacked package that has no hashes. Hard links move its files' ctimes, but not its folders'."""
    for path, folder in host.folders(entry).items():
        is_late = folder.mtime > unpacked or (host.removing(entry) and os.lstat(path).st_ctime_ns > unpacked)
        statuses = (host.stat(f"{path}/{name}") for name in folder.files if folder.written > unpacked)
        if is_late or any(one is None or one.st_mtime_ns > unpacked for one in statuses):
            return Unproven(entry, "was changed after it was unpacked", content=Content.CHANGED)
    return None


@define
class Sorting:
    """What one cache holds, by path."""

    claim: Claim
    host: Host
    entries: list[Sequence[str]] = Factory(list)
    own: set[str] = Factory(set)
    """The producer's, but staying."""
    foreign: list[str] = Factory(list)
    obstacles: list[Unproven] = Factory(list)
    claimed: list[str] = Factory(list)
    """Items of their own, about which the adapter states the facts itself."""

    def facts(
        self,
        evidence: str,
        *,
        content: Content = Content.VERIFIED,
        serves_trees: bool = False,
        forget: IndexRows | None = None,
    ) -> Iterator[Fact]:
        claim = self.claim
        for obstacle in self.obstacles:
            name = obstacle.path[len(claim.path) + 1 :]
            yield evolve(
                claim, path=obstacle.path, identity=name, restore="", recovery=Recovery.NONE, locks=()
            )
            yield obstacle
        yield from (foreign(path, claim.detail.removeprefix("is ")) for path in self.foreign)
        spare = {*self.foreign, *self.claimed, *(obstacle.path for obstacle in self.obstacles)}
        young = [entry for entry in self.entries if is_young(entry, self.host)]
        if len(young) == len(self.entries) and not self.host.removing(claim.path):
            young = []  # the age filter passes over all of it
        if self.entries:
            yield claim
            yield Disposable(
                claim.path,
                evidence,
                proof=Proof.CACHE_FORMAT,
                content=content,
                spare=sorted(spare),
                leave=sorted(self.own.union(*young) - spare),
                serves_trees=serves_trees,
                forget=forget,
            )
