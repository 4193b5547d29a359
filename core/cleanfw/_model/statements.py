"""Facts with the adapter that stated them, the facts that only the core can state, and an index over them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, TypeVar

from attrs import frozen

from cleanfw._model.facts import Claim, Fact, Gap
from cleanfw._model.paths import as_prefix, parent, span
from cleanfw._model.vocabulary import Confidence, Provenance, Verdict

CORE = "core"
F = TypeVar("F", bound=Fact)


class Statement(NamedTuple):
    adapter: str
    fact: Fact
    trusted: bool = True


@frozen(slots=False, kw_only=True)
class Repository(Fact):
    """A version-control marker in the directory `path`."""

    _reaches: ClassVar[bool] = True

    vcs: str
    linked_to: str = ""
    """For a linked worktree, where its repository keeps the record of it."""
    provenance: Provenance = Provenance.VCS_METADATA
    confidence: Confidence = Confidence.OBSERVED


@frozen(slots=False)
class Root(Fact):
    """One of an adapter's roots."""

    _reaches: ClassVar[bool] = True


@frozen(slots=False, kw_only=True)
class Remnant(Claim):
    """What an interrupted removal left. It has been proven once, wherever it lies and whatever its name."""


@frozen(slots=False)
class Failure(Gap):
    """Facts were lost here. One of them may have been a contradiction, so this blocks."""


@frozen(slots=False, kw_only=True)
class Observation(Fact):
    """What the core saw of the item at exactly `path`, and the best verdict that leaves."""

    limit: Verdict = Verdict.MANUAL_ONLY
    provenance: Provenance = Provenance.FILESYSTEM_METADATA
    confidence: Confidence = Confidence.OBSERVED


def by_kind(statements: Iterable[Statement]) -> dict[type, list[Statement]]:
    """Each statement under its fact's class, and under the classes that this one refines."""
    kinds: dict[type, list[Statement]] = defaultdict(list)
    for statement in statements:
        for kind in type(statement.fact).__mro__[:-2]:
            kinds[kind].append(statement)
    return kinds


class FactIndex:
    """Finds the statements of one kind, or those that bear on a path, without looking at all of them."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        statements = list(statements)
        self._by_kind = by_kind(statements)
        self._local: dict[str, list[Statement]] = defaultdict(list)
        self._reaching: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            fact = statement.fact
            if fact._reaches or fact.confidence is Confidence.CONTRADICTED:
                self._reaching[as_prefix(fact.path)].append(statement)
                continue
            self._local[fact.path].append(statement)
            if isinstance(fact, Claim):
                for companion in fact.companions:
                    self._local[companion].append(statement)
        self._prefixes = sorted(self._reaching)
        self._inherited: dict[str, list[Statement]] = {"/": self._reaching.get("/", [])}

    def stated(self, kind: type[F]) -> list[tuple[str, F, bool]]:
        """The statements of this kind of fact, as (adapter, fact, trusted)."""
        return self._by_kind.get(kind, [])  # type: ignore[return-value]

    def of(self, kind: type[F]) -> list[F]:
        return [fact for _, fact, _ in self.stated(kind)]

    def about(self, path: str) -> list[Statement]:
        found = [*self._local.get(path, ()), *self.reaching(parent(path))]
        for position in span(self._prefixes, as_prefix(path)):
            found += self._reaching[self._prefixes[position]]
        return found

    def reaching(self, directory: str) -> list[Statement]:
        """The statements made at or above `directory` that reach down to it."""
        missing = []
        while directory not in self._inherited:
            missing.append(directory)
            directory = parent(directory)
        inherited = self._inherited[directory]
        for path in reversed(missing):
            if own := self._reaching.get(path + "/"):
                inherited = inherited + own
            self._inherited[path] = inherited
        return inherited
