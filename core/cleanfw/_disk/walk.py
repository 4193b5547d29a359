"""The walk. One call lists some thousand entries by descriptor, and hands back what it did not reach."""

import os
from collections.abc import Callable, Container

from cleanfw._disk import descent
from cleanfw._disk.listing import LARGE_BLOCKS
from cleanfw._disk.names import BARE_MARKER, NameTable
from cleanfw._disk.walked import Group, Walked
from cleanfw._model.paths import as_prefix, basename
from cleanfw._system.files import open_directory

Descend = Callable[[int, str, list[str], Walked, NameTable, Container[str], int], int]


def _in_c(
    parent: int,
    prefix: str,
    names: list[str],
    seen: Walked,
    table: NameTable,
    skip: Container[str],
    budget: int,
) -> int:
    bounds = (descent.MAX_PATH, LARGE_BLOCKS, descent.OPEN_LEVELS)
    return _native.descend(parent, prefix, names, seen, seen.rows, *table.packed, skip, budget, bounds)


try:
    from cleanfw._disk import _native
except ImportError:  # it was installed without a compiler
    WALKERS: dict[str, Descend] = {"Python": descent.descend}
else:
    WALKERS = {"C": _in_c, "Python": descent.descend}
IN_USE = "Python" if os.environ.get("CLEANFW_WALKER", "").lower() == "python" else next(iter(WALKERS))


def walk(
    groups: list[Group], table: NameTable, skip: Container[str], budget: int, walker: str = IN_USE
) -> Walked:
    """List the given directories, and those below them, until about `budget` entries are seen."""
    seen = Walked()
    for folder, names in groups:
        if seen.entries >= budget:
            seen.remaining.append((folder, names))
            continue
        try:
            descriptor = open_directory(folder)
        except OSError as error:
            for name in names:
                seen.failed(as_prefix(folder) + name, error.errno)
            continue
        try:
            left = budget - seen.entries
            seen.entries += WALKERS[walker](
                descriptor, as_prefix(folder), list(names), seen, table, skip, left
            )
        finally:
            os.close(descriptor)
    # Either walker reports every name that may count.
    seen.matches = [path for path in seen.matches if table.globs.match(basename(path))]
    seen.markers = [
        one for one in seen.markers if not ("/.git/" in one[0] and basename(one[0]) == BARE_MARKER)
    ]
    return seen
