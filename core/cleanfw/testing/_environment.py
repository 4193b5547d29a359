"""Noting which environment variables an adapter reads."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType


class NotedEnviron(Mapping[str, str]):
    """Whoever goes through all variables picks some by a rule that cannot be seen, so those do not count."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ, self._listed = environ, False
        self.read: dict[str, None] = {}

    def __getitem__(self, name: str) -> str:
        if not (self._listed and name in self._environ):
            self.read[name] = None
        return self._environ[name]

    def __iter__(self) -> Iterator[str]:
        self._listed = True
        return iter(self._environ)

    def __len__(self) -> int:
        return len(self._environ)


def note_direct_reads(packages: set[str], note: Callable[[str], object]) -> None:
    """Call `note` for each name that the code of `packages` looks up in `os.environ`, for good."""

    class Noting(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> object:
            frame: FrameType | None = sys._getframe(1)
            while frame and frame.f_globals.get("__name__") in ("os", "collections.abc"):
                frame = frame.f_back
            if frame and frame.f_globals.get("__name__", "").partition(".")[0] in packages:
                note(name)
            return super().__getitem__(name)

    os.environ.__class__ = Noting
