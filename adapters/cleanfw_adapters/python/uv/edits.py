"""Changes to the packages and environments in uv's cache. They cost a look at every file."""

import os
from collections import Counter
from collections.abc import Iterator

from cleanfw import Host
from cleanfw_adapters.python.venv import scaffold
from cleanfw_adapters.python.venv.contents import account
from cleanfw_adapters.python.venv.packages import installed_packages, library_folders
from cleanfw_adapters.python.venv.records import edited_in_unpacked

_OVERLAY = "/_uv_ephemeral_overlay.pth"  # older uv adds it to the environments of `uv run --with`


def only_copy(buckets: list[str], host: Host) -> str:
    """A file that was added or edited, and has no hard link outside the cache; empty if there is none."""
    files = {path: os.lstat(path) for folder in _installs(buckets, host) for path in _changes(folder, host)}
    links = Counter(status.st_ino for status in files.values())
    return min(
        (path for path, status in files.items() if links[status.st_ino] >= status.st_nlink), default=""
    )


def _installs(buckets: list[str], host: Host) -> Iterator[str]:
    for bucket in buckets:
        if os.path.basename(bucket).startswith(("archive-", "environments-")):
            yield from (entry.path for entry in host.entries(bucket) if entry.is_dir(follow_symlinks=False))


def _changes(folder: str, host: Host) -> list[str]:
    if not host.is_file(f"{folder}/{scaffold.CONFIG}"):
        return edited_in_unpacked(folder, host)
    packages = installed_packages(library_folders(folder, host), host)
    found = account(folder, packages, host, thorough=True)
    # A wheel that was published with a wrong RECORD differs too, but its files are older than the install.
    installed = min((package.record.st_mtime_ns for package in packages), default=0)
    edited = [name for name in found.changed if os.lstat(f"{folder}/{name}").st_mtime_ns > installed]
    added = [name for name in found.added if not name.endswith(_OVERLAY)]
    return [
        f"{folder}/{name}" for name in (*added, *edited, *scaffold.extended(folder, found.scaffold, host))
    ]
