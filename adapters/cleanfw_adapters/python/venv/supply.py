"""Whether each package can be had again."""

import os
from collections import defaultdict
from collections.abc import Iterable

from cleanfw import Host
from cleanfw.kit import digest_of, naming
from cleanfw_adapters.python.venv.declarations import NO_INDEX
from cleanfw_adapters.python.venv.demand import Demand
from cleanfw_adapters.python.venv.packages import Package

_SCAN_BYTES = 64 << 20
_COMPILED = "was compiled here", "were compiled here"
_GONE = ("came from a local source that is gone",) * 2
_REPLACED = ("came from a local archive that has changed",) * 2
_UNRECORDED = "came from a local file that nothing records", "came from local files that nothing records"


def last_copies(packages: list[Package], demand: Demand, host: Host, *, thorough: bool) -> list[str]:
    """A sentence for each reason why some of the packages would not come back as they are."""
    names: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for package in packages:
        if reason := _reason(package, demand, host, thorough):
            names[reason].append(package.name)
    return [naming(some, f"package {one}", f"packages {several}") for (one, several), some in names.items()]


def lacks_its_index(package: Package, demand: Demand) -> bool:
    """Whether it has a local version label, which PyPI never has, and no index on record that offers it."""
    if package.source is not None or not package.label:
        return False
    options = demand.options(package)
    if package.name in demand.locked or not options:
        return not options
    pins = [str(one.specifier) for one in demand.declared[package.name].requirements]
    return f"=={package.version}" not in pins and not any(package.label in place for _, place in options)


def _reason(package: Package, demand: Demand, host: Host, thorough: bool) -> tuple[str, ...]:
    source, locked = package.source, demand.locked.get(package.name)
    options, archives = demand.options(package), locked.archives if locked else ()
    if package.local_tag and not (locked and f"-{package.local_tag}.whl" in locked.downloads):
        return _COMPILED
    if source is None:
        folders = [place for _, place in options if place.startswith("/")]
        is_local = package.is_from_local_file or (folders and NO_INDEX in options)
        names = (entry.name for folder in folders for entry in host.entries(folder))
        if is_local and not any(map(package.is_released_as, names)):
            return _GONE if folders else _UNRECORDED
        return _GONE if not all(map(os.path.isdir, folders)) else _changed(archives, package, host, thorough)
    if not source.place.startswith("/") or (source.kind == "archive" and package.name in demand.own):
        return ()
    if source.kind == "archive":
        return _changed(archives or ((source.place, source.sha256),), package, host, thorough)
    needed = ("pyproject.toml", "setup.py") if source.kind == "folder" else ("",)
    return () if any(os.path.exists(f"{source.place}/{name}") for name in needed) else _GONE


def _changed(
    archives: Iterable[tuple[str, str]], package: Package, host: Host, thorough: bool
) -> tuple[str, ...]:
    """An archive with no recorded hash must at least be older than the install."""
    for path, digest in archives:
        if not os.path.isfile(path):
            return _GONE
        status = os.stat(path)
        if not digest and status.st_mtime_ns > package.status.st_mtime_ns:
            return _REPLACED
        if digest and (thorough or status.st_size <= _SCAN_BYTES) and digest_of(path, host) != digest:
            return _REPLACED
    return ()
