"""Infer the tags of one function from its own code."""

from collections.abc import Collection, Iterator

from attrs import evolve, frozen

from cleanfw import Hazard
from cleanfw_fish.arguments import Arguments
from cleanfw_fish.calls import Call, Route
from cleanfw_fish.catalogue import Catalogue
from cleanfw_fish.definitions import Definition
from cleanfw_fish.evidence import Basis, Doubt, Evidence
from cleanfw_fish.hazards import from_redirects, from_rules
from cleanfw_fish.ownership import Ownership
from cleanfw_fish.prompts import EscapeHatch, asks_per_file, passes_hatch, reads_terminal
from cleanfw_fish.shadows import Shadows
from cleanfw_fish.tags import BYPASSES, KINDS, Tag
from cleanfw_fish.variables import flags_by_variable

MAX_LOOK_AHEAD = 500  # calls between writing a file and removing it again

HAZARDS = frozenset[str](Hazard)
_PROMPT = Tag(Hazard.BLOCKING_PROMPT)
_EVALUATORS = ("eval", "source", ".")
_COMPUTED_KINDS = {
    Route.BARE: frozenset(KINDS),
    Route.BYPASS: HAZARDS | {BYPASSES},
    Route.PROGRAM: HAZARDS,
    Route.OTHER_SHELL: HAZARDS,
}


@frozen
class Environment:
    """What surrounds a function."""

    catalogue: Catalogue
    shadows: Shadows
    functions: Collection[str]
    bound: Collection[str]


@frozen
class HelperCall:
    name: str
    line: int
    carries: frozenset[str]  # the hazards that can come back through it


@frozen
class Inference:
    evidence: tuple[Evidence, ...]
    doubts: tuple[Doubt, ...]
    helpers: tuple[HelperCall, ...]


def infer(definition: Definition, environment: Environment) -> Inference:
    calls = definition.calls
    catalogue = environment.catalogue
    ownership = Ownership(definition.parameters)
    for call in definition.inherited:
        ownership.record(call, catalogue.arguments(call))
    flags = flags_by_variable(calls)
    hatch = EscapeHatch(calls)
    is_handler = definition.name in environment.bound
    pickers = [call.setting for call in calls if catalogue.is_picker(call)]
    evidence: list[Evidence] = []
    doubts: list[Doubt] = []
    helpers: list[HelperCall] = []
    for index, call in enumerate(calls):
        arguments = catalogue.arguments(call)
        held = (
            flag for word in arguments.operands for name in word.variables for flag in flags.get(name, ())
        )
        arguments = evolve(arguments, held_flags=tuple(held))
        found = list(_evidence(call, arguments, environment, ownership))
        if call.redirects:
            found += from_redirects(call, ownership, calls[index + 1 : index + MAX_LOOK_AHEAD])
        ownership.record(call, arguments)
        is_helper = _is_helper(call, environment)
        doubt = None if is_helper else _doubt(call, environment)
        may_prompt = is_helper or doubt or any(item.tag == _PROMPT for item in found)
        excused = {_PROMPT.kind} if may_prompt and (is_handler or hatch.avoids(call)) else set()
        # A picker in one branch does not make the prompts in the others interactive-only.
        is_picker = may_prompt and any(
            picker.nearest_guard is None or picker.guards <= call.setting.guards for picker in pickers
        )
        evidence += (
            evolve(item, basis=Basis.POSSIBLE) if is_picker and item.tag == _PROMPT else item
            for item in found
            if item.tag.kind not in excused
        )
        if call.setting.fed or passes_hatch(call):
            excused.add(_PROMPT.kind)
        if is_helper:
            helpers.append(HelperCall(call.name, call.line, HAZARDS - excused))
        elif doubt:
            doubts.append(evolve(doubt, kinds=doubt.kinds - excused))
    return Inference(tuple(dict.fromkeys(evidence)), tuple(doubts), tuple(helpers))


def _evidence(
    call: Call, arguments: Arguments, environment: Environment, ownership: Ownership
) -> Iterator[Evidence]:
    catalogue, shadows = environment.catalogue, environment.shadows
    shadow = shadows.reached_by(call)
    asks = asks_per_file(call, arguments, shadow.forced_flags if shadow else ())
    neutralised = shadow is not None and shadow.limits_itself(call, arguments.flags)
    if shadow and shadow.only_forwards and asks and not asks_per_file(call, arguments):
        neutralised = False  # `alias rm='rm -i'` does not step aside for just any flag
    yield from shadows.evidence(call, neutralised)

    overridden = shadow.rule if shadow and not neutralised else None
    if asks or (overridden and overridden.forced_prompt and not call.setting.fed):
        yield Evidence(_PROMPT, call.line, call.spelled())
    if basis := reads_terminal(call):
        yield Evidence(_PROMPT, call.line, call.spelled(), basis)

    if _is_helper(call, environment):
        return
    goes_to_trash = overridden and overridden.recoverable and shadow and not shadow.only_forwards
    for item in from_rules(call, arguments, catalogue.rules_for(call), ownership):
        if goes_to_trash and item.tag.kind == Hazard.DESTRUCTIVE:
            yield evolve(item, basis=Basis.POSSIBLE)
        else:
            yield item


def _is_helper(call: Call, environment: Environment) -> bool:
    """A known command is judged by its arguments, not by all that its shadow can do."""
    catalogue = environment.catalogue
    return (
        call.route is Route.BARE
        and call.name in environment.functions
        and (call.name in catalogue.function_names or not catalogue.rules_for(call))
    )


def _doubt(call: Call, environment: Environment) -> Doubt | None:
    if call.is_computed or call.name in _EVALUATORS:
        return Doubt(call.line, call.spelled(), _COMPUTED_KINDS[call.route], is_computed=True)
    catalogue = environment.catalogue
    if catalogue.rules_for(call) or catalogue.is_picker(call):
        return None
    if call.name in environment.shadows.originals:
        return None
    return Doubt(call.line, call.spelled(), HAZARDS)
