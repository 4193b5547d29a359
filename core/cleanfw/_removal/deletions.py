"""Finding in the history what was removed at some paths, and choosing what is to be rebuilt."""

import os
from collections.abc import Collection, Iterable, Iterator

from cleanfw._model.errors import InputError
from cleanfw._model.facts import StrPath
from cleanfw._model.paths import as_prefix, lineage, nearest, overlap, within
from cleanfw._model.vocabulary import Category
from cleanfw._removal import history
from cleanfw._removal.outcomes import Outcome, Status, left_by, moves_of, packages_of, parts_of
from cleanfw._system.user import User

MAX_RUNS_SEARCHED = 5000
MAX_ENTRIES = 100_000
"""Of what stands in an item's place. With more, the place counts as taken."""
_REMOVED = (Status.DELETED, Status.PARTIAL, Status.TRASHED)
_ORDER = (Category.ENVIRONMENT, Category.DEPENDENCIES, Category.BUILD, None)
"""What does not come back by itself, tools before what they make. Older histories name no category."""


def place_of(typed: StrPath, user: User) -> str:
    """A path that need not exist, spelt as the history spells it."""
    path = os.fspath(typed)
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a path; name a project or what was deleted")
    return os.path.realpath(path if os.path.lexists(path) else user.expand(path))


def to_rebuild(user: User, paths: Collection[str], run_id: str | None) -> list[Outcome]:
    """The last removal of each item at `paths` that needs rebuilding, in the order to do it in."""
    ids = history.run_ids(user)[:MAX_RUNS_SEARCHED] if run_id is None else [history.find_run(user, run_id).id]
    runs = (history.read_run(user, one) for one in ids if history.is_users_own(user, one))
    found = [one for run in runs for one in run.outcomes if any(_concerns(one, path) for path in paths)]
    for path in paths:
        if not any(one.status in _REMOVED and _concerns(one, path) for one in found):
            source = "the history" if run_id is None else f"run {ids[0]}"
            raise InputError(f"{source} holds nothing that was removed at {path}; see: cleanfw history")
    wanted = (one for one in _latest(found) if one.receipt or _is_rebuilt_by_hand(one))
    return sorted(wanted, key=lambda one: (stage(one), as_prefix(str(one.path))))


def stage(outcome: Outcome) -> int:
    return _ORDER.index(outcome.category if outcome.category in _ORDER else None)


def _concerns(outcome: Outcome, path: str) -> bool:
    if outcome.project and within(str(outcome.project), path):
        return True
    # A path inside an item means the item, unless that is a cache, which is never rebuilt.
    touches = overlap if outcome.receipt else within
    return any(touches(part, path) for part in parts_of(outcome))


def _latest(newest_first: Iterable[Outcome]) -> Iterator[Outcome]:
    """Each removal that no later one replaces, unless its item is known to have come back."""
    removed: set[str] = set()
    came_back: set[str] = set()
    for outcome in newest_first:
        path = str(outcome.path)
        if outcome.status is Status.RESTORED:
            came_back.add(path)
        elif outcome.status in _REMOVED and not nearest(path, removed):
            if path not in came_back or not occupant(outcome):
                yield outcome
            removed.add(path)
            came_back.update(lineage(path))


def _is_rebuilt_by_hand(outcome: Outcome) -> bool:
    is_deleted = not moves_of(outcome) and not packages_of(outcome)
    return is_deleted and bool(outcome.restore) and outcome.category in _ORDER and not occupant(outcome)


def occupant(outcome: Outcome) -> str | None:
    """Something in the item's place, other than empty folders and what its producer was left."""
    left, pending = set(left_by(outcome)), list(parts_of(outcome))
    for _ in range(MAX_ENTRIES):
        if not pending:
            return None
        path = pending.pop()
        if path in left or not os.path.lexists(path):
            continue
        if os.path.islink(path):
            return path
        try:
            pending += [as_prefix(path) + name for name in os.listdir(path)]
        except OSError:  # a file, or a folder that may hold some
            return path
    return str(outcome.path)
