"""Make names and code fit on a line."""

import os
from pathlib import Path

_WIDTH = 60


def shortened(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "..."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shown(path: Path) -> str:
    """Relative when below the working directory, so that editors can follow `path:line`."""
    try:
        return str(path.relative_to(os.getcwd()))
    except (ValueError, OSError):
        return str(path)
