"""What adapters are told of a directory."""

import os
import stat
from typing import NamedTuple

from cleanfw._model.errors import IncompleteError


class Folder(NamedTuple):
    """One directory, without what its subdirectories hold. Times are in nanoseconds."""

    mtime: int
    written: int
    """When the last of its files was written; see `kit.written`."""
    files: list[str]
    """The names of all its entries that are not directories."""
    irregular: list[str]
    """Those of them that are links, sockets, devices or FIFOs."""


def written(status: os.stat_result) -> int:
    """When a file was last written, in nanoseconds.

    A ctime cannot be set back, but every hard link that is made or removed elsewhere moves it.
    """
    return status.st_mtime_ns if status.st_nlink > 1 else max(status.st_mtime_ns, status.st_ctime_ns)


def list_folders(top: str) -> dict[str, Folder]:
    folders: dict[str, Folder] = {}
    pending = [top] if os.path.isdir(top) and not os.path.islink(top) else []
    while pending:
        path = pending.pop()
        try:
            with os.scandir(path) as entries:
                found = {entry.name: entry.stat(follow_symlinks=False) for entry in entries}
            mtime = os.lstat(path).st_mtime_ns
        except OSError as error:
            raise IncompleteError(f"cannot read {path}: {error.strerror}") from None
        files = {name: status for name, status in found.items() if not stat.S_ISDIR(status.st_mode)}
        irregular = [name for name, status in files.items() if not stat.S_ISREG(status.st_mode)]
        folders[path] = Folder(mtime, max(map(written, files.values()), default=0), list(files), irregular)
        pending += [f"{path}/{name}" for name in found.keys() - files.keys()]
    return folders
