"""The calls in launchers that are not shell scripts."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from cleanfw import IncompleteError
from cleanfw.kit import parse
from cleanfw_adapters.general.launchers.shell import ASSIGNMENT, UNKNOWN, Call, Shell, logical_lines
from cleanfw_adapters.general.launchers.uses import MODULE

_SPECIFIERS = {
    "h": "${HOME}",
    "u": "${USER}",
    "E": "${XDG_CONFIG_HOME}",
    "C": "${XDG_CACHE_HOME}",
    "D": "${XDG_DATA_HOME}",
    "S": "${XDG_STATE_HOME}",
    "%": "%",
}
_KEY = re.compile(r"\s*(\w+)\s*=\s*(.*)")
_JOB = re.compile(r"\s*(?:@\w+|(?:[^\s#]\S*\s+){4}\S+)\s+(.*)")
_LITERAL = re.compile(r"""["'`](?:file://)?(~?/[^"'`\n]{2,1024})["'`]""")
_IMPORT = re.compile(r"""\b(?:require|import|from)[\s(]*["'`]""")
_JSON_EXTRAS = re.compile(r'("(?:[^"\\]++|\\.)*+")|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+")|,(?=\s*+[]}])')
_SERVERS = re.compile(r"mcp|servers|^extensions$", re.IGNORECASE)
_MAX_DEPTH = 8


def unit(text: str, shell: Shell, related: str = "") -> Iterator[Call]:
    """A systemd unit or a desktop entry. `related` is the text of its drop-ins, which can set its folder."""
    keys, others = _keys(text), _keys(related)
    folders = [value for _, key, value in (*others, *keys) if key in ("WorkingDirectory", "Path")]
    for number, key, value in keys:
        if key == "Environment":
            yield from shell.line(value, number)
        elif key == "EnvironmentFile":
            yield from shell.call([".", value.lstrip("-")], number)
    for folder in dict.fromkeys(folders) or ["~"]:
        for number, key, value in keys:
            if key.startswith("Exec") or key == "TryExec":
                shell.enter(folder.lstrip("-").strip('"'))
                yield from shell.line(value.lstrip("-@:+!|"), number)


def _keys(text: str) -> list[tuple[int, str, str]]:
    return [
        (number, found[1], re.sub(r"%(.)", lambda use: _SPECIFIERS.get(use[1], UNKNOWN), found[2].strip()))
        for number, line in logical_lines(text)
        if (found := _KEY.match(line))
    ]


def crontab(text: str, shell: Shell, *, names_user: bool = False) -> Iterator[Call]:
    for number, line in enumerate(text.splitlines(), 1):
        shell.enter("~")
        if setting := _KEY.match(line):
            yield from shell.line(f"{setting[1]}={setting[2]}", number)
        elif job := _JOB.match(line):
            yield from shell.line(job[1].split(None, 1)[-1] if names_user and job[1] else job[1], number)


def literals(text: str, shell: Shell) -> Iterator[Call]:
    """The quoted paths in a script that is not for a shell. Each counts as a variable's value would."""
    for number, line in enumerate(text.split("\n"), 1):
        if "/" in line and not line.lstrip().startswith(("#", "//")):
            for path in _LITERAL.findall(line):
                is_library = "/site-packages" in path or "/node_modules" in path
                name = "LIBPATH" if is_library else MODULE if _IMPORT.search(line) else ""
                # It may be a command line, whose first word is the program.
                texts = dict.fromkeys((path, path.split()[0]))
                yield Call([(name, shell.expand(text)) for text in texts], [], None, number)


def kernel(text: str, shell: Shell) -> Iterator[Call]:
    yield from _server(_table(text, ".json"), text, shell)


def mcp_servers(text: str, shell: Shell, name: str) -> Iterator[Call]:
    """Editors and agents nest these differently, but all give a `command` below a key that says so."""

    def search(value: object, cwd: str | None, inside: bool, depth: int) -> Iterator[Call]:
        if isinstance(value, dict) and inside:
            yield from _server(value, text, Shell(dict(shell.variables), cwd))
        if isinstance(value, dict | list) and depth < _MAX_DEPTH:
            for key, child in value.items() if isinstance(value, dict) else (("", one) for one in value):
                folder = key if key.startswith("/") else cwd  # settings for one project
                yield from search(child, folder, inside or bool(_SERVERS.search(key)), depth + 1)

    if "command" in text or "cmd" in text:
        yield from search(_table(text, os.path.splitext(name)[1]), shell.cwd, False, 0)


def _table(text: str, suffix: str) -> dict[str, Any]:
    """A program starts nothing from settings that it cannot parse."""
    try:
        if suffix in (".toml", ".yaml"):
            return parse(text, "toml" if suffix == ".toml" else "yaml", suffix)
        try:
            return parse(text, "json", suffix)
        except IncompleteError:  # editors allow comments, and a comma after the last entry
            return parse(_LAST_COMMA.sub(r"\1", _JSON_EXTRAS.sub(r"\1", text)), "json", suffix)
    except IncompleteError:
        return {}


def _server(table: Mapping[str, Any], text: str, shell: Shell) -> Iterator[Call]:
    values = [table.get(key) for key in ("argv", "command", "cmd", "path", "args")]
    words = [
        word for one in values for word in (one if isinstance(one, list) else [one]) if isinstance(word, str)
    ]
    if not words:
        return
    if isinstance(folder := table.get("cwd"), str):
        shell.enter(folder)
    environment = table.get("env")
    settings = [f"{k}={v}" for k, v in environment.items()] if isinstance(environment, dict) else []
    telling = max(words, key=lambda word: ("/" in word, len(word)))
    line = text.count("\n", 0, max(text.find(telling), 0)) + 1
    yield from shell.call([*filter(ASSIGNMENT.fullmatch, settings), *words], line)
