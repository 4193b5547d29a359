from collections.abc import Container

from cleanfw._disk.listing import Row
from cleanfw._disk.walked import Walked

def descend(
    parent: int,
    prefix: str,
    names: list[str],
    seen: Walked,
    rows: dict[str, Row],
    markers: bytes,
    hints: bytes,
    skip: Container[str],
    budget: int,
    bounds: tuple[int, int, int],
    /,
) -> int: ...
