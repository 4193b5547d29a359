"""pnpm's content-addressed store and its cache of registry metadata."""

from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Host, Proof
from cleanfw_adapters.js.npm.settings import in_environment, in_files, npmrc_files


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="pnpm's store and metadata cache", proofs=(Proof.CACHE_FORMAT,))


def cleanfw_roots(host: Host) -> Iterator[Path]:
    config = host.xdg("config") / "pnpm"
    rc_files = [*npmrc_files(host), config / "rc"]
    for kind in ("store", "cache"):
        yield from in_environment(host, f"npm_config_{kind}_dir", f"pnpm_config_{kind}_dir")
        yield from in_files(host, rc_files, f"{kind}-dir")
        yield from in_files(host, [config / "config.yaml"], f"{kind}Dir", ":")
    if pnpm_home := host.path_variable("PNPM_HOME"):
        yield pnpm_home / "store"
    yield host.xdg("data") / "pnpm/store"
    yield host.xdg("cache") / "pnpm"
    # Hard links do not cross file systems, so pnpm makes a store at the top of each one that it is used on.
    for top in (host.home, *host.mounts):
        status = host.stat(top / ".pnpm-store")
        if status and status.st_uid == host.uid:
            yield top / ".pnpm-store"


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    from cleanfw_adapters.js.pnpm import metadata, store

    yield from store.inspect(root, host)
    yield from metadata.inspect(root, host)
