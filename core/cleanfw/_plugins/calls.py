"""Calling one adapter's hook so that nothing it does can make a verdict more permissive."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from cleanfw._model.errors import IncompleteError, InputError, UnavailableError
from cleanfw._model.facts import Claim, Disposable, Fact, Managed
from cleanfw._model.paths import overlap, parent, within
from cleanfw._model.statements import Failure
from cleanfw._model.vocabulary import Provenance
from cleanfw._plugins.host import Host
from cleanfw._plugins.registry import Loaded, describe_error
from cleanfw._plugins.shapes import check_shape

MAX_FACTS = 2_000_000
MAX_ROOTS = 10_000
NOWHERE = "/dev/null/manager"
OUTSIDE = " lies outside "


class Target(NamedTuple):
    """What an adapter is asked to inspect."""

    path: str
    is_marker: bool

    @property
    def reach(self) -> str:
        """Where the adapter may offer items: in its root, or beside its marker."""
        return parent(self.path) if self.is_marker else self.path


def failure(adapter: str, path: str, cause: str, *, unavailable: bool = False) -> Failure:
    detail = f"the {adapter} adapter failed: {cause}"
    return Failure(path, detail, provenance=Provenance.MANAGER_QUERY, unavailable=unavailable)


def named_roots(loaded: Loaded, host: Host) -> list[str]:
    answer = _iterated(loaded.call("cleanfw_roots", host=host))
    roots = [os.fsdecode(root) for root in islice(answer, MAX_ROOTS + 1)]
    if len(roots) > MAX_ROOTS:
        raise InputError(f"it has more than {MAX_ROOTS:,} roots")
    return roots


def find_roots(loaded: Loaded, host: Host) -> list[str] | Failure:
    """The adapter's existing roots as real paths."""
    try:
        roots = named_roots(loaded, host)
        return sorted({os.path.realpath(root) for root in roots if root[:1] == "/" and os.path.isdir(root)})
    except (Exception, SystemExit) as error:
        return failure(loaded.name, "/", _cause(error))


def inspect(loaded: Loaded, target: Target, host: Host) -> list[Fact]:
    return _gather(loaded, "cleanfw_inspect", target.reach, root=Path(target.path), host=host)


def screen(loaded: Loaded, paths: Sequence[str], host: Host) -> list[Fact]:
    return _gather(loaded, "cleanfw_screen", None, paths=paths, host=host)


def managed(loaded: Loaded, scope: Sequence[str], host: Host) -> list[Fact]:
    """A manager that fails costs only its own items, so the failure is stated where no file lies."""
    stated = _gather(loaded, "cleanfw_managed", None, scope=scope, host=host)
    return [evolve(fact, path=NOWHERE) if isinstance(fact, Failure) else fact for fact in stated]


def _gather(loaded: Loaded, hook: str, reach: str | None, **arguments: object) -> list[Fact]:
    gathered: list[Fact] = []
    try:
        for fact in _iterated(loaded.call(hook, **arguments)):
            if len(gathered) >= MAX_FACTS:
                raise InputError(f"it stated more than {MAX_FACTS:,} facts")
            gathered.append(_checked(fact, hook, reach, loaded.shipped))
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        lost = failure(
            loaded.name, reach or "/", _cause(error), unavailable=isinstance(error, UnavailableError)
        )
        return [*(fact for fact in gathered if not fact._offers), lost]
    return gathered


def _iterated(answer: Any) -> Iterable[Any]:
    if isinstance(answer, (str, bytes, Fact, Path)):
        raise InputError(f"it returned a single {type(answer).__name__}, not several")
    return answer if answer is not None else []


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, IncompleteError) else describe_error(error)


def _checked(fact: Fact, hook: str, reach: str | None, shipped: bool) -> Fact:
    kind = type(fact)
    # A subclass could behave in any way, so only the public classes themselves are taken.
    is_public = kind.__module__ == Fact.__module__ and kind.__base__ is Fact
    if not is_public or (
        kind._offers and hook != ("cleanfw_managed" if kind is Managed else "cleanfw_inspect")
    ):
        raise InputError(f"it stated a {kind.__name__}, which this hook cannot give")
    if not shipped:
        check_shape(fact)
    offered = [fact.path]
    if isinstance(fact, Claim) and fact.companions:
        offered += fact.companions
        if any(overlap(companion, fact.path) for companion in fact.companions):
            raise InputError(f"a companion overlaps its item, {fact.path}")
    for path in offered:
        _check_path(path, reach if kind._offers else None)
    if isinstance(fact, Claim) and fact.project:
        _check_path(fact.project, None)
    if isinstance(fact, Disposable):
        for path in fact.stays:
            _check_path(path, fact.path)
        if fact.command and (fact.spare or not fact.command.argv):
            raise InputError("a removal command needs a program, and cannot spare anything")
    return fact


def _check_path(path: str, reach: str | None) -> None:
    if path[:1] != "/" or path[:2] == "//" or "\0" in path or os.path.normpath(path) != path:
        raise InputError(f"{path!r} is not an absolute, normalised path")
    os.fsencode(path)
    if reach is not None and not within(path, reach):
        raise InputError(f"{path}{OUTSIDE}{reach}")
