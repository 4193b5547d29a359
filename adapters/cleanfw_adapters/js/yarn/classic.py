"""Yarn 1's cache: one unpacked package a folder, each with its tarball and a record of where it came from."""

import os
from typing import Any

from cleanfw import Host, IncompleteError, Unproven
from cleanfw.kit import Folders, Manifest, Original, Store, compare, written
from cleanfw_adapters.js import tarballs
from cleanfw_adapters.js.caches import ONLY_COPY
from cleanfw_adapters.js.formats import Contents, is_download, sha1_integrity, table, text

RECORD, TARBALL = ".yarn-metadata.json", ".yarn-tarball.tgz"
_MAX_RECORD = 16 << 20


def original(package: str, integrity: str, host: Host) -> Contents:
    """What the tarball in a cached package holds. Without an `integrity`, the cache's record gives one."""
    if not integrity:
        remote = _remote(package, host)
        integrity = text(remote.get("cacheIntegrity")) or sha1_integrity(remote.get("hash"))
    return tarballs.unpack(f"{package}/{TARBALL}", integrity, host)


def _remote(package: str, host: Host) -> dict[str, Any]:
    return table(host.read_json(f"{package}/{RECORD}", _MAX_RECORD).get("remote"))


def _check(entry: str, host: Host) -> Unproven | None:
    folders = host.folders(entry)
    package = next((path for path, folder in folders.items() if RECORD in folder.files), None)
    if package is None:
        if any(folder.files for folder in folders.values()):
            raise IncompleteError("has no record of where it came from")
        return None
    remote = _remote(package, host)
    if remote.get("type") != "tarball" or not is_download(text(remote.get("reference"))):
        return Unproven(entry, ONLY_COPY)

    def manifest() -> Manifest:
        files = original(package, "", host).files | dict.fromkeys((RECORD, TARBALL), Original(""))
        if launchers := folders.get(f"{package}/.bin"):
            for name in launchers.irregular:
                files[f".bin/{name}"] = Original("", link=os.readlink(f"{package}/.bin/{name}"))
        return {f"{package[len(entry) + 1 :]}/{name}": one for name, one in files.items()}

    # Yarn writes its record last.
    installed = written(os.lstat(f"{package}/{RECORD}"))
    return compare(entry, manifest, host, installed=installed).obstacle(entry)


# A Plug'n'Play project anywhere in the home may run from it too, so the whole home is searched.
CACHE = Store(
    "v6",
    "Yarn 1's cache",
    Folders(r"npm-[^/]+", _check),
    own=r"\.tmp/.*",
    restore="yarn downloads what it needs again",
    serves_trees=True,
)
