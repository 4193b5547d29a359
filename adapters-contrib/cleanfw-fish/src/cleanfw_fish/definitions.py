"""What a script defines: functions, aliases, saved copies and key bindings."""

from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from attrs import frozen

from cleanfw_fish.arguments import split
from cleanfw_fish.calls import Call, calls_in
from cleanfw_fish.parser import parse_snippet
from cleanfw_fish.syntax import Block, Job, ParseError, Script, Word, literal
from cleanfw_fish.wrappers import unwrapped

MAX_CALLS = 5000  # in one function, or at the top level of one file


@frozen(eq=False)
class Definition:
    name: str
    path: Path
    line: int
    calls: tuple[Call, ...]
    block: Block | None = None  # None for an alias, which has no header

    @property
    def parameters(self) -> list[str]:
        words = [word.text for word in self.block.words[1:]] if self.block else []
        return [
            name.removeprefix("--argument-names=")
            for index, word in enumerate(words)
            if word == "-a" or word.startswith("--argument")
            for name in (word, *takewhile(lambda text: text[:1] != "-", words[index + 1 :]))
        ]


@frozen
class Contents:
    definitions: tuple[Definition, ...]
    copies: tuple[tuple[str, str], ...]  # `functions -c ORIGINAL COPY`
    bound: frozenset[str]  # commands that a `bind` runs
    calls: tuple[Call, ...]  # all of them, inside functions or not


def contents_of(script: Script, path: Path) -> Contents:
    """Raises ParseError for code that is past a bound."""
    functions = [
        Definition(block.words[0].text, path, block.line, _calls(block.branches[0].body), block)
        for block in script.functions
    ]
    calls = (*_calls(script.jobs), *(call for function in functions for call in function.calls))
    aliases = [alias for call in calls if call.name == "alias" for alias in _alias(call, path)]
    return Contents(
        (*functions, *aliases),
        tuple(copy for call in calls if call.name == "functions" for copy in _copy(call)),
        frozenset(name for call in calls if call.name == "bind" for name in _bound(call)),
        calls,
    )


def _calls(jobs: tuple[Job, ...]) -> tuple[Call, ...]:
    calls = tuple(islice(unwrapped(calls_in(jobs)), MAX_CALLS + 1))
    if len(calls) > MAX_CALLS:
        raise ParseError(calls[0].line, f"more than {MAX_CALLS} commands in one body")
    return calls


def _alias(call: Call, path: Path) -> Iterator[Definition]:
    texts = [word.text for word in split(call.arguments, stop_at_operand=True).operands]
    if len(texts) == 1:
        texts = texts[0].split("=", 1)
    if len(texts) < 2:
        return
    name, body = texts[0], " ".join(texts[1:])
    # As fish does, to keep an alias from calling itself.
    prefix = "command " if body.split()[:1] == [name] else ""
    code = literal(f"{prefix}{body} $argv", call.line)
    yield Definition(name, path, call.line, _calls(parse_snippet(code)))


def _copy(call: Call) -> Iterator[tuple[str, str]]:
    arguments = split(call.arguments)
    if arguments.has(("-c", "--copy")) and len(arguments.operands) == 2:
        yield arguments.operands[0].text, arguments.operands[1].text


def _bound(call: Call) -> Iterator[str]:
    arguments = split(call.arguments, ("-M", "--mode", "-m", "--sets-mode"), stop_at_operand=True)
    commands: tuple[Word, ...] = () if arguments.has(("-e", "--erase")) else arguments.operands[1:]
    for command in commands:
        yield from (inner.name for inner in calls_in(parse_snippet(command)))
