"""The record on which the rules of the merge write their limits."""

from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import TypeVar

from attrs import frozen

from cleanfw._model.facts import Fact
from cleanfw._model.findings import Evidence
from cleanfw._model.statements import CORE, Statement, by_kind
from cleanfw._model.vocabulary import Confidence, Provenance, Verdict

F = TypeVar("F", bound=Fact)

spelling = attrgetter("adapter", "provenance", "confidence", "detail")
"""A sort key that puts evidence in one order, whatever order it was stated in."""
CAUTION = {Verdict.RECOMMENDED: 0, Verdict.MANUAL_ONLY: 1, Verdict.BLOCKED: 2}


@frozen
class Places:
    """What the user, rather than a producer, says of folders and of models."""

    home: str
    document_roots: tuple[str, ...] = ()
    download_roots: tuple[str, ...] = ()
    """Document roots with a policy of their own."""
    home_links: tuple[str, ...] = ()
    """The links on the way from `$HOME` to the home."""
    other_homes: tuple[str, ...] = ()
    project_roots: tuple[str, ...] = ()
    """Folders that hold ordinary projects, though they may lie below a hidden folder."""
    keep_models: bool = True
    hidden_roots: tuple[str, ...] = ()
    """Where the hidden folders of a home lead that are links, as dotfile managers make them."""


class Limits:
    """The statements about one item, and the limits that they set.

    A rule can only add a limit, and the strictest one wins. That is why order never matters, and why
    more doubt never gives a more permissive verdict.
    """

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = list(statements)
        self._by_kind = by_kind(self.statements)
        self.imposed: set[tuple[Verdict, Evidence]] = set()
        self.support: set[Evidence] = set()

    def stated(self, kind: type[F]) -> list[tuple[str, F, bool]]:
        """The statements of this kind of fact, as (adapter, fact, trusted)."""
        return self._by_kind.get(kind, [])  # type: ignore[return-value]

    def cite(self, verdict: Verdict, adapter: str, fact: Fact) -> None:
        """Set a limit whose reason is a stated fact."""
        self.imposed.add((verdict, evidence_of(adapter, fact)))

    def impose(
        self,
        verdict: Verdict,
        detail: str,
        provenance: Provenance,
        confidence: Confidence = Confidence.OBSERVED,
        adapter: str = CORE,
    ) -> None:
        """Set a limit whose reason is a rule."""
        self.imposed.add((verdict, Evidence(adapter, provenance, confidence, detail)))


# Thousands of findings have the same few pieces of evidence.
_shared_evidence = lru_cache(maxsize=256)(Evidence)


def evidence_of(adapter: str, fact: Fact) -> Evidence:
    return _shared_evidence(adapter, fact.provenance, fact.confidence, fact.detail)
