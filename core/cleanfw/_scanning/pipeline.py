"""The one way from paths to findings. A scan, `explain`, the second proof and package sets all take it."""

from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import Gap
from cleanfw._model.statements import CORE, Root
from cleanfw._plugins.context import Context
from cleanfw._plugins.registry import Registry
from cleanfw._scanning.dependents import Dependents
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.gather import gather
from cleanfw._scanning.judge import Judge
from cleanfw._scanning.observer import Observer
from cleanfw._scanning.request import Purpose, Request
from cleanfw._scanning.selection import Selection


def examine(request: Request, context: Context, registry: Registry) -> Examination:
    snapshot = gather(request, context, registry)
    observer = Observer(snapshot)
    selection = Selection(snapshot)
    items = Judge(snapshot, observer, selection).items()
    return Examination(items, snapshot, selection, observer.dependents, observer.users)


def search(request: Request, context: Context, registry: Registry) -> Dependents:
    """Only what needs the items, for a second proof to borrow."""
    return Dependents.of(gather(request, context, registry))


def roots_of(adapter: str, context: Context, registry: Registry) -> list[str]:
    """Raises `IncompleteError` if the adapter fails to say."""
    facts = gather(Request(Purpose.SCAN, ()), context, registry).facts
    for name, gap, _ in facts.stated(Gap):
        if name == adapter != CORE:
            raise IncompleteError(gap.detail)
    return [root.path for name, root, _ in facts.stated(Root) if name == adapter]
