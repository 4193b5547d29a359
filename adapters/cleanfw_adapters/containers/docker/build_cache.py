"""BuildKit's cache: records of build steps, each resting on its parents."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cleanfw import Category, Managed, Proof
from cleanfw_adapters.containers._engines import unix_time
from cleanfw_adapters.containers.docker.client import Client, size_of

MAX_RECORDS = 2000
"""As many ids as one command names. The next clean takes the rest."""
_STEPS = ("regular", "source.local", "source.git.checkout")
_MOUNT = "exec.cachemount"


class Record(NamedTuple):
    id: str
    kind: str
    parents: list[str]
    size: int
    created: float
    used: float
    is_free: bool


def build_cache(rows: list[dict[str, Any]], client: Client, cutoff: float | None) -> Iterator[Managed]:
    records = list(map(_record, rows))
    # Removing an image frees records but changes neither number, whereas any build does.
    identity = f"{len(records)} records, last used at {max((one.used for one in records), default=0):.3f}"
    for address, kinds, name, detail, proof in (
        ("build-cache", _STEPS, "build cache", "no build or image uses it", Proof.MANAGER_EFFECT_SET),
        ("cache-mounts", (_MOUNT,), "cache mounts", "holds whatever builds have put there", None),
    ):
        if going := _removable(records, kinds, cutoff):
            # The daemon takes one filter for ids, and reads it as a regular expression.
            ids = f"id=^({'|'.join(one.id for one in going)})$"
            yield Managed(
                client.socket / address,
                detail,
                category=Category.CACHE,
                identity=identity,
                name=f"Docker's {name}",
                bytes=sum(one.size for one in going),
                command=client.removal("builder", "prune", "--force", "--filter", ids),
                proof=proof,
                restore="the next builds fill it again",
                last_used=max(one.used for one in going),
            )


def _record(row: dict[str, Any]) -> Record:
    is_free = row["InUse"] == row["Shared"] == "false" and re.fullmatch("[a-z0-9]+", row["ID"])
    return Record(
        row["ID"],
        row["CacheType"],
        re.findall(r"\w+", row.get("Parent", "")),
        size_of(row["Size"]),
        unix_time(row["CreatedAt"]),
        unix_time(row["LastUsedAt"] or row["CreatedAt"]),
        bool(is_free),
    )


def _removable(records: list[Record], kinds: tuple[str, ...], cutoff: float | None) -> list[Record]:
    """The free records on which no staying one rests, the newest first, since those rest on the older."""
    going = {
        one.id: one
        for one in records
        if one.is_free and one.kind in kinds and (cutoff is None or one.used <= cutoff)
    }
    needed = [parent for one in records if one.id not in going for parent in one.parents]
    while needed:
        if record := going.pop(needed.pop(), None):
            needed += record.parents
    return sorted(going.values(), key=lambda one: (-one.created, one.id))[:MAX_RECORDS]
