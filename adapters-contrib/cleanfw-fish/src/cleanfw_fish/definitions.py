"""What a script defines: functions, aliases, saved copies and key bindings."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from attrs import frozen

from cleanfw_fish.arguments import Arguments, split
from cleanfw_fish.calls import Call, Route, Setting, calls_in
from cleanfw_fish.parser import parse_snippet
from cleanfw_fish.syntax import Block, Job, ParseError, Script, Word, literal
from cleanfw_fish.variables import MAX_LOOK_BACK, assignments
from cleanfw_fish.wrappers import unwrapped

MAX_CALLS = 5000  # in one function, or at the top level of one file

_FUNCTION_VALUED = (
    *("-a", "-d", "-e", "-j", "-p", "-s", "-v", "-V", "-w"),
    *("--argument", "--argument-names", "--description", "--inherit-variable", "--wraps"),
    *("--on-event", "--on-job-exit", "--on-process-exit", "--on-signal", "--on-variable"),
)


@frozen(eq=False)
class Definition:
    name: str
    path: Path
    calls: tuple[Call, ...]
    statement: Call  # the `function` or `alias` line
    block: Block | None = None  # None for an alias, which has no header
    inherited: tuple[Call, ...] = ()  # what set the variables that it takes with --inherit-variable
    body: tuple[Job, ...] = ()

    @property
    def line(self) -> int:
        return self.statement.line

    @property
    def parameters(self) -> list[str]:
        options = function_options(self.statement)
        named = options.values_of(("-a", "--argument-names", "--argument"))
        return [word.text for word in (*named, *options.operands[1:])] if named else []


@frozen
class Contents:
    definitions: tuple[Definition, ...]
    copies: tuple[tuple[str, str], ...]  # `functions -c ORIGINAL COPY`
    bound: frozenset[str]  # commands that a `bind` runs
    calls: tuple[Call, ...]  # all of them, inside functions or not
    top_level: Definition  # the code outside any function, which runs when the file is loaded


def contents_of(script: Script, path: Path) -> Contents:
    """Raises ParseError for code that is past a bound."""
    bodies = {block: _calls(block.branches[0].body) for block in script.functions}
    scopes = (_calls(script.jobs), *bodies.values())
    statements = {
        call.arguments[0]: (call, _inherited(call, scope, index))
        for scope in scopes
        for index, call in enumerate(scope)
        if call.name == "function" and call.arguments
    }
    functions = []
    for block, body in bodies.items():
        statement, inherited = statements[block.words[0]]
        jobs = block.branches[0].body
        functions.append(Definition(block.words[0].text, path, body, statement, block, inherited, jobs))
    calls = tuple(call for scope in scopes for call in scope)
    aliases = [alias for call in calls if call.name == "alias" for alias in _alias(call, path)]
    return Contents(
        (*functions, *aliases),
        tuple(copy for call in calls if call.name == "functions" for copy in _copy(call)),
        frozenset(name for call in calls if call.name == "bind" for name in _bound(call)),
        calls,
        Definition("", path, scopes[0], Call(literal("", 1), (), (), Route.PROGRAM, Setting())),
    )


def function_options(statement: Call) -> Arguments:
    return split(statement.arguments, _FUNCTION_VALUED)


def _inherited(statement: Call, scope: Sequence[Call], index: int) -> tuple[Call, ...]:
    names = {word.text for word in function_options(statement).values_of(("-V", "--inherit-variable"))}
    earlier = scope[max(0, index - MAX_LOOK_BACK) : index] if names else ()
    return tuple(call for call in earlier if any(a.name in names for a in assignments(call)))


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
    jobs = parse_snippet(code)
    yield Definition(name, path, _calls(jobs), call, body=jobs)


def _copy(call: Call) -> Iterator[tuple[str, str]]:
    arguments = split(call.arguments)
    if arguments.has(("-c", "--copy")) and len(arguments.operands) == 2:
        yield arguments.operands[0].text, arguments.operands[1].text


def _bound(call: Call) -> Iterator[str]:
    arguments = split(call.arguments, ("-M", "--mode", "-m", "--sets-mode"), stop_at_operand=True)
    commands: tuple[Word, ...] = () if arguments.has(("-e", "--erase")) else arguments.operands[1:]
    for command in commands:
        yield from (inner.name for inner in calls_in(parse_snippet(command)))
