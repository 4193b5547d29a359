"""What adapters are told of a directory."""

import os
from typing import NamedTuple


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
