"""The packages in an environment, as their installer recorded them."""

import os
import re
from typing import Any, NamedTuple

from cleanfw import Host, IncompleteError

_MAX_ORIGIN = 1 << 20
_SITE_PARENT = re.compile(r"(python|pypy|graalpy)\d[\d.]*t?")


class Package(NamedTuple):
    name: str
    version: str
    info: str
    """Its `.dist-info` folder."""
    record: os.stat_result
    """RECORD is written last, so its times are those of the install."""
    installer: str
    origin: dict[str, Any] | None
    """Its `direct_url.json`, if it did not come from an index."""
    from_local_file: bool


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def library_folders(environment: str, host: Host) -> list[str]:
    """The `lib/pythonX.Y` folders that have a `site-packages`. No link is followed."""
    return [
        entry.path
        for lib in (f"{environment}/lib", f"{environment}/lib64")
        if host.is_dir(lib)
        for entry in host.entries(lib)
        if _SITE_PARENT.fullmatch(entry.name)
        and entry.is_dir(follow_symlinks=False)
        and host.is_dir(f"{entry.path}/site-packages")
    ]


def installed_packages(libraries: list[str], host: Host) -> list[Package]:
    return [
        _package(entry, host)
        for library in libraries
        for entry in host.entries(f"{library}/site-packages")
        if entry.name.endswith(".dist-info") and entry.is_dir(follow_symlinks=False)
    ]


def _package(info: os.DirEntry[str], host: Host) -> Package:
    record = host.stat(f"{info.path}/RECORD")
    if record is None:
        raise IncompleteError(f"{info.name} has no RECORD to compare its files with")
    name, _, version = info.name.removesuffix(".dist-info").rpartition("-")
    installer = host.head(f"{info.path}/INSTALLER", 64).decode(errors="replace").lower().split()
    origin = f"{info.path}/direct_url.json"
    return Package(
        canonical(name),
        version,
        info.path,
        record,
        installer[0] if installer else "",
        host.read_json(origin, _MAX_ORIGIN) if host.stat(origin) else None,
        # uv notes a local file's timestamp there, even when `--find-links` leaves no other trace.
        from_local_file=host.is_file(f"{info.path}/uv_cache.json"),
    )
