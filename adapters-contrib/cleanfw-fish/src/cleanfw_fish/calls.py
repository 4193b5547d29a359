"""Flatten a body of code into its calls, each with the circumstances in which it runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from attrs import evolve, frozen

from cleanfw_fish.guards import MAX_GUARDS, Guard, deciding_guard, guards_after, guards_of_branches
from cleanfw_fish.syntax import Block, Command, Job, Redirect, Word, literal

_TERMINALS = ("/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Route(Enum):
    """How a name is looked up, which decides whether a function can stand in for it."""

    BARE = auto()
    BYPASS = auto()  # `command NAME` or `builtin NAME`
    PROGRAM = auto()  # through `sudo`, `xargs`, `exec` and the like
    OTHER_SHELL = auto()  # inside `fish -c` or `sh -c`, which have functions of their own


@frozen
class Setting:
    guards: frozenset[Guard] = frozenset()
    nearest_guard: Guard | None = None  # that of the innermost `if`, `case`, `and` or `or`
    fed: bool = False  # standard input is a pipe or a file
    captured: bool = False  # standard output is a pipe, a file or a substitution
    loop_condition: bool = False
    upstream: Command | None = None  # what feeds the pipe

    def under(self, guards: frozenset[Guard], nearest: Guard | None = None) -> Setting:
        return evolve(self, guards=self.guards | guards, nearest_guard=nearest or self.nearest_guard)


@frozen(eq=False)
class Call:
    """One command. A `for` or `function` line, and a block's redirections, are calls to the keyword."""

    word: Word
    arguments: tuple[Word, ...]
    redirects: tuple[Redirect, ...]
    route: Route
    setting: Setting
    hidden_operands: bool = False  # `xargs` supplies more
    decorator: str = ""

    @property
    def name(self) -> str:
        return self.word.text

    @property
    def program(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def line(self) -> int:
        return self.word.line

    @property
    def is_computed(self) -> bool:
        """The program's name comes from a variable or a substitution."""
        return not self.word.is_literal and not any(
            isinstance(part, str) and "/" in part for part in self.word.parts[-1:]
        )

    def spelled(self) -> str:
        return " ".join([self.decorator, *(word.source for word in (self.word, *self.arguments))]).lstrip()


def calls_in(jobs: Iterable[Job], setting: Setting | None = None) -> Iterator[Call]:
    """In the order they run. The body of a nested function belongs to that function."""
    setting = setting or Setting()
    chain: tuple[Job, ...] = ()
    for job in jobs:
        own = frozenset([Guard(chain, job.joiner == "and")] if job.joiner and chain else [])
        yield from _job_calls(job, setting.under(own, *own) if own else setting)
        chain = (*chain[-MAX_GUARDS:], job) if job.joiner else (job,)
        if len(setting.guards) < MAX_GUARDS and (later := guards_after(job, own)):
            setting = setting.under(later)


def _job_calls(job: Job, outer: Setting) -> Iterator[Call]:
    setting = outer
    for stage in job.stages:
        statement = stage.statement
        if stage.pipe and not stage.pipe.startswith("2"):
            setting = evolve(setting, captured=True)
        setting = _redirected(setting, statement.redirects)
        words = [*statement.words, *(redirect.target for redirect in statement.redirects)]
        if isinstance(statement, Command):
            yield from _substituted([*statement.assignments, *words], outer)
            yield _command_call(statement, setting)
        else:
            yield from _substituted(words, outer)
            yield from _block_calls(statement, setting)
        if stage.pipe:
            upstream = statement if isinstance(statement, Command) else None
            setting = evolve(outer, fed=True, upstream=upstream)


def _substituted(words: Iterable[Word], setting: Setting) -> Iterator[Call]:
    for word in words:
        for substitution in word.substitutions:
            # It reads the shell's own input, even in a block that a pipe or a file feeds.
            inner = evolve(setting, captured=True, fed=False, upstream=None)
            yield from calls_in(substitution.jobs, inner)


def _command_call(command: Command, setting: Setting) -> Call:
    route = {"": Route.BARE, "exec": Route.PROGRAM}.get(command.decorator, Route.BYPASS)
    name, *arguments = command.words
    return Call(name, tuple(arguments), command.redirects, route, setting, decorator=command.decorator)


def _block_calls(block: Block, setting: Setting) -> Iterator[Call]:
    if block.redirects or block.keyword in ("for", "function"):
        keyword = literal(block.keyword, block.line)
        yield Call(keyword, block.words, block.redirects, Route.PROGRAM, setting)
    if block.keyword == "function":
        return
    for branch, before, inside in guards_of_branches(block):
        testing = evolve(setting.under(before), loop_condition=block.keyword == "while")
        yield from calls_in(branch.condition, testing)
        yield from calls_in(branch.body, setting.under(inside, deciding_guard(before, inside)))


def _redirected(setting: Setting, redirects: Iterable[Redirect]) -> Setting:
    for redirect in redirects:
        elsewhere = redirect.target.text not in _TERMINALS
        if redirect.feeds_stdin and redirect.target.text != "/dev/stdin":
            setting = evolve(setting, fed=elsewhere and not redirect.operator.endswith("&"))
        elif redirect.takes_stdout:
            setting = evolve(setting, captured=elsewhere)
    return setting
