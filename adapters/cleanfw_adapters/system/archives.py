"""Downloaded packages that a repository lists with the same size and hash, whichever the manager."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from cleanfw import (
    Category,
    Claim,
    Content,
    Disposable,
    Fact,
    Gap,
    Host,
    IncompleteError,
    Lock,
    Proof,
    Provenance,
    Recovery,
    UnavailableError,
    Unproven,
)
from cleanfw.kit import digest_of, worth_hashing

_LOCAL = ("file:", "copy:")


class Listing(NamedTuple):
    size: str
    digest: str
    url: str
    algorithm: str = "sha256"


def archives_in(folder: str, suffixes: tuple[str, ...], host: Host) -> list[str]:
    entries = host.entries(folder)
    return [one.path for one in entries if one.name.endswith(suffixes) and one.is_file(follow_symlinks=False)]


def archive_claim(path: str, manager: str, locks: tuple[Lock, ...] = ()) -> Claim:
    return Claim(
        path,
        f"an archive in {manager}'s cache",
        category=Category.CACHE,
        identity=unquote(os.path.basename(path)),
        restore=f"{manager} downloads it when needed",
        recovery=Recovery.DOWNLOAD,
        locks=locks,
    )


def evidence(archives: Mapping[str, Sequence[Listing]], host: Host, *, hint: str = "") -> Iterator[Fact]:
    """For each archive, the evidence of its listings or what stands in the way."""
    sampled = worth_hashing(archives, host)
    for path, listings in archives.items():
        try:
            obstacle = _obstacle(path, listings, path in sampled, host)
        except IncompleteError as error:
            obstacle = Unproven(path, str(error))
        if not listings:
            obstacle = Unproven(path, f"no repository lists this version, so it may be the only copy{hint}")
        detail, how = "its repository still lists its hash", Provenance.MANAGER_METADATA
        yield obstacle or Disposable(path, detail, proof=Proof.CACHE_FORMAT, provenance=how)


def unanswered(path: str, error: IncompleteError) -> Gap:
    """A manager that is missing leaves ownership unavailable; one that fails leaves it incomplete."""
    unavailable = isinstance(error, UnavailableError)
    return Gap(path, str(error), provenance=Provenance.MANAGER_QUERY, unavailable=unavailable)


def _obstacle(path: str, listings: Sequence[Listing], by_content: bool, host: Host) -> Unproven | None:
    size = str(status.st_size) if (status := host.stat(path)) else ""
    alike = [one for one in listings if one.size == size]
    if by_content:
        digests = {name: digest_of(path, host, name) for name in {one.algorithm for one in alike}}
        alike = [one for one in alike if one.digest == digests[one.algorithm]]
    if not alike:
        return Unproven(path, "differs from the archive that its repository lists", content=Content.CHANGED)
    if not any(_is_elsewhere(listing, path) for listing in alike):
        return Unproven(path, "its local repository has no other copy of it", content=Content.VERIFIED)
    return None


def _is_elsewhere(listing: Listing, path: str) -> bool:
    """People make a repository of the cache itself, and delete local ones."""
    if not listing.url.startswith(_LOCAL):
        return True
    try:
        copy = os.path.realpath("/" + unquote(listing.url.partition(":")[2]).lstrip("/"))
        return os.path.dirname(copy) != os.path.dirname(path) and str(os.path.getsize(copy)) == listing.size
    except (OSError, ValueError):
        return False
