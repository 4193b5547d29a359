"""Caches whose files are named by hash, and the facts about a cache that is only partly disposable."""

import re
from collections.abc import Collection, Iterator

from cleanfw import Category, Claim, Disposable, Fact, Host, IncompleteError, Lock, Proof, Recovery, Unproven
from cleanfw_adapters.js.npm.formats import file_digest

_SHARDS = frozenset(f"{number:02x}" for number in range(256))


def sift(host: Host, top: str, depth: int, name: str) -> tuple[list[str], list[str]]:
    """The files below `depth` levels of two-digit folders whose names match `name`, and all else."""
    fits = re.compile(name).fullmatch
    folders = [top]
    files: list[str] = []
    foreign: list[str] = []
    for _ in range(depth):
        entries = [entry for folder in folders for entry in host.entries(folder)]
        folders = []
        for entry in entries:
            is_shard = entry.name in _SHARDS and entry.is_dir(follow_symlinks=False)
            (folders if is_shard else foreign).append(entry.path)
    for folder in folders:
        for entry in host.entries(folder):
            (files if fits(entry.name) and entry.is_file(follow_symlinks=False) else foreign).append(
                entry.path
            )
    return files, foreign


def has_digest(host: Host, path: str, algorithm: str, expected: str) -> bool:
    try:
        return file_digest(host, path, algorithm) == expected
    except IncompleteError:
        return False


def cache_claim(path: str, detail: str, manager: str, locks: tuple[Lock, ...] = ()) -> Claim:
    return Claim(
        path,
        detail,
        category=Category.CACHE,
        identity=path.rpartition("/")[2],
        restore=f"{manager} downloads what it needs again",
        recovery=Recovery.DOWNLOAD,
        locks=locks,
    )


def offer(
    claim: Claim, evidence: str, spare: Collection[str], *, serves_trees: bool = False
) -> Iterator[Fact]:
    yield claim
    yield Disposable(
        claim.path, evidence, proof=Proof.CACHE_FORMAT, spare=sorted(spare), serves_trees=serves_trees
    )


def withhold(claim: Claim, reason: str = "holds only packages from local files or Git") -> Iterator[Fact]:
    yield claim
    yield Unproven(claim.path, reason)
