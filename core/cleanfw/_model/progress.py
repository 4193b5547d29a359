"""How a long operation reports on itself, and is stopped."""

from collections.abc import Callable
from typing import Literal

from attrs import frozen

Stage = Literal["scanning", "proving", "removing", "restoring"]


@frozen
class Progress:
    """`done` counts entries while scanning, and items of `total` otherwise."""

    stage: Stage
    done: int
    total: int | None = None
    path: str = ""


OnProgress = Callable[[Progress], None]
Cancel = Callable[[], bool]
