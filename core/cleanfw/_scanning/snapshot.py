"""All that gathering found. The later steps only read it."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from cleanfw._disk.links import Links
from cleanfw._disk.tree import Tree
from cleanfw._disk.walked import Walked
from cleanfw._model.limits import Places
from cleanfw._model.statements import FactIndex
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._scanning.request import Request
from cleanfw._scanning.wishes import Wishes
from cleanfw._system.processes import Processes

RECENT = 10.0
"""What was written this many seconds before a scan is sampled a second time."""


@frozen(kw_only=True)
class Snapshot:
    request: Request
    context: Context
    registry: Registry
    wishes: Wishes
    places: Places
    scope: frozenset[str]
    """The paths in which items are looked for."""
    covered: frozenset[str]
    """The paths that were walked: the scope, and what else bears on it."""
    tree: Tree
    walked: Walked
    """What the walk met, apart from the rows of `tree`."""
    found: Mapping[str, Sequence[str]]
    """The paths that the walk met with each name that an adapter looks for."""
    links: Links
    facts: FactIndex
    processes: Processes
    warnings: frozenset[str]
    started: float
    sampled_at: float
    """When, by the monotonic clock, the walk ended."""
