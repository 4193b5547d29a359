"""Infer the tags of one function from its own code."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import define, evolve, frozen

from cleanfw import Hazard
from cleanfw_fish.arguments import Arguments
from cleanfw_fish.calls import Call, Route
from cleanfw_fish.catalogue import Catalogue
from cleanfw_fish.definitions import Definition
from cleanfw_fish.evidence import Basis, Doubt, Evidence
from cleanfw_fish.forwarding import forwarded
from cleanfw_fish.hazards import from_redirects, from_rules, hanging_on_variables, only_asks_for_help
from cleanfw_fish.ownership import Owner, Ownership
from cleanfw_fish.prompts import EscapeHatch, asks_per_file, passes_hatch, reads_terminal
from cleanfw_fish.shadows import Shadows
from cleanfw_fish.stepping_aside import Conduct
from cleanfw_fish.syntax import Word
from cleanfw_fish.tags import BYPASSES, KINDS, Tag
from cleanfw_fish.variables import flags_by_variable

MAX_FORWARDS = 5  # helpers that hand the same arguments on, one to the next
MAX_FORWARDED_CALLS = 2000  # commands of helpers that are read again for one function
MAX_LOOK_AHEAD = 500  # calls between writing a file and removing it again

HAZARDS = frozenset[str](Hazard)
_PROMPT = Tag(Hazard.BLOCKING_PROMPT)
EVALUATORS = ("eval", "source", ".")
_PICKER_ACTIONS = ("execute", "reload", "become", "--preview")  # by which fzf runs commands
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
    functions: Mapping[str, Sequence[Definition]]
    bound: Collection[str]


@frozen
class HelperCall:
    name: str
    line: int
    carries: frozenset[str]  # the hazards that can come back through it
    uncertain: frozenset[str] = frozenset()  # those of them that only may
    passes_hatch: bool = False
    carries_doubts: bool = True  # not once the call has been followed with its arguments
    via: tuple[str, ...] = ()  # the followed helpers that make this call


@frozen
class Inference:
    evidence: tuple[Evidence, ...]
    doubts: tuple[Doubt, ...]
    helpers: tuple[HelperCall, ...]
    excused_prompt: Evidence | None = None  # no hazard of its own, but a caller can still run into it


@define
class _Budget:
    calls: int = MAX_FORWARDED_CALLS


def infer(definition: Definition, environment: Environment) -> Inference:
    return _infer(definition, environment, {}, (), _Budget())


def _infer(
    definition: Definition,
    environment: Environment,
    given: Mapping[Word, Owner],
    callers: tuple[str, ...],
    budget: _Budget,
) -> Inference:
    calls = definition.calls
    catalogue = environment.catalogue
    ownership = Ownership(definition.parameters, given)
    for call in definition.inherited:
        ownership.record(call, catalogue.arguments(call))
    flags = flags_by_variable(calls)
    hatch = EscapeHatch(calls)
    is_handler = definition.name in environment.bound
    pickers = [call.setting for call in calls if catalogue.is_picker(call)]
    evidence: list[Evidence] = []
    doubts: list[Doubt] = []
    helpers: list[HelperCall] = []
    excused_prompt = None
    for index, call in enumerate(calls):
        arguments = catalogue.arguments(call)
        held = (
            flag for word in arguments.operands for name in word.variables for flag in flags.get(name, ())
        )
        arguments = evolve(arguments, held_flags=tuple(held))
        later = calls[index + 1 : index + MAX_LOOK_AHEAD]
        found = _of_call(call, arguments, environment, ownership, later)
        if _is_helper(call, environment):
            found = _followed(call, found, environment, ownership, (*callers, definition.name), budget)
        ownership.record(call, arguments)
        may_prompt = found.helpers or found.doubts or any(item.tag == _PROMPT for item in found.evidence)
        excused = {_PROMPT.kind} if may_prompt and (is_handler or hatch.avoids(call)) else set()
        if excused and not excused_prompt:
            excused_prompt = Evidence(_PROMPT, call.line, call.spelled(), Basis.POSSIBLE)
        # A picker in one branch does not make the prompts in the others interactive-only.
        is_picker = may_prompt and any(
            picker.nearest_guard is None or picker.guards <= call.setting.guards for picker in pickers
        )
        evidence += (
            evolve(item, basis=Basis.POSSIBLE) if is_picker and item.tag == _PROMPT else item
            for item in found.evidence
            if item.tag.kind not in excused
        )
        helpers += (evolve(helper, carries=helper.carries - excused) for helper in found.helpers)
        doubts += (evolve(doubt, kinds=doubt.kinds - excused) for doubt in found.doubts)
    return Inference(tuple(dict.fromkeys(evidence)), tuple(doubts), tuple(helpers), excused_prompt)


def _of_call(
    call: Call, arguments: Arguments, environment: Environment, ownership: Ownership, later: Sequence[Call]
) -> Inference:
    shadow = environment.shadows.reached_by(call)
    conduct = environment.shadows.conduct(call, arguments.flags)
    evidence = [
        *environment.shadows.evidence(call, conduct),
        *_prompts(call, arguments, environment, conduct),
    ]
    if _is_helper(call, environment):
        evidence += from_redirects(call, ownership, later)
        answered = frozenset([_PROMPT.kind] if call.setting.fed else [])
        helper = HelperCall(call.name, call.line, HAZARDS, answered, passes_hatch(call))
        return Inference(tuple(evidence), (), (helper,))

    for item in from_rules(call, arguments, environment.catalogue.rules_for(call), ownership, later):
        is_spared = conduct and conduct.may_spare_files and item.tag.kind == Hazard.DESTRUCTIVE
        evidence.append(evolve(item, basis=Basis.POSSIBLE) if is_spared else item)
    evidence += from_redirects(call, ownership, later)
    # A shadow may add hazards to those of the command, and a function defined here may run later.
    may_run = [word.text for word in call.arguments[:1]] if call.name == "function" else []
    if shadow and conduct and not (conduct.steps_aside or shadow.only_forwards):
        may_run.append(call.name)
    helpers = (
        HelperCall(name, call.line, HAZARDS, HAZARDS, carries_doubts=bool(shadow))
        for name in may_run
        if name in environment.functions
    )
    return Inference(tuple(evidence), tuple(_doubts(call, arguments, environment)), tuple(helpers))


def _prompts(
    call: Call, arguments: Arguments, environment: Environment, conduct: Conduct | None
) -> Iterator[Evidence]:
    shadow = environment.shadows.reached_by(call) if conduct and not conduct.steps_aside else None
    forced = shadow and shadow.rule.forced_prompt and not call.setting.fed
    if forced or asks_per_file(call, arguments, shadow.forced_flags if shadow else ()):
        yield Evidence(_PROMPT, call.line, call.spelled())
    if basis := reads_terminal(call):
        yield Evidence(_PROMPT, call.line, call.spelled(), basis)


def _followed(
    call: Call,
    found: Inference,
    environment: Environment,
    ownership: Ownership,
    callers: tuple[str, ...],
    budget: _Budget,
) -> Inference:
    """Adds what the caller's own arguments make a helper do, as in `_git reset --hard`."""
    helper, *namesakes = environment.functions[call.name]
    if namesakes or call.name in callers or len(callers) > MAX_FORWARDS or budget.calls < len(helper.calls):
        return found
    budget.calls -= len(helper.calls)
    if not call.arguments or not (filled := forwarded(helper, call.arguments)):
        return found
    given = {word: ownership.owner(word, call) for word in call.arguments}
    anyway = _infer(helper, environment, {}, callers, budget)
    known = {(item.tag, item.line) for item in anyway.evidence if item.basis is Basis.DIRECT}
    inner = _infer(filled.helper, environment, given, callers, budget)
    plain = found.helpers[0]
    evidence = list(found.evidence)
    for item in inner.evidence:
        if item.tag.kind in HAZARDS and (item.tag, item.line) not in known:
            is_uncertain = item.line in filled.conditional or item.tag.kind in plain.uncertain
            basis = Basis.POSSIBLE if is_uncertain else item.basis
            origin = item.origin or (helper.path, item.line if helper.block else helper.line)
            evidence.append(Evidence(item.tag, call.line, item.code, basis, (call.name, *item.chain), origin))
    doubts = [
        evolve(d, line=call.line, kinds=d.kinds & HAZARDS, chain=(call.name, *d.chain)) for d in inner.doubts
    ]
    doubts += (
        Doubt(call.line, item.code, frozenset([item.tag.kind]), chain=(call.name, *item.chain))
        for item in inner.evidence
        if item.basis is Basis.DIRECT and item.line in filled.conditional and item.tag.kind in HAZARDS
    )
    onward = (
        evolve(h, line=call.line, via=(call.name, *h.via), uncertain=h.uncertain | plain.uncertain)
        for h in inner.helpers
    )
    return Inference(tuple(evidence), tuple(doubts), (evolve(plain, carries_doubts=False), *onward))


def _is_helper(call: Call, environment: Environment) -> bool:
    """A known command is judged by its arguments, not by all that its shadow can do."""
    catalogue = environment.catalogue
    return (
        call.route is Route.BARE
        and call.name in environment.functions
        and (call.name in catalogue.function_names or not catalogue.rules_for(call))
    )


def _doubts(call: Call, arguments: Arguments, environment: Environment) -> Iterator[Doubt]:
    catalogue = environment.catalogue
    if call.is_computed or call.name in EVALUATORS:
        upstream = call.setting.upstream if call.name in EVALUATORS else None
        piped = [*(word.source for word in upstream.words), "|"] if upstream else []
        yield Doubt(call.line, " ".join([*piped, call.spelled()]), _COMPUTED_KINDS[call.route], True)
    elif catalogue.understands(call):
        if kinds := hanging_on_variables(arguments, catalogue.rules_for(call)):
            yield Doubt(call.line, call.spelled(), kinds)
    elif catalogue.is_picker(call):
        if any(runs in word.text for word in call.arguments for runs in _PICKER_ACTIONS):
            yield Doubt(call.line, call.spelled(), HAZARDS - {_PROMPT.kind})
    elif call.name not in environment.shadows.originals and not only_asks_for_help(arguments):
        yield Doubt(call.line, call.spelled(), HAZARDS)
