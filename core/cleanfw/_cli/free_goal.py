"""The value of `--free`: a size, or a share of each disk."""

import re
from math import ceil
from typing import NamedTuple

from cleanfw._model.errors import InputError
from cleanfw._model.units import exact_size, format_size, parse_size
from cleanfw._system.disks import space_at

_SMALL = 1 << 20


class Goal(NamedTuple):
    size: int = 0
    percent: float | None = None

    @classmethod
    def parse(cls, typed: str) -> "Goal":
        if "%" not in typed:
            return cls(parse_size(typed))
        match = re.fullmatch(r"(\d{1,3}(?:\.\d{1,4})?)\s*%", typed.strip().replace(",", "."))
        if not match or float(match[1]) > 100:
            raise InputError(f"{typed!r} is not a percentage from 0 to 100; write it like 20%")
        return cls(percent=float(match[1]))

    def doubts(self, typed: str) -> list[str]:
        """A small number with no unit is more likely a slip than a wish."""
        number = typed.strip()
        if not (number[-1].isdigit() and 0 < self.size < _SMALL):
            return []
        return [f"--free {number} means {self.size:,} bytes; did you mean {number}G or {number}%?"]

    def bytes_at(self, path: str) -> int:
        """How much should be free on the disk of `path`."""
        return self.size if self.percent is None else ceil(space_at(path).usable * self.percent / 100)

    @property
    def argument(self) -> str:
        """A text that `parse` reads back exactly."""
        return exact_size(self.size) if self.percent is None else f"{self.percent:g}%"

    def __str__(self) -> str:
        return format_size(self.size) if self.percent is None else self.argument
