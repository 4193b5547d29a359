"""Ways in which the removal of one item ends early. None of them stops the other items."""

from collections.abc import Iterator
from contextlib import contextmanager

VANISHED = (FileNotFoundError, NotADirectoryError)
"""The second is also what a link or a FIFO gives where a directory was."""
INSTEAD = "to delete it for good, use: cleanfw remove --permanent"
"""Reasons also appear in the review and the history, so they name the whole command."""


class Skip(Exception):
    """The item was left as it was, for this reason."""


class Changed(Skip):
    """Something is not as it was proven."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} changed after it was proven")


class NoRoom(Skip):
    """Something must be written before the item goes, and other items may yet make room for it."""


class Cancelled(Exception):
    """The caller asked to stop."""


@contextmanager
def expecting(path: str) -> Iterator[None]:
    """`path` was there when it was proven, so its absence is a change and not a failure."""
    try:
        yield
    except VANISHED:
        raise Changed(path) from None
