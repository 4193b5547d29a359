"""pnpm's content-addressed store and its cache of registry metadata."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Proof
from cleanfw.kit import every
from cleanfw_adapters.js.places import PNPM_CACHES, PNPM_STORES

_ROOTS = every(PNPM_STORES, PNPM_CACHES)


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="pnpm's store and metadata cache",
        proofs=(Proof.CACHE_FORMAT,),
        variables=_ROOTS.variables,
    )


def cleanfw_roots(host: Host) -> list[Path]:
    return _ROOTS(host)


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.js.pnpm import metadata, store

    yield from store.inspect(root, host)
    yield from metadata.inspect(root, host)
