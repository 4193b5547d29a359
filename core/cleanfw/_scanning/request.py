"""What the pipeline is asked to do."""

from enum import Enum, auto
from typing import TYPE_CHECKING

from attrs import frozen

from cleanfw._model.progress import Cancel, OnProgress

if TYPE_CHECKING:
    from cleanfw._scanning.dependents import Dependents


class Purpose(Enum):
    SCAN = auto()
    """Find every item at or below the paths."""
    EXPLAIN = auto()
    """Find the innermost item at or around each path."""
    PROVE = auto()
    """Judge the items at exactly the paths, with the costly checks on, since they are about to go."""


@frozen
class Request:
    purpose: Purpose
    paths: tuple[str, ...] | None
    """Real, absolute paths. None stands for the home and every adapter's roots."""
    search_home: bool = False
    """Search the whole home for what needs the items, however narrow the paths."""
    dependents: "Dependents | None" = None
    """The outcome of such a search that was made moments ago."""
    progress: OnProgress | None = None
    cancel: Cancel | None = None

    @property
    def may_search(self) -> bool:
        """The second proof makes no search of its own."""
        return self.purpose is not Purpose.PROVE
