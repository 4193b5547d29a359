"""Which roots and markers go to which adapter, and when."""

from collections import Counter, defaultdict
from typing import NamedTuple

from cleanfw._model.paths import nearest, parent
from cleanfw._plugins.calls import Target


class Hit(NamedTuple):
    adapter: str
    target: Target
    covers: str
    """The directory whose content may turn out to belong to an item because of this hit."""


class Inspections:
    """Holds a hit back, if its adapter wants no nested ones, until it is known whether an item holds it.

    That keeps the thousands of `__pycache__` folders inside environments from being looked at.
    """

    def __init__(self, root_answers_due: int) -> None:
        self.claimed: set[str] = set()
        self._root_answers_due = root_answers_due
        self._undecided: Counter[str] = Counter()
        self._waiting: dict[str, list[Hit]] = defaultdict(list)
        self._ready: dict[str, list[Hit]] = defaultdict(list)

    def add(self, hit: Hit, *, nested: bool) -> None:
        if nested:
            self._undecided[hit.covers] += 1
            self._ready[hit.adapter].append(hit)
        else:
            self._consider(hit)

    def roots_answered(self) -> None:
        self._root_answers_due -= 1
        if not self._root_answers_due:
            self._release("")

    def finish(self, hit: Hit) -> None:
        self._undecided[hit.covers] -= 1
        if not self._undecided[hit.covers]:
            del self._undecided[hit.covers]
            self._release(hit.covers)

    def take_ready(self) -> dict[str, list[Hit]]:
        ready, self._ready = self._ready, defaultdict(list)
        return ready

    def _release(self, obstacle: str) -> None:
        for hit in sorted(self._waiting.pop(obstacle, ()), key=lambda hit: len(hit.covers)):
            self._consider(hit)

    def _consider(self, hit: Hit) -> None:
        directory = parent(hit.target.path)
        if nearest(directory, self.claimed):
            return
        obstacle = "" if self._root_answers_due else nearest(directory, self._undecided)
        if obstacle is None:
            self.add(hit, nested=True)
        else:
            self._waiting[obstacle].append(hit)
