"""Keep rules: paths and globs, in any letter case."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate

from cleanfw._model.paths import as_prefix, basename


class KeepRules:
    """Matches absolute patterns. `**` crosses folders; each pattern also matches as plain text."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = tuple(dict.fromkeys(patterns))
        self._rules = [
            (pattern, [_Part(part) for part in pattern.split("/") if part]) for pattern in self.patterns
        ]

    @property
    def last_names(self) -> list[str]:
        """The name globs that the walk must report, since an item may hold a match."""
        return [basename(pattern) for pattern in self.patterns if pattern != "/"]

    def covering(self, path: str) -> str | None:
        """A pattern that matches `path` or one of its ancestors."""
        if not self._rules:
            return None
        names = as_prefix(path).split("/")[1:-1]
        return next((pattern for pattern, parts in self._rules if _matches(parts, names)), None)


def name_matcher(glob: str) -> Callable[[str], object]:
    return re.compile(rf"{translate(glob)}|{re.escape(glob)}\Z", re.IGNORECASE).match


class _Part:
    def __init__(self, glob: str) -> None:
        self.is_any_depth = glob == "**"
        self.match = name_matcher(glob)


def _matches(parts: list[_Part], names: list[str]) -> bool:
    # Tracking every position at once keeps several `**` from backtracking.
    positions = {0}
    for part in parts:
        if part.is_any_depth:
            positions = set(range(min(positions), len(names) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(names) and part.match(names[at])}
            if not positions:
                return False
    return True
