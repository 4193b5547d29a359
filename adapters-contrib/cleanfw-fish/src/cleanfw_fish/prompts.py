"""Whether a call waits for an answer, and whether its function offers a way around that."""

import re
from collections.abc import Iterable, Sequence

from cleanfw_fish.arguments import Arguments
from cleanfw_fish.calls import Call, calls_in
from cleanfw_fish.evidence import Basis
from cleanfw_fish.guards import Outcome, depends_on, ruled_out
from cleanfw_fish.syntax import Command, Word
from cleanfw_fish.variables import assignments, read_arguments

_HATCHES = ("yes", "force", "silent", "assume-yes", "no-confirm", "noconfirm", "non-interactive")
_HATCH_FLAG = re.compile(rf"(?<![\w-])(--({'|'.join(_HATCHES)})|-y)(?![\w-])")
_OPTION_SPEC = re.compile(r"(?:(\w)[/-])?([\w-]+)")
_TESTS = ("test", "[", "set", "contains", "string", "case")
_TERMINAL_TESTS = (["isatty"], ["isatty", "stdin"], ["isatty", "0"], ["test", "-t", "0"])
# Of -i and the flags that cancel it, the last one wins. GNU cp still asks after -f.
_CANCELS_ASKING = {
    "rm": ("-f", "--force"),
    "mv": ("-f", "--force", "-n", "--no-clobber"),
    "ln": ("-f", "--force"),
    "cp": ("-n", "--no-clobber"),
}


def reads_terminal(call: Call) -> Basis | None:
    if call.name != "read" or call.setting.fed:
        return None
    arguments = read_arguments(call)
    if arguments.has(("-h", "--help")):
        return None
    if arguments.has(("-p", "-P", "--prompt", "--prompt-str")):
        return Basis.DIRECT
    # With no prompt, these are how a filter consumes the pipe that its caller gives it.
    is_filter = call.setting.loop_condition or arguments.has(("-z", "--null"))
    return Basis.POSSIBLE if is_filter else Basis.DIRECT


def asks_per_file(call: Call, arguments: Arguments, forced_flags: Sequence[str] = ()) -> bool:
    """`forced_flags` are those that a shadow puts before the caller's."""
    if call.program not in _CANCELS_ASKING or call.setting.fed:
        return False
    asks = False
    for flag in (*forced_flags, *arguments.flags):
        if flag in ("-i", "-I", "--interactive"):
            asks = True
        elif flag in _CANCELS_ASKING[call.program]:
            asks = False
    return asks and "never" not in (word.text for word in arguments.values_of(("--interactive",)))


def passes_hatch(call: Call) -> bool:
    return any(_HATCH_FLAG.fullmatch(word.text) for word in call.arguments)


class EscapeHatch:
    """Supposes that a function runs on a terminal and was given `--yes` or the like."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._flags = {_flag_variable(name) for name in (*_HATCHES, "y")}
        self._derived: set[str] = set()
        for call in calls:
            if call.name == "argparse":
                self._flags |= _short_flag_variables(call.arguments)
            for assignment in assignments(call):
                if assignment.values is not None and (
                    any(map(self._mentions_hatch, assignment.values))
                    or self._is_switch(assignment.values, call)
                ):
                    self._derived.add(assignment.name)

    def avoids(self, call: Call) -> bool:
        guards = call.setting.guards
        return ruled_out(guards, self._with_flag) or ruled_out(guards, _on_terminal)

    def _is_switch(self, values: Sequence[Word], call: Call) -> bool:
        """A constant that is assigned only with the flag, or only without it."""
        setting = call.setting
        deciding = [setting.nearest_guard] if setting.nearest_guard else []
        return all(value.is_literal for value in values) and depends_on(deciding, self._with_flag)

    def _mentions_hatch(self, word: Word) -> bool:
        return bool(word.variables & (self._flags | self._derived)) or any(
            self._tests_flag(Command((call.word, *call.arguments))) is not Outcome.OPEN
            for substitution in word.substitutions
            for call in calls_in(substitution.jobs)
        )

    def _with_flag(self, command: Command) -> Outcome:
        outcome = self._tests_flag(command)
        name, *words = command.words
        if outcome is Outcome.OPEN and name.text in _TESTS and any(map(self._mentions_hatch, words)):
            return Outcome.DECIDED
        return outcome

    def _tests_flag(self, command: Command) -> Outcome:
        """By the command's own words, leaving its substitutions aside."""
        name, *words = command.words
        texts = [word.text for word in words]
        named = {text.partition("[")[0] for text in texts} if name.text == "set" else set()
        variables = named.union(*(word.variables for word in words))
        has_flag = any(word.is_literal and _HATCH_FLAG.search(word.text) for word in words)
        if variables & self._flags:
            if name.text == "set" or texts[:1] == ["-n"]:
                return Outcome.TRUE
            return Outcome.FALSE if texts[:1] == ["-z"] else Outcome.DECIDED
        if has_flag and name.text in ("contains", "case", "string"):
            return Outcome.TRUE
        if has_flag and name.text in ("test", "["):
            return Outcome.FALSE if "!=" in texts or "!" in texts else Outcome.TRUE
        # A variable that holds `true` or `false` can be run as a command.
        if (variables if name.text in _TESTS else name.variables) & self._derived:
            return Outcome.DECIDED
        return Outcome.OPEN


def _on_terminal(command: Command) -> Outcome:
    words = [word.text for word in command.words]
    return Outcome.TRUE if words in _TERMINAL_TESTS else Outcome.OPEN


def _flag_variable(option: str) -> str:
    return "_flag_" + option.replace("-", "_")


def _short_flag_variables(specs: Iterable[Word]) -> set[str]:
    """`argparse f/force` sets `_flag_f` as well."""
    matches = [_OPTION_SPEC.fullmatch(spec.text) for spec in specs]
    return {_flag_variable(m[1]) for m in matches if m and m[1] and m[2] in _HATCHES}
