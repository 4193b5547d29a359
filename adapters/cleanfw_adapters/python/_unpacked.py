"""Changes to what an installer unpacked or checked out in its cache."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from attrs import evolve

from cleanfw import Content, Host, Unproven
from cleanfw.kit import Differences, Manifest, Original, compare, compare_checkout, read_record, written

SHARE = 25
"""Removing an environment makes all that it shared with a cache look written, so a scan hashes little."""
# Bytecode, also half-written, and Numba's compiled functions.
_COMPILED = re.compile(r"(.*/)?__pycache__/[^/]+\.(py[co](\.\d+)?|nb[ic])", re.DOTALL)
_MAX_REFLOG = 1 << 16
_SECOND = 10**9


def modified(path: str, host: Host) -> int:
    """A modification time in nanoseconds; 0 if nothing is there."""
    status = host.stat(path)
    return status.st_mtime_ns if status else 0


def later(top: str, names: Iterable[str], moment: int, host: Host) -> frozenset[str]:
    """Those of `names` that were written after `moment`. Bytecode is no change."""
    statuses = ((name, host.stat(f"{top}/{name}")) for name in names if not _COMPILED.fullmatch(name))
    return frozenset(name for name, status in statuses if status is None or written(status) > moment)


def written_after(top: str, moment: int, host: Host) -> Differences:
    """For files of which there is no record but the time by which their producer had finished."""
    folders = host.folders(top).items()
    paths = (f"{path}/{name}" for path, folder in folders if folder.written > moment for name in folder.files)
    return Differences(edited=later(top, (path[len(top) + 1 :] for path in paths), moment, host))


def wheel_changes(top: str, record: str, host: Host) -> Differences:
    """How an unpacked wheel differs from its `RECORD`."""

    def listed() -> Manifest:
        return read_record(record, host) | {record[len(top) + 1 :]: Original("")}

    found = compare(top, listed, host, installed=modified(record, host), share=SHARE)
    if not (found.added or found.edited):
        return found
    # Published wheels do hold files that their RECORD forgets or gets wrong. Those came with the rest.
    times = [time for name in listed().keys() - found.edited if (time := modified(f"{top}/{name}", host))]
    start, end = min(times, default=0) - _SECOND, max(times, default=0)
    older = {name for name in found.added if modified(f"{top}/{name}", host) < start}
    touched = {name for name in found.edited if (one := host.stat(f"{top}/{name}")) and one.st_ctime_ns > end}
    return evolve(found, added=later(top, found.added, end, host) | older, edited=frozenset(touched))


def environment_changes(top: str, host: Host, *, own: tuple[str, ...]) -> Differences:
    """How a Python environment differs from its records. Its manager adds files whose names end in `own`."""
    from cleanfw_adapters.python.venv.contents import differences

    found = differences(top, host)
    return evolve(found, added=frozenset(name for name in found.added if not name.endswith(own)))


def checkout_changes(top: str, built: int, host: Host) -> Differences:
    """How a Git checkout differs from its commit, less the files that a build added by the time `built`."""
    found = compare_checkout(top, host, installed=modified(f"{top}/.git/logs/HEAD", host))
    return evolve(found, added=later(top, found.added, built, host))


def own_commits(checkout: str, host: Host) -> Unproven | None:
    """An installer only clones, checks out and resets, so any other step in the log is the user's."""
    steps = re.findall(rb"\t([\w-]+)", host.head(f"{checkout}/.git/logs/HEAD", _MAX_REFLOG))
    if set(steps) - {b"clone", b"checkout", b"reset"} or host.stat(f"{checkout}/.git/logs/refs/stash"):
        return Unproven(checkout, "holds commits that were made here", content=Content.CHANGED)
    return None


def lost_repository(clone: str, origin: str) -> Unproven | None:
    """For a clone whose `origin`, a URL or a path, was on this machine and is gone."""
    path = unquote(urlsplit(origin).path) if origin.startswith("file:") else origin
    is_remote = ":" in path.partition("/")[0]
    if is_remote or os.path.exists(path) or os.path.exists(f"{path}.git"):  # Git drops that suffix
        return None
    return Unproven(clone, f"may hold the last copy of the repository {path}, which is gone")
