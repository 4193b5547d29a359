"""The tables of marker names and name rules that the walker consults, once a directory."""

import os
import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property

from cleanfw._disk import remnants
from cleanfw._model.catalogues import KEEP_MARKER, VCS_MARKERS

BARE_MARKER = "HEAD"
_WILD = re.compile(r"\[.*\]|[*?\[]")


class Globs:
    """Name globs in any letter case. A substring test on a whole listing rules most directories out."""

    def __init__(self, globs: Iterable[str]) -> None:
        globs = sorted(set(globs))
        literals = {max(_WILD.split(glob.lower()), key=len) for glob in globs}
        self.hints = hints = [
            one for one in literals if not any(other != one and other in one for other in literals)
        ]
        self.may_match = re.compile("|".join(map(re.escape, sorted(hints))) if globs else "(?!)").search
        """Whether a lower-case name, or many of them joined, holds the fixed part of any glob."""
        self._globs = globs

    @cached_property
    def _exact(self) -> re.Pattern[str]:
        return re.compile(
            "|".join(rf"{translate(glob)}|{re.escape(glob)}\Z" for glob in self._globs), re.IGNORECASE
        )

    def match(self, name: str) -> bool:
        return bool(self.may_match(name.lower()) and self._exact.match(name))


class NameTable:
    def __init__(self, markers: Iterable[str], globs: Iterable[str]) -> None:
        self.markers = frozenset({*markers, *VCS_MARKERS, KEEP_MARKER, BARE_MARKER})
        self.globs = Globs([*globs, remnants.PREFIX + "*"])
        self.packed = (_packed(self.markers), _packed(self.globs.hints))
        """The markers and the globs' fixed parts, as the C walker takes them."""


def _packed(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)
