"""Carry hazards and doubts from helpers up to the functions that call them."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from attrs import evolve, frozen

from cleanfw import Hazard
from cleanfw_fish.definitions import Definition
from cleanfw_fish.evidence import Basis, Doubt, Evidence
from cleanfw_fish.inference import HelperCall, Inference

MAX_CHAIN_SHOWN = 50
MAX_NAMESAKES = 50  # definitions of one name that a call is followed into

Resolve = Callable[[Definition, str], Sequence[Definition]]
_Callers = Mapping[Definition, Sequence[tuple[Definition, HelperCall]]]


@frozen
class _Path:
    """The shortest way from a function to one where something was found."""

    line: int
    names: tuple[str, ...]
    end: Definition


def with_inherited(
    inferences: Mapping[Definition, Inference], resolve: Resolve
) -> dict[Definition, Inference]:
    callers: dict[Definition, list[tuple[Definition, HelperCall]]] = defaultdict(list)
    for caller, inference in inferences.items():
        for call in inference.helpers:
            for helper in resolve(caller, call.name)[-MAX_NAMESAKES:]:
                callers[helper].append((caller, call))
    evidence = {definition: list(found.evidence) for definition, found in inferences.items()}
    doubts = {definition: list(found.doubts) for definition, found in inferences.items()}
    for hazard in Hazard:
        for basis in (Basis.DIRECT, Basis.POSSIBLE):
            causes = {
                definition: item
                for definition, found in inferences.items()
                for item in reversed(found.evidence)
                if item.tag.kind == hazard and item.basis is basis
            }
            for caller, path in _paths(list(causes), callers, hazard):
                evidence[caller].append(_inherited(causes[path.end], path))
        doubtful = [d for d, found in inferences.items() if any(hazard in x.kinds for x in found.doubts)]
        for caller, path in _paths(doubtful, callers, hazard):
            doubts[caller].append(Doubt(path.line, " > ".join(path.names), frozenset([hazard])))
    return {
        definition: Inference(tuple(evidence[definition]), tuple(doubts[definition]), found.helpers)
        for definition, found in inferences.items()
    }


def _inherited(cause: Evidence, path: _Path) -> Evidence:
    end = path.end
    return evolve(
        cause,
        line=path.line,
        basis=Basis.INHERITED if cause.basis is Basis.DIRECT else cause.basis,
        chain=path.names,
        origin=(end.path, cause.line if end.block else end.line),
    )


def _paths(
    ends: Sequence[Definition], callers: _Callers, hazard: Hazard
) -> Iterator[tuple[Definition, _Path]]:
    """Breadth first from the ends, so that recursion stops and each function is visited once."""
    queue = deque((end, _Path(end.line, (), end)) for end in ends)
    seen = set(ends)
    while queue:
        helper, onward = queue.popleft()
        for caller, call in callers.get(helper, ()):
            if caller not in seen and hazard in call.carries:
                seen.add(caller)
                path = _Path(call.line, (helper.name, *onward.names)[:MAX_CHAIN_SHOWN], onward.end)
                queue.append((caller, path))
                yield caller, path
