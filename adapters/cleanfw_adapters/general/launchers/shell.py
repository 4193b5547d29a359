"""Shell text as a list of calls. It is read, never run, and loosely enough for sh, bash, zsh and fish alike.

`shlex` would stop at the first quote that spans lines, and knows neither variables nor `cd`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

UNKNOWN = "\ue000"
"""Stands for what only running the text could tell."""
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.DOTALL)
MENTIONS = frozenset(
    {
        *("echo", "printf", "print", "logger", "notify-send", "test", "[", "[[", "case", "for", "ssh"),
        *("ls", "du", "df", "ncdu", "find", "tree", "stat", "mkdir", "touch", "chmod", "chown"),
        *("rm", "rmdir", "trash", "trash-put", "cd", "pushd", "git", "complete"),
    }
)
"""Commands that neither run nor need what they are given."""

_MAX_NESTING = 4
_MAX_LINE = 1 << 14
_PREFIXES = frozenset(
    {
        *("if", "then", "elif", "else", "do", "while", "until", "!", "and", "or", "not", "begin"),
        *("exec", "command", "builtin", "env", "sudo", "doas", "nohup", "nice", "setsid", "time"),
        *("export", "local", "readonly", "declare", "typeset"),
    }
)
_TOKEN = re.compile(
    r"""(?P<comment>\#.*)|(?P<redirect>[0-9&]?[<>]+&?)|(?P<operator>[;&|()])"""
    r"""|(?:[^\s;&|()<>"'\\]++|\\.|"(?:[^"\\]++|\\.)*+"|'[^']*+')++"""
)
_QUOTED = re.compile(r"""\\(.)|"((?:[^"\\]++|\\.)*+)"|'([^']*+)'""")
_SUBSTITUTION = re.compile(r"[$<]\(([^()]*+)\)|`([^`]*+)`")
_VARIABLE = re.compile(r"\$(?:(\w+|[@*])|\{(?:env:)?(\w+)(?::?[-=]([^{}]*+)|([^{}]*+))\})")
_TELLING = re.compile(r"/(?!dev/null)|~|\w=|\b(?:cd|set|setenv|for|function)\s")
_NAME = re.compile(r"\$\{?(\w+)")
_TILDE = re.compile(r"(?:^|(?<=[=:]))~([\w.-]*)(?=[/:]|$)")


class Call(NamedTuple):
    """One simple command, with its variables filled in."""

    settings: list[tuple[str, str]]
    words: list[str]
    cwd: str | None
    line: int


class Shell:
    """Remembers variables and the working directory from one line to the next."""

    def __init__(self, variables: dict[str, str], cwd: str | None, origin: str = "") -> None:
        """`origin` is the folder of the script: a path with an unknown start is tried from there."""
        self.variables, self.cwd, self._origin = variables, cwd, origin
        self._in_function = False
        self._blocks: list[tuple[str, str | None]] = []

    def script(self, text: str) -> Iterator[Call]:
        for number, line in logical_lines(text):
            if self.cwd or self._may_lead_somewhere(line):
                yield from self.line(line, number)

    def _may_lead_somewhere(self, line: str) -> bool:
        """With no working directory, most lines can name no path, and are not worth splitting."""
        return bool(_TELLING.search(line)) or any(
            "/" in self.variables.get(name, "") for name in _NAME.findall(line)
        )

    def line(self, text: str, number: int, depth: int = 0) -> Iterator[Call]:
        if text.lstrip().startswith("#") or depth > _MAX_NESTING:
            return
        if text.rstrip() == "end" and self._in_function:  # fish's
            self.cwd, self._in_function = None, False
        self._in_function |= text.startswith("function ")
        text = text[:_MAX_LINE]
        for _ in range(_MAX_NESTING):
            if not (inner := _SUBSTITUTION.findall(text)):
                break
            for parts in inner:
                yield from self._nested("".join(parts), number, depth)
            text = _SUBSTITUTION.sub(UNKNOWN, text)
        words: list[str] = []
        redirected = False
        for token in _TOKEN.finditer(text):
            if token.lastgroup == "operator" or token[0] in ("{", "}"):
                yield from self.call(words, number, depth)
                self._block(token[0])
                words = []
            elif not token.lastgroup and not redirected:
                words.append(_QUOTED.sub(_unquoted, token[0]))
            redirected = token.lastgroup == "redirect"
        yield from self.call(words, number, depth)

    def call(self, words: Sequence[str], number: int, depth: int = 0) -> Iterator[Call]:
        """An argument vector, and any command line that it is given: `sh -c`, an alias."""
        settings, rest = [], list(words)
        while rest and ((found := ASSIGNMENT.fullmatch(rest[0])) or os.path.basename(rest[0]) in _PREFIXES):
            if found:
                settings.append((found[1], found[2]))
            del rest[0]
        if rest[:1] in (["set"], ["setenv"]) and (named := [word for word in rest[1:] if word[:1] != "-"]):
            settings, rest = [(named[0], ":".join(named[1:]))], []
        elif rest[:1] == ["for"] and rest[2:3] == ["in"]:
            self.variables[rest[1]] = self.expand(rest[-1])
        elif rest[:1] == ["fish_add_path"]:
            settings, rest = [("PATH", ":".join(rest[1:]))], []
        program = os.path.basename(rest[0]) if rest else ""
        if program in ("alias", "abbr"):
            for word in rest[2:] if "=" not in "".join(rest[1:2]) else ():
                yield from self._nested(word, number, depth)
            for word in rest[1:]:
                yield from self._nested(word.partition("=")[2], number, depth)
            return
        for word in (*(value for _, value in settings), *(() if program in MENTIONS else rest)):
            if " " in word:
                yield from self._nested(word, number, depth)
        settings = [(name, self.expand(value)) for name, value in settings]
        self.variables.update((name, value) for name, value in settings if name != "HOME")
        if program in ("cd", "pushd"):
            self.enter(next((word for word in rest[1:] if word[:1] != "-"), "~"))
        elif settings or rest:
            yield Call(settings, [self.expand(word) for word in rest], self.cwd, number)

    def enter(self, folder: str) -> None:
        folder = os.path.join(self.cwd or "", self.expand(folder + "/"))
        self.cwd = os.path.normpath(folder) if folder[0] == "/" and UNKNOWN not in folder else None

    def expand(self, word: str) -> str:
        if "$" in word:
            word = _VARIABLE.sub(self._value, _VARIABLE.sub(self._value, word)[:_MAX_LINE])[:_MAX_LINE]
        if "~" in word:
            word = _TILDE.sub(self._home, word)
        return self._origin + word[1:] if self._origin and word.startswith(UNKNOWN + "/") else word

    def _value(self, use: re.Match[str]) -> str:
        return UNKNOWN if use[4] else self.variables.get(use[1] or use[2]) or use[3] or UNKNOWN

    def _home(self, tilde: re.Match[str]) -> str:
        home = self.variables["HOME"]
        return home if tilde[1] in ("", self.variables.get("USER"), os.path.basename(home)) else tilde[0]

    def _nested(self, text: str, number: int, depth: int) -> Iterator[Call]:
        return Shell(self.variables, self.cwd, self._origin).line(text, number, depth + 1)

    def _block(self, mark: str) -> None:
        """A `cd` ends with the function or subshell that it is in."""
        if closing := {"(": ")", "{": "}"}.get(mark):
            self._blocks.append((closing, self.cwd))
        elif self._blocks and self._blocks[-1][0] == mark:
            self.cwd = self._blocks.pop()[1]
        elif mark == "}":  # it began on a line that was skipped, so with no working directory
            self.cwd = None


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, joined with those that continue it, and the number of its first."""
    parts: list[str] = []
    for number, line in enumerate([*text.replace("\r\n", "\n").split("\n"), ""], 1):
        if line.endswith("\\") and not line.lstrip().startswith("#"):
            parts.append(line[:-1])
        elif line or parts:
            yield number - len(parts), " ".join([*parts, line])
            parts = []


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or part[3] or re.sub(r'\\(["$`\\])', r"\1", part[2] or "")
