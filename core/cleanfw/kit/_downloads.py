"""Caches that keep a downloaded archive, and perhaps an unpacked copy beside it."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from cleanfw._model.facts import Claim, Disposable, Fact, Unproven
from cleanfw._model.vocabulary import Content, Proof, Recovery
from cleanfw._plugins.host import Host

SCAN_BYTES = 8 << 20
_LEAST_COST = 1 << 16
_SECOND = 1_000_000_000


def worth_hashing(files: Iterable[str], host: Host) -> set[str]:
    """Those of `files` that are about to be removed, and a few megabytes of those that changed last."""
    statuses = [(status, path) for path in files if (status := host.stat(path))]
    chosen, left = {path for _, path in statuses if host.removing(path)}, SCAN_BYTES
    for status, path in sorted(statuses, key=lambda pair: -pair[0].st_ctime_ns):
        if status.st_size <= left:
            chosen.add(path)
            left -= max(status.st_size, _LEAST_COST)
    return chosen


def unpacked_at(copy: str, marker: str, host: Host) -> int:
    """When `copy` was complete, in nanoseconds, by a `marker` that its producer writes last."""
    top, last = host.stat(copy), host.stat(marker)
    if top is None or last is None:
        return 0
    # Restoring a cache from a backup gives every file a new ctime, and each folder gets its own last.
    return top.st_ctime_ns if last.st_ctime_ns - last.st_mtime_ns > _SECOND else last.st_mtime_ns


def archive_and_copy(
    claim: Claim, evidence: str, *, archive: str, doubt: str, edit: Unproven | None
) -> Iterator[Fact]:
    """The facts about an `archive` and its unpacked copy, which are one item if both can go.

    `claim` is on the copy, or on the archive if there is no copy; `archive` is empty if that is gone.
    `doubt` says why it may not be downloaded again, and `edit` what stands in the way of the copy.
    """
    copy = "" if claim.path == archive else claim.path
    if not doubt and not edit:
        # Some packages ship repositories as test data.
        companions = [archive] * bool(copy and archive) + list(claim.companions)
        yield evolve(claim, companions=companions, owns_contents=True)
        yield Disposable(claim.path, evidence, proof=Proof.CACHE_FORMAT)
        return
    claim = evolve(claim, companions=())
    if copy and archive and not edit:
        yield evolve(claim, recovery=Recovery.REBUILD, owns_contents=True)
        yield Disposable(copy, "equal to its archive, which stays", proof=Proof.CACHE_FORMAT)
    elif copy:
        yield evolve(claim, recovery=Recovery.NONE)
        yield edit or Unproven(copy, doubt, content=Content.VERIFIED)
    if archive:
        yield evolve(claim, path=archive, recovery=Recovery.NONE if doubt else claim.recovery)
        yield Unproven(archive, doubt or "its unpacked copy stays, and is compared with it")
