"""Whether each package can be had again."""

import os
from collections import defaultdict

from cleanfw import Host
from cleanfw.kit import digest_of, naming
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
    if package.is_compiled_here and not (locked and locked.has_plain_linux_wheel):
        return _COMPILED
    if source and source.kind == "archive" and package.name in demand.own:
        return ()
    places = [source.place] if source else [place for _, place in demand.options(package)]
    folders = [place for place in places if place.startswith("/")]
    archives = list(locked.archives) if locked else []
    if source and source.kind == "archive" and folders and not archives:
        archives = [(source.place, source.sha256)]
    if not all(map(os.path.exists, folders)) or not all(os.path.isfile(path) for path, _ in archives):
        return _GONE
    if source and source.kind == "folder" and not any(map(os.path.isfile, _build_files(source.place))):
        return _GONE
    if package.is_from_local_file and not folders:
        return _UNRECORDED
    for path, digest in archives:
        status = os.stat(path)
        if not digest and status.st_mtime_ns > package.status.st_mtime_ns:
            return _REPLACED
        if digest and (thorough or status.st_size <= _SCAN_BYTES) and digest_of(path, host) != digest:
            return _REPLACED
    return ()


def _build_files(folder: str) -> list[str]:
    return [f"{folder}/pyproject.toml", f"{folder}/setup.py"]
