"""Which paths a call runs or loads, as opposed to those that it merely mentions."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from fnmatch import fnmatchcase

from cleanfw import Host, IncompleteError
from cleanfw_adapters.general.launchers.shell import MENTIONS, UNKNOWN, Call


class Use(Enum):
    RUNS = auto()
    SOURCES = auto()
    """A script that runs in the caller's own shell."""
    READS = auto()
    """A folder. Only the item that it lies in is needed."""
    SEARCHES = auto()
    """A folder of commands."""


MODULE = "<module>"
"""Stands for a variable whose value a script imports."""
_MAX_MATCHES = 20
_ENDINGS = {
    **dict.fromkeys(("node", "nodemon", "electron", "tsx"), (".js", ".ts", "/package.json")),
    "python": ("/__main__.py",),
}
_READERS = frozenset(
    {
        *("cat", "bat", "less", "more", "head", "tail", "grep", "rg", "sed", "diff", "jq", "wc", "tee"),
        *("cp", "mv", "ln", "scp", "rsync", "tar", "zip", "restic", "borg", "rclone", "xdg-open", "open"),
        *("vi", "vim", "nvim", "nano", "emacs", "hx", "micro", "code", "codium", "cursor", "zed", "subl"),
    }
)
_DATA = (".md", ".rst", ".txt", ".log", ".csv", ".pdf", ".png", ".svg", ".ico", ".lock", ".pid", ".db")
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh", ".jar", ".so")
_LOADED = re.compile(r"(?!GOPATH|CDPATH)[A-Z0-9_]*(?<!_)PATH|(\w+_LIBRARY|NODE|GEM|LUA)_PATH|LD_PRELOAD")
_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX")
_NOT_NEEDED = re.compile(r"--?[\w-]*(cache|exclude|ignore|store|target-dir)[\w-]*")
_ENTERS = ("-C", "--chdir", "--cwd", "--dir", "--directory", "--prefix", "--project", "--working-directory")
_PYTHON = ("pyproject.toml", "Pipfile", "requirements.txt")
_RUNNERS = {
    # A tool that runs the project around it: the subcommands that do, and the files that mark the project.
    "npm": (("start", "run", "run-script", "exec", "x", "test", "restart"), ("package.json",)),
    **dict.fromkeys(("pnpm", "yarn", "bun", "pm2"), ((), ("package.json",))),
    "deno": (("run", "task", "serve"), ("deno.json", "deno.jsonc", "package.json")),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch", "pixi"), (("run", "shell"), _PYTHON)),
    "cargo": (("run", "r"), ("Cargo.toml",)),
    "make": ((), ("Makefile", "makefile", "GNUmakefile")),
    "just": ((), ("justfile", "Justfile")),
}


def uses(call: Call, host: Host) -> Iterator[tuple[str, Use]]:
    for name, value in call.settings:
        yield from _set(name, value, host)
    if not call.words:
        return
    first, *arguments = call.words
    program = os.path.basename(first)
    if "/" in first:
        for path in _matches(_absolute(first, call.cwd), host):
            yield path, Use.READS if os.path.isdir(path) else Use.RUNS
    if program in MENTIONS or "cleanfw" in map(os.path.basename, call.words):
        return
    options = _with_options(arguments)
    enters = (*_ENTERS, "-P") if program == "poetry" else _ENTERS
    cwd = next((_absolute(word, call.cwd) for option, word in options if option in enters), call.cwd)
    for option, word in options:
        if ("/" in word or cwd) and not _NOT_NEEDED.fullmatch(option):
            # It may be a list, such as a class path, or a container's mount.
            for part in dict.fromkeys(
                [word, *(one for one in word.split(":") if one[:1] == "/" != one[1:2])]
            ):
                yield from _argument(program, part, cwd, host)
    if cwd:
        yield from ((path, Use.RUNS) for path in _implied(call.words, cwd, host) if os.path.isfile(path))


def _set(name: str, value: str, host: Host) -> Iterator[tuple[str, Use]]:
    """A variable that names a folder mostly says where to keep a cache, so only search paths count."""
    for path in value.split(":"):
        if name == MODULE:
            yield from _script("node", path)
        if not path.startswith("/") or not os.path.exists(path):
            continue
        if not os.path.isdir(path):
            if path.endswith(_SCRIPTS) or os.access(path, os.X_OK):
                yield path, Use.RUNS
        elif name == "PATH":
            yield path, Use.SEARCHES
        elif name in _ENVIRONMENTS or _LOADED.fullmatch(name):
            yield path, Use.READS


def _with_options(arguments: list[str]) -> list[tuple[str, str]]:
    """Each argument that could be a path, after the option that it belongs to."""
    pairs = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word.startswith("-") or "=/" in word:
            before, _, word = word.partition("=")
        if word:
            pairs.append((before, word))
    return pairs


def _argument(program: str, word: str, cwd: str | None, host: Host) -> Iterator[tuple[str, Use]]:
    is_sourced = program in ("source", ".")
    if UNKNOWN in os.path.basename(word) or ("*" in os.path.basename(word) and not is_sourced):
        word = os.path.dirname(word)
    yield from _script(program, _absolute(word, cwd))
    for path in _matches(_absolute(word, cwd), host):
        if is_sourced and os.path.isfile(path):
            yield path, Use.SOURCES
        elif not os.path.isdir(path):
            is_data = program in _READERS or path.lower().endswith(_DATA)
            yield (os.path.dirname(path), Use.READS) if is_data else (path, Use.RUNS)
        elif "/" in word and program not in _READERS:
            yield path, Use.READS


def _script(program: str, path: str) -> Iterator[tuple[str, Use]]:
    """What an interpreter runs when it is given a folder, or a name without its suffix."""
    for ending in _ENDINGS.get(program.rstrip("0123456789."), ()) if path[:1] == "/" else ():
        if os.path.isfile(path + ending):
            yield path + ending, Use.RUNS


def _implied(words: list[str], cwd: str, host: Host) -> Iterator[str]:
    """Files that the call may run without naming them."""
    for place, word in enumerate(words):
        tool, following = os.path.basename(word), words[place + 1 :]
        if tool in ("npx", "bunx"):
            yield from (f"{cwd}/node_modules/.bin/{name}" for name in following if "/" not in name)
        elif word == "-m" and following:
            module = f"{cwd}/{following[0].replace('.', '/')}"
            yield from (f"{module}.py", f"{module}/__main__.py")
        elif tool in _RUNNERS:
            subcommands, manifests = _RUNNERS[tool]
            if not subcommands or not set(subcommands).isdisjoint(following):
                yield from _nearest(manifests, cwd, host)


def _nearest(names: tuple[str, ...], folder: str, host: Host) -> list[str]:
    while not (found := [path for name in names if os.path.isfile(path := f"{folder}/{name}")]):
        folder = os.path.dirname(folder)
        if host.home.is_relative_to(folder) or folder == "//":
            break
    return found[:1]


def _absolute(word: str, cwd: str | None) -> str:
    return word if word.startswith("/") else f"{cwd}/{word}" if cwd and word[:1] not in UNKNOWN else ""


def _matches(path: str, host: Host) -> list[str]:
    """What exists at `path`. One of its parts may hold wildcards, or something unknown."""
    pattern = path.replace(UNKNOWN, "*")
    if "*" not in pattern:
        status = host.stat(path) if path else None
        return [path] if status and not stat.S_ISCHR(status.st_mode) else []
    folder = pattern[: pattern.index("*")].rpartition("/")[0]
    part, slash, rest = pattern[len(folder) + 1 :].partition("/")
    found = []
    with suppress(IncompleteError):
        names = [entry.path for entry in host.entries(folder) if fnmatchcase(entry.name, part)]
        found = [name + slash + rest for name in names[: 10 * _MAX_MATCHES] if host.stat(name + slash + rest)]
    return found[:_MAX_MATCHES]
