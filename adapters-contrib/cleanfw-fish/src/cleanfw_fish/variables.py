"""Which variables a call assigns."""

from collections.abc import Iterable

from attrs import frozen

from cleanfw_fish.arguments import Arguments, split
from cleanfw_fish.calls import Call
from cleanfw_fish.syntax import Word

MAX_LOOK_BACK = 200  # earlier calls that are followed to explain a variable or a path

_READ_VALUED = (
    *("-c", "-d", "-n", "-p", "-P", "-R"),
    *("--command", "--delimiter", "--nchars", "--prompt", "--prompt-str", "--right-prompt"),
)


@frozen
class Assignment:
    name: str
    values: tuple[Word, ...] | None  # None: whatever standard input holds
    replaces: bool = True


def read_arguments(call: Call) -> Arguments:
    return split(call.arguments, _READ_VALUED)


def flags_by_variable(calls: Iterable[Call]) -> dict[str, list[str]]:
    """The options that each variable holds at some point, as after `set mode --force`."""
    held: dict[str, list[str]] = {}
    for call in calls:
        for assignment in assignments(call):
            if flags := split(assignment.values or ()).flags:
                held.setdefault(assignment.name, []).extend(flags)
    return held


def assignments(call: Call) -> list[Assignment]:
    if call.name == "for" and call.arguments:
        return [Assignment(call.arguments[0].text, call.arguments[2:])]
    if call.name == "read":
        return [Assignment(word.text, None) for word in read_arguments(call).operands]
    if call.name != "set":
        return []
    arguments = split(call.arguments, stop_at_operand=True)
    if not arguments.operands or arguments.has(("-q", "--query", "-e", "--erase", "-S", "--show")):
        return []
    name, index, _ = arguments.operands[0].text.partition("[")
    adds = bool(index) or arguments.has(("-a", "--append", "-p", "--prepend"))
    return [Assignment(name, arguments.operands[1:], replaces=not adds)]
