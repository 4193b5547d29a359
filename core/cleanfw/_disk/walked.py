"""What a part of the walk saw."""

import errno
import os

from attrs import Factory, define

from cleanfw._disk.listing import Row

Group = tuple[str, list[str]]
"""A directory, and the names of subdirectories in it that are still to be walked."""


@define
class Walked:
    """What one call saw. Directories are keyed by their path with a trailing slash."""

    rows: dict[str, Row] = Factory(dict)
    markers: list[tuple[str, bool]] = Factory(list)
    """Each marker's path, and whether it is a directory."""
    matches: list[str] = Factory(list)
    large: list[str] = Factory(list)
    links: list[tuple[str, str]] = Factory(list)
    specials: list[str] = Factory(list)
    unreadable: list[tuple[str, str]] = Factory(list)
    vanished: list[str] = Factory(list)
    remaining: list[Group] = Factory(list)
    entries: int = 0

    def failed(self, path: str, error: int | None) -> None:
        if error in (errno.ENOENT, errno.ENOTDIR):
            self.vanished.append(path)
        else:
            self.unreadable.append((path, os.strerror(error or errno.EIO)))

    def postpone(self, prefix: str, names: list[str]) -> None:
        self.remaining.append((prefix[:-1] or "/", names))

    def absorb(self, other: "Walked") -> None:
        """Add all that another call saw, but for its rows."""
        self.markers += other.markers
        self.matches += other.matches
        self.large += other.large
        self.links += other.links
        self.specials += other.specials
        self.unreadable += other.unreadable
        self.vanished += other.vanished
        self.entries += other.entries
