"""A helper's code as it reads with one caller's arguments in place of `$argv` and its parameters."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import evolve, frozen

from cleanfw_fish.arguments import split
from cleanfw_fish.calls import Call, calls_in
from cleanfw_fish.conditions import reference
from cleanfw_fish.definitions import Definition
from cleanfw_fish.parser import parse_snippet
from cleanfw_fish.syntax import ParseError, Word, literal
from cleanfw_fish.tracing import INSPECTORS
from cleanfw_fish.variables import assignments
from cleanfw_fish.wrappers import unwrapped

MAX_WORDS = 100  # in one command or variable; past that, the arguments are not put in

_Bindings = dict[str, tuple[Word, ...]]
_INERT = INSPECTORS | {"echo", "printf", "for", "function", "return", "set_color"}


@frozen
class Forwarded:
    helper: Definition
    conditional: frozenset[int]  # lines that the helper may skip, depending on these arguments


def forwarded(helper: Definition, arguments: Sequence[Word]) -> Forwarded | None:
    """None if the arguments reach no command."""
    bindings: _Bindings = {"argv": tuple(arguments)}
    for index, name in enumerate(helper.parameters):
        bindings[name] = tuple(arguments[index : index + 1])
    derived = set(bindings)
    calls: list[Call] = []
    conditional = set()
    reached = False
    replaced: set[Word] = set()
    for call in helper.calls:
        new = _substituted(call, bindings) if call.name not in _INERT else call
        if new is not call and call.word not in replaced:
            try:
                inner = list(unwrapped(_evaluated(new)))
            except ParseError:
                return None
            # What a wrapper runs follows it in `helper.calls`, and has just been worked out afresh.
            replaced.update(wrapped.word for wrapped in list(unwrapped([call]))[1:])
            calls += inner
            reached = True
            if _depends_on(call, derived):
                conditional.add(call.line)
        elif call.word not in replaced:
            calls.append(call)
        _rebind(call, bindings, derived)
    return Forwarded(evolve(helper, calls=tuple(calls)), frozenset(conditional)) if reached else None


def _words(words: Sequence[Word], bindings: Mapping[str, tuple[Word, ...]]) -> tuple[Word, ...]:
    result: list[Word] = []
    for word in words:
        found = reference(word)
        items = bindings[found[0]][found[1]] if found and found[0] in bindings else None
        # Quotes join a list into one word.
        result += [word] if items is None or (word.source[0] == '"' and len(items) != 1) else items
    return tuple(result)


def _substituted(call: Call, bindings: _Bindings) -> Call:
    before = (call.word, *call.arguments)
    after = _words(before, bindings)
    if after == before or not 0 < len(after) <= MAX_WORDS:
        return call
    return evolve(call, word=evolve(after[0], line=call.line), arguments=after[1:])


def _evaluated(call: Call) -> Iterator[Call]:
    """The command that `eval` is given, if every word of it is spelled out."""
    if call.name == "eval" and all(word.is_literal for word in call.arguments):
        code = literal(" ".join(word.text for word in call.arguments), call.line)
        if jobs := parse_snippet(code):
            yield from (evolve(c, word=evolve(c.word, line=call.line)) for c in calls_in(jobs, call.setting))
            return
    yield call


def _rebind(call: Call, bindings: _Bindings, derived: set[str]) -> None:
    if call.name == "argparse":
        derived.add("_flag_")
        if split(bindings.get("argv", ())).flags:
            bindings.pop("argv")
    options = split(call.arguments, stop_at_operand=True)
    if call.name == "set" and options.has(("-e", "--erase")):
        for word in options.operands:
            name, _, index = word.text.partition("[")
            held = bindings.pop(name, None)
            if held is not None and index == "1]" and not call.setting.nearest_guard:
                bindings[name] = held[1:]
    for assignment in assignments(call):
        values = assignment.values or ()
        is_derived = any(_mentions(word, derived) for word in values)
        words = _words(values, bindings)
        bindings.pop(assignment.name, None)
        if is_derived or _depends_on(call, derived):
            derived.add(assignment.name)
        is_certain = call.name == "set" and assignment.replaces and not call.setting.nearest_guard
        if is_derived and is_certain and words != values and len(words) <= MAX_WORDS:
            bindings[assignment.name] = words


def _depends_on(call: Call, names: Collection[str]) -> bool:
    tests = (test for guard in call.setting.guards for test in calls_in(guard.condition))
    return any(_tests(test, names) for test in tests)


def _tests(test: Call, names: Collection[str]) -> bool:
    if test.name == "set":
        # `set -q argv[1]` only asks whether there are arguments.
        return "_flag_" in names and any(word.text.startswith("_flag_") for word in test.arguments)
    return test.name != "count" and any(_mentions(word, names) for word in (test.word, *test.arguments))


def _mentions(word: Word, names: Collection[str]) -> bool:
    inner = (call for part in word.substitutions for call in calls_in(part.jobs))
    variables = ("_flag_" if name.startswith("_flag_") else name for name in word.variables)
    return any(name in names for name in variables) or any(_tests(call, names) for call in inner)
