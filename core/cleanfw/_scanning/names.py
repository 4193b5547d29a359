"""The tables of marker names and name rules that the walker consults, once a directory."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate

from cleanfw._model import remnants
from cleanfw._model.catalogues import KEEP_MARKER, VCS_MARKERS

BARE_MARKER = "HEAD"
_WILD = re.compile(r"\[.*\]|[*?\[]")


class Globs:
    """Name globs in any letter case. A substring test on a whole listing rules most directories out."""

    def __init__(self, globs: Iterable[str]) -> None:
        globs = sorted(set(globs))
        literals = {max(_WILD.split(glob.lower()), key=len) for glob in globs}
        self._hints = tuple(
            one for one in literals if not any(other != one and other in one for other in literals)
        )
        expression = "|".join(rf"{translate(glob)}|{re.escape(glob)}\Z" for glob in globs)
        self.match = re.compile(expression or "(?!)", re.IGNORECASE).match

    def among(self, names: Sequence[str], lowered: str) -> list[str]:
        """Those of `names` that match. `lowered` is all of them in one lower-case string."""
        for hint in self._hints:
            if hint in lowered:
                return list(filter(self.match, names))
        return []


class NameTable:
    def __init__(self, markers: Iterable[str], globs: Iterable[str]) -> None:
        self.markers = frozenset({*markers, *VCS_MARKERS, KEEP_MARKER, BARE_MARKER})
        self.globs = Globs([*globs, remnants.PREFIX + "*"])
