"""Find the command that `sudo`, `xargs`, `find -exec`, `sh -c` and the like go on to run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile

from attrs import evolve

from cleanfw_fish.arguments import split
from cleanfw_fish.calls import Call, Route, calls_in
from cleanfw_fish.parser import parse_snippet
from cleanfw_fish.syntax import ParseError, Word

MAX_WRAPPERS = 16

# Each wrapper's options that take a value.
_WRAPPERS = {
    "builtin": "",
    "caffeinate": "-t -w",
    "chronic": "",
    "command": "",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "flock": "-w -E --timeout",
    "grc": "-c",
    "ionice": "-c -n --class --classdata",
    "nice": "-n --adjustment",
    "nohup": "",
    "parallel": "-a -I -j -N -n -P --jobs",
    "pkexec": "--user",
    "proxychains": "-f",
    "proxychains4": "-f",
    "run0": "-u -g -D --user --group --chdir",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "systemd-inhibit": "--what --who --why --mode",
    "systemd-run": "-E -p -u --property --unit",
    "time": "-f -o --format --output",
    "timeout": "-k -s --kill-after --signal",
    "torsocks": "",
    "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
}
_TAKE_AN_OPERAND_FIRST = ("timeout", "flock")
_SHELL = re.compile(r"sh|bash|dash|zsh|fish|\$SHELL|\$fish(_(path|bin))?|\(status fish-path\)")
_RUN_PER_FILE = {
    "find": ("-exec", "-execdir", "-ok", "-okdir"),
    "fd": ("-x", "-X", "--exec", "--exec-batch"),
    "fdfind": ("-x", "-X", "--exec", "--exec-batch"),
}
_ASSIGNMENT = re.compile(r"\w+=")

WRAPPER_NAMES = frozenset(_WRAPPERS)


def unwrapped(calls: Iterable[Call], depth: int = 0) -> Iterator[Call]:
    """Each call, followed by the calls that it makes on the caller's behalf."""
    for call in calls:
        if depth > MAX_WRAPPERS:
            raise ParseError(call.line, f"more than {MAX_WRAPPERS} commands wrap each other")
        yield call
        yield from unwrapped(_inner_calls(call), depth + 1)


def search_roots(arguments: Sequence[Word]) -> list[Word]:
    """The directories that `find` starts from."""
    paths = dropwhile(lambda word: word.text in ("-H", "-L", "-P"), arguments)
    return list(takewhile(lambda word: not word.text.startswith(("-", "!", "(")), paths))


def _inner_calls(call: Call) -> Iterator[Call]:
    if call.program in _WRAPPERS:
        yield from _wrapped(call)
    elif call.program in _RUN_PER_FILE:
        yield from _per_file(call)
    elif _SHELL.fullmatch(call.program):
        # Simple commands read alike in every shell. The call stays unverifiable all the same.
        for script in split(call.arguments, ("-c", "--command")).values_of(("-c", "--command")):
            yield from (evolve(inner, route=Route.OTHER_SHELL) for inner in _quoted_calls(script, call))
    elif call.name == "trap":
        for script in split(call.arguments).operands[:1]:
            yield from _quoted_calls(script, call)


def _quoted_calls(script: Word, outer: Call) -> Iterator[Call]:
    for inner in calls_in(parse_snippet(script), outer.setting):
        redirects = (evolve(r, target=evolve(r.target, line=script.line)) for r in inner.redirects)
        yield evolve(inner, word=evolve(inner.word, line=script.line), redirects=tuple(redirects))


def _wrapped(call: Call) -> Iterator[Call]:
    arguments = split(call.arguments, _WRAPPERS[call.program].split(), stop_at_operand=True)
    bypasses = call.program in ("command", "builtin")
    if bypasses and set(arguments.flags) - {"--"}:
        return  # `command -q curl` only looks the name up
    operands = arguments.operands[call.program in _TAKE_AN_OPERAND_FIRST :]
    if words := tuple(dropwhile(lambda word: _ASSIGNMENT.match(word.text), operands)):
        route = Route.BYPASS if bypasses else Route.PROGRAM
        hidden = call.hidden_operands or call.program in ("xargs", "parallel")
        yield Call(words[0], words[1:], (), route, call.setting, hidden)


def _per_file(call: Call) -> Iterator[Call]:
    roots = search_roots(call.arguments) if call.program == "find" else []
    remaining = iter(call.arguments)
    for option in remaining:
        if option.text not in _RUN_PER_FILE[call.program]:
            continue
        if words := list(takewhile(lambda word: word.text not in (";", "+"), remaining)):
            arguments = [path for word in words[1:] for path in ((word.text == "{}" and roots) or [word])]
            yield Call(words[0], tuple(arguments), (), Route.PROGRAM, call.setting, not roots)
