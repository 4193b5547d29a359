"""Which paths draw on the same free space, and how much of it there is."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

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


class Space(NamedTuple):
    free: int
    usable: int
    """Used and free together. As in `df`, the blocks that are reserved for root are left out."""


def space_at(path: str) -> Space:
    """Of the file system of `path`, or of its nearest ancestor that still exists."""
    try:
        from psutil import disk_usage
    except ImportError:  # it is not installed on Android
        from shutil import disk_usage  # type: ignore[assignment]
    while True:
        try:
            usage = disk_usage(path)
            return Space(usage.free, usage.used + usage.free)
        except OSError:
            if path == "/":
                return Space(0, 0)
            path = parent(path)


def free_bytes(path: str) -> int:
    return space_at(path).free
