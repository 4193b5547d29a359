"""Whether a shadow gives one call the behaviour of the real command."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from attrs import evolve, frozen

from cleanfw_fish.arguments import split
from cleanfw_fish.calls import Call, Route
from cleanfw_fish.catalogue import ShadowRule
from cleanfw_fish.definitions import Definition
from cleanfw_fish.evidence import Basis
from cleanfw_fish.syntax import literal
from cleanfw_fish.tracing import Action, trace, values_of

_AUTOMATIC_COLOUR = ("--color", "--colour", "--color=auto", "--colour=auto", "--color=never")
_HARMLESS = {"mkdir": ("-p", "--parents")}
_BATS = ("bat", "batcat")
# With these, bat still copies its input unchanged into a pipe.
_BAT_HARMLESS = (*_AUTOMATIC_COLOUR, "-p", "-pp", "-P", "--plain", "--no-pager", "--no-paging")
_BAT_VALUED = ("--paging", "--pager", "--style", "--theme", "--language", "-l")
_TRASHERS = ("trash", "trash-put", "gio", "gtrash", "rip", "rmtrash", "kioclient", "kioclient5")


class _Effect(Enum):
    STOCK = auto()  # the real command with the caller's arguments, or as good as that
    ALTERED = auto()  # the real command, with other arguments or with its output diverted
    DIFFERENT = auto()  # known not to be what the real command does
    UNKNOWN = auto()


@frozen
class Conduct:
    """What a shadow does with one call."""

    self_limiting: Basis | None  # DIRECT: seen to step aside; POSSIBLE: it may; None: it does not
    may_spare_files: bool  # it may do something other than run the real command, such as use the trash

    @property
    def steps_aside(self) -> bool:
        return self.self_limiting is Basis.DIRECT


def by_settings(rule: ShadowRule, call: Call, flags: Sequence[str]) -> Conduct:
    """The user's word is taken for it."""
    expected = _expected(rule, call, flags)
    basis = {True: Basis.DIRECT, None: Basis.POSSIBLE, False: None}[expected]
    return Conduct(basis, rule.recoverable and not expected)


def by_reading(
    rule: ShadowRule,
    call: Call,
    flags: Sequence[str],
    functions: Mapping[str, Sequence[Definition]],
    originals: Mapping[str, str],
) -> Conduct:
    """The catalogue says for which calls the tag is meant; the shadow's source must bear that out."""
    expected = _expected(rule, call, flags)
    by_terminal = rule.self_limiting == "not-a-terminal"
    # Output that is not captured here may be captured by the function's caller.
    traced = evolve(call, setting=evolve(call.setting, captured=True)) if by_terminal else call
    traces = [trace(definition, traced, functions) for definition in functions[call.name]]
    runs = [{_effect(action, call, originals) for action in run} for t in traces for run in t.runs]
    is_whole = all(t.runs for t in traces)
    stock = [run == {_Effect.STOCK} for run in runs]
    if is_whole and all(stock):
        basis: Basis | None = Basis.DIRECT if expected else Basis.POSSIBLE
    elif not is_whole or expected is None:
        basis = Basis.POSSIBLE
    elif expected:
        is_quiet = any(flag in rule.quiet_flags for flag in flags)
        basis = Basis.POSSIBLE if is_quiet or not all(_Effect.DIFFERENT in run for run in runs) else None
    else:
        basis = Basis.POSSIBLE if any(stock) and not all(t.is_exact for t in traces) else None
    actions = [run for t in traces for run in t.runs]
    always_real = is_whole and all(any(_is_real(a, call, originals) for a in run) for run in actions)
    uses_trash = any(action.call.program in _TRASHERS for run in actions for action in run)
    # Short of a sign of the trash, a flag such as -f is taken to mean what it says.
    return Conduct(
        basis, rule.recoverable and (uses_trash or not (always_real or (expected and not is_whole)))
    )


def _expected(rule: ShadowRule, call: Call, flags: Sequence[str]) -> bool | None:
    match rule.self_limiting:
        case None:
            return None
        case "any-flag":
            # The shadow looks at whole words, so `-r` is excepted and `-rv` is not.
            words = (word.text for word in call.arguments)
            return any(word.startswith("-") and word not in rule.except_flags for word in words)
        case "not-a-terminal":
            return call.setting.captured or any(flag in rule.quiet_flags for flag in flags)
        case condition:
            return condition == "always"


def _is_real(action: Action, call: Call, originals: Mapping[str, str]) -> bool:
    inner = action.call
    if inner.name in ("sudo", "doas", "env", "command"):
        return any(word.text == call.name for word in inner.arguments)
    is_program = inner.route is not Route.BARE or "/" in inner.name
    return (is_program and inner.program == call.name) or originals.get(inner.name) == call.name


def _effect(action: Action, call: Call, originals: Mapping[str, str]) -> _Effect:
    program = action.call.program
    spelled = " ".join(word.text for word in action.call.arguments).replace("=", " ")
    if program in _TRASHERS or any(f"--{o} always" in spelled for o in ("color", "colour", "decorations")):
        return _Effect.DIFFERENT
    added = _added(action.values, values_of(call))
    is_plain = added is not None and not action.call.setting.captured
    if _is_real(action, call, originals):
        harmless = _HARMLESS.get(call.name, _AUTOMATIC_COLOUR)
        return _Effect.STOCK if is_plain and set(added or ()) <= set(harmless) else _Effect.ALTERED
    if call.name == "cat" and program in _BATS and is_plain:
        options = split([literal(value, 0) for value in added or ()], _BAT_VALUED)
        if options.has(("-f", "--force-colorization")):
            return _Effect.DIFFERENT
        # bat has no use for most of cat's own flags.
        has_flags = any(value.startswith("-") and value != "-" for value in values_of(call))
        if not (has_flags or options.operands) and set(options.flags) <= {*_BAT_HARMLESS, *_BAT_VALUED}:
            return _Effect.STOCK
    return _Effect.UNKNOWN


def _added(passed: Sequence[str] | None, given: Sequence[str]) -> Sequence[str] | None:
    """What stands before the caller's arguments, if those are passed on whole."""
    if passed is None or (start := len(passed) - len(given)) < 0 or passed[start:] != given:
        return None
    return passed[:start]
