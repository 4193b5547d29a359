"""Which paths draw on the same free space, and how much of it there is."""

import shutil
from collections.abc import Callable, Iterable
from typing import TypeVar

from cleanfw._model.paths import parent
from cleanfw._system.mounts import Mounts

T = TypeVar("T")


class Disks:
    def __init__(self) -> None:
        self._mounts = Mounts()

    def grouped(self, things: Iterable[T], path_of: Callable[[T], str]) -> dict[int | None, list[T]]:
        """By the mount table's device: unlike `st_dev`, it is the same for all subvolumes of a btrfs."""
        groups: dict[int | None, list[T]] = {}
        for thing in things:
            groups.setdefault(self._mounts.device(path_of(thing)), []).append(thing)
        return groups


def free_bytes(path: str) -> int:
    """The space available on the file system of `path`, or of its nearest ancestor that still exists."""
    while True:
        try:
            return shutil.disk_usage(path).free
        except OSError:
            if path == "/":
                return 0
            path = parent(path)
