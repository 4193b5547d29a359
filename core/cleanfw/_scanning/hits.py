"""Which roots and markers go to which adapter, and when."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cleanfw._model.paths import nearest, parent
from cleanfw._plugins.calls import Target


class Hit(NamedTuple):
    """A root or a marker that an adapter is to inspect."""

    adapter: str
    target: Target
    covers: str
    """The directory whose content may turn out to belong to an item because of this hit."""
    nested: bool
    """It is inspected even inside an item."""


class Queue:
    """Holds a hit back, if its adapter wants no nested ones, until it is known whether an item holds it.

    That keeps the thousands of `__pycache__` folders inside environments from being looked at.
    """

    def __init__(self) -> None:
        self.claimed: set[str] = set()
        """Only trusted adapters' items: a hidden marker may have been the source of a veto."""
        self._undecided: Counter[str] = Counter()
        self._postponed: set[Hit] = set()
        self._waiting: dict[str, list[Hit]] = defaultdict(list)
        self._ready: dict[str, list[Hit]] = defaultdict(list)

    def add(self, hits: Iterable[Hit]) -> None:
        for hit in sorted(hits, key=lambda hit: (not hit.nested, len(hit.covers))):
            directory = parent(hit.target.path)
            if hit in self._postponed:
                self._postponed.remove(hit)
                self._ready[hit.adapter].append(hit)
                continue
            if not hit.nested and nearest(directory, self.claimed):
                continue
            if not hit.nested and (obstacle := nearest(directory, self._undecided)):
                self._waiting[obstacle].append(hit)
            else:
                self._undecided[hit.covers] += 1
                self._ready[hit.adapter].append(hit)

    def postpone(self, hit: Hit) -> None:
        """It will be added again. Until that is finished, the hits below it go on waiting."""
        self._postponed.add(hit)

    def finish(self, hit: Hit) -> None:
        self._undecided[hit.covers] -= 1
        if not self._undecided[hit.covers]:
            del self._undecided[hit.covers]
            self.add(self._waiting.pop(hit.covers, ()))

    def take_ready(self) -> dict[str, list[Hit]]:
        ready, self._ready = self._ready, defaultdict(list)
        return ready
