"""pixi's cache: unpacked conda packages, channel indexes, and a cache in uv's format."""

from attrs import evolve

from cleanfw import Host, Lock, Unproven
from cleanfw.kit import Cache, Files, Folders, Store
from cleanfw_adapters.python.conda import packages
from cleanfw_adapters.python.conda.places import PIXI_CACHES
from cleanfw_adapters.python.uv.buckets import CACHE as UV_CACHE


def _package(folder: str, host: Host) -> Unproven | None:
    # The folder is renamed into place when it is complete, which sets its ctime.
    status = host.stat(folder)
    return packages.changes(folder, status.st_ctime_ns if status else 0, host).obstacle(folder)


_INDEXES = (
    Files(r"(?P<entry>[0-9a-f]{8})\.(json|info\.json|shards-cache-v1)"),
    Files(r"shards-v1/[0-9a-f]{64}\.msgpack"),
)

pixi = Cache(
    tool="pixi",
    roots=PIXI_CACHES,
    stores=(
        Store(
            "pkgs",
            "pixi's unpacked packages",
            Folders(packages.NAME, _package),
            own=r"[^/]+\.lock",
            locks=(Lock("pkgs/.cache.lock"),),
            linkable=True,
            owns_contents=True,
        ),
        Store("repodata", "pixi's cached channel indexes", _INDEXES, own=r"[^/]+\.lock"),
        evolve(
            UV_CACHE,
            folder="uv-cache",
            what="pixi's packages from Python indexes",
            locks=(Lock("uv-cache/.lock"),),
            restore="it is downloaded again",
        ),
    ),
    sample={".cache/rattler/cache/repodata/0123abcd.json": "{}"},
)
