"""The shape of fish source, reduced to what inference needs."""

from __future__ import annotations

from typing import Literal

from attrs import evolve, frozen

Joiner = Literal["and", "or"]


class ParseError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


@frozen
class Variable:
    name: str


@frozen(eq=False)
class Substitution:
    jobs: tuple[Job, ...]
    source: str  # between the parentheses


Part = str | Variable | Substitution


@frozen(eq=False)
class Word:
    text: str  # without its quotes; variables and substitutions as they were written
    parts: tuple[Part, ...]
    line: int
    source: str

    @property
    def is_literal(self) -> bool:
        return all(isinstance(part, str) for part in self.parts)

    @property
    def variables(self) -> set[str]:
        return {part.name for part in self.parts if isinstance(part, Variable)}

    @property
    def substitutions(self) -> list[Substitution]:
        return [part for part in self.parts if isinstance(part, Substitution)]

    def without_prefix(self, prefix: str) -> Word:
        """The value in a word such as `of=$disk`."""
        head, *rest = self.parts
        if not isinstance(head, str):
            return self
        head = head.removeprefix(prefix)
        parts = (head, *rest) if head else tuple(rest)
        return evolve(self, text=self.text.removeprefix(prefix), parts=parts)


def literal(text: str, line: int) -> Word:
    return Word(text, (text,), line, text)


@frozen(eq=False)
class Redirect:
    operator: str  # with its descriptor: `2>`, `&>>`, `<`, `>&`
    target: Word

    @property
    def feeds_stdin(self) -> bool:
        return self.operator.removeprefix("0").startswith("<")

    @property
    def takes_stdout(self) -> bool:
        return self.operator.lstrip("1&").startswith(">") and not self.operator.endswith("&")

    @property
    def truncates(self) -> bool:
        return self.operator.lstrip("0123456789&") == ">"


@frozen(eq=False)
class Command:
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...] = ()
    decorator: str = ""  # `command`, `builtin` or `exec`
    assignments: tuple[Word, ...] = ()


@frozen(eq=False)
class Branch:
    """A body and the condition for running it. A `case` line stands as its own condition."""

    condition: tuple[Job, ...]
    body: tuple[Job, ...]


@frozen(eq=False)
class Block:
    keyword: str  # `function`, `if`, `switch`, `while`, `for` or `begin`
    words: tuple[Word, ...]  # what follows `function`, `switch` or `for`
    branches: tuple[Branch, ...]
    line: int
    last_line: int
    redirects: tuple[Redirect, ...] = ()


@frozen(eq=False)
class Stage:
    statement: Command | Block
    pipe: str = ""  # the operator that follows it


@frozen(eq=False)
class Job:
    stages: tuple[Stage, ...]
    joiner: Joiner | None = None  # `&&` and `||` are read as `and` and `or`
    negated: bool = False


@frozen(eq=False)
class Script:
    jobs: tuple[Job, ...]
    functions: tuple[Block, ...]  # at any depth, in source order
    comment_lines: frozenset[int]  # lines that hold a comment and nothing else
    fresh_lines: frozenset[int]  # lines that start outside any word, so a comment may go above
