"""Deno's cache. Programs keep their own data beside it, in `location_data`, which is never offered."""

import os
import re

from cleanfw import Content, Host, Recovery, Unproven
from cleanfw.kit import Cache, Files, Folders, Store, env, every, xdg
from cleanfw_adapters.js.birth import birth_time
from cleanfw_adapters.js.caches import written_after
from cleanfw_adapters.js.formats import SECOND

_TRAILER = b"\n// denoCacheMetadata="
_TAIL = 1 << 16
_WRITING = 5  # seconds
_UNPACKING = 60 * SECOND
_NAME = r"[^/]+/(?:@[^/]+/)?[^/]+"


def _check_module(path: str, host: Host) -> Unproven | None:
    with host.open(path) as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL, 0))
        _, found, record = stream.read().rpartition(_TRAILER)
        modified = os.fstat(stream.fileno()).st_mtime
    if not found or b"\n" in record:
        return Unproven(path, "does not end with Deno's record of it", content=Content.CHANGED)
    downloaded = re.search(rb'"time":(\d{1,12})\}\Z', record)
    if downloaded and modified > int(downloaded[1]) + _WRITING:
        return Unproven(path, "was changed after it was downloaded", content=Content.CHANGED)
    return None


def _check_package(path: str, host: Host) -> Unproven | None:
    """Deno unpacks a package elsewhere and then moves it here, which sets the time of the folder above."""
    moved, born = os.lstat(os.path.dirname(path)).st_ctime_ns, birth_time(path)
    return written_after(path, moved if born is None else min(moved, born + _UNPACKING), host)


ADAPTER = Cache(
    tool="Deno",
    roots=every(env("DENO_DIR"), xdg("cache", "deno")),
    stores=(
        Store(
            "remote", "Deno's downloaded modules", Files(r"https?/[^/]+/[0-9a-f]{64}", check=_check_module)
        ),
        Store(
            "npm",
            "Deno's npm packages",
            (
                Files(rf"{_NAME}/registry\.json", starts=b"{"),
                Folders(rf"{_NAME}/\d+\.\d+\.\d[^/]*", _check_package),
            ),
        ),
        Store(
            "gen",
            "Deno's compiled modules",
            Files(r"(?:file|https?|data|blob)/.+\.js", check=_check_module),
            restore="deno compiles them again",
            recovery=Recovery.REBUILD,
        ),
    ),
    sample={f".cache/deno/remote/https/example.test/{'0' * 64}": b"export {}" + _TRAILER + b"{}"},
)
