"""Carry hazards and doubts from helpers up to the functions that call them."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from attrs import evolve, frozen

from cleanfw import Hazard
from cleanfw_fish.definitions import Definition
from cleanfw_fish.evidence import Basis, Evidence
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
    for helper, found in inferences.items():
        for caller, call in callers[helper] if (prompt := found.excused_prompt) else ():
            if prompt and prompt.tag.kind in call.carries and not call.passes_hatch:
                evidence[caller].append(_inherited(prompt, _Path(call.line, (helper.name,), helper)))
    for hazard in Hazard:
        causes = {
            definition: own
            for definition, items in evidence.items()
            if (own := [item for item in items if item.tag.kind == hazard])
        }
        direct = {d: x for d, items in causes.items() for x in reversed(items) if x.basis is Basis.DIRECT}
        for caller, path in _paths(direct, _only(callers, hazard, certain=True)):
            evidence[caller].append(_inherited(direct[path.end], path))
        for caller, path in _paths(causes, _only(callers, hazard)):
            evidence[caller].append(_inherited(evolve(causes[path.end][0], basis=Basis.POSSIBLE), path))
        unsure = {
            d: x for d, found in inferences.items() for x in reversed(found.doubts) if hazard in x.kinds
        }
        for caller, path in _paths(unsure, _only(callers, hazard, doubts=True)):
            cause = unsure[path.end]
            chain = (*path.names, *cause.chain)
            doubts[caller].append(evolve(cause, line=path.line, kinds=frozenset([hazard]), chain=chain))
    return {
        definition: Inference(tuple(evidence[definition]), tuple(doubts[definition]), found.helpers)
        for definition, found in inferences.items()
    }


def _only(callers: _Callers, hazard: Hazard, *, certain: bool = False, doubts: bool = False) -> _Callers:
    return {
        helper: [
            (caller, call)
            for caller, call in calls
            if hazard in call.carries
            and not (certain and hazard in call.uncertain)
            and (call.carries_doubts or not doubts)
        ]
        for helper, calls in callers.items()
    }


def _inherited(cause: Evidence, path: _Path) -> Evidence:
    end = path.end
    return evolve(
        cause,
        line=path.line,
        basis=Basis.INHERITED if cause.basis is Basis.DIRECT else cause.basis,
        chain=(*path.names, *cause.chain),
        origin=cause.origin or (end.path, cause.line if end.block else end.line),
    )


def _paths(ends: Collection[Definition], callers: _Callers) -> Iterator[tuple[Definition, _Path]]:
    """Breadth first from the ends, so that recursion stops and each function is visited once."""
    queue = deque((end, _Path(end.line, (), end)) for end in ends)
    seen = set(ends)
    while queue:
        helper, onward = queue.popleft()
        for caller, call in callers.get(helper, ()):
            if caller not in seen:
                seen.add(caller)
                path = _Path(call.line, (*call.via, helper.name, *onward.names)[:MAX_CHAIN_SHOWN], onward.end)
                queue.append((caller, path))
                yield caller, path
