"""The user's settings for npm, which pnpm, Yarn and Bun read too, and for Yarn 1."""

import configparser
import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cleanfw import Host, IncompleteError
from cleanfw.kit import Expand, Place, every, expanded, first, home

_MAX_RC = 1 << 20
Reader = Callable[[Path, Host], dict[str, str]]


def read_npmrc(file: Path, host: Host) -> dict[str, str]:
    """The settings in one file, with variables as they are written."""
    # Keys hold addresses, so a colon separates nothing and letter case matters.
    parser = configparser.RawConfigParser(
        delimiters=("=",), strict=False, allow_no_value=True, inline_comment_prefixes=(";", "#")
    )
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    with suppress(configparser.Error):
        parser.read_file(["[\0]", *_lines(file, host)])
    return {
        key.strip("\"'"): value.strip("\"'") for key, value in parser["\0"].items() if isinstance(value, str)
    }


def read_yarnrc(file: Path, host: Host) -> dict[str, str]:
    settings = {}
    for line in _lines(file, host):
        with suppress(ValueError):
            key, value = shlex.split(line, comments=True)
            settings[key.removeprefix("--")] = value
    return settings


def _lines(file: Path, host: Host) -> list[str]:
    try:
        return [line.strip() for line in host.read_text(file, _MAX_RC, follow=True).split("\n")]
    except IncompleteError:
        return []


def with_variables(value: str, host: Host) -> str:
    """`value` with each `${NAME}` and `${NAME:-default}` replaced; empty if one is not set."""
    value = re.sub(
        r"\$\{(\w+)\??(?::?-([^}]*))?\}", lambda use: host.environ.get(use[1]) or use[2] or "\0", value
    )
    return "" if "\0" in value else value


def in_environment(*names: str) -> Place:
    """The paths in these variables, which are matched in any letter case."""

    def find(host: Host) -> list[Path]:
        values = [value for name, value in host.environ.items() if name.lower() in names]
        return [path for value in values for path in _path(value, host)]

    return Place(find, (*names, *map(str.upper, names)))


def in_files(files: Place, key: str, read: Reader = read_npmrc) -> Place:
    def find(host: Host) -> list[Path]:
        return [path for file in files(host) for path in _path(read(file, host).get(key, ""), host)]

    return Place(find, files.variables)


def _path(value: str, host: Host) -> list[Path]:
    return [
        Path(os.path.normpath(path)) for path in expanded(with_variables(value, host), host, Expand.TILDE)
    ]


def _above(program: str) -> Place:
    """The folder above the `bin` that really holds a program."""

    def find(host: Host) -> Iterator[Path]:
        if found := host.which(program):
            yield Path(os.path.realpath(found)).parent.parent

    return Place(find)


_USER = first(in_environment("npm_config_userconfig"), home(".npmrc"))
_BUILTIN = _above("npm") / "npmrc"
_PREFIXES = every(
    in_environment("npm_config_prefix"), in_files(every(_USER, _BUILTIN), "prefix"), _above("node")
)
_GLOBAL = first(
    in_environment("npm_config_globalconfig"),
    in_files(every(_USER, _BUILTIN), "globalconfig"),
    first(in_environment("npm_config_prefix"), in_files(every(_USER, _BUILTIN), "prefix"), _above("node"))
    / "etc/npmrc",
)
NPMRC = every(_USER, _GLOBAL, _BUILTIN)
"""The strongest first."""
NPM_PREFIXES = every(_PREFIXES, in_files(_GLOBAL, "prefix"))
NPM_CACHES = every(in_environment("npm_config_cache"), in_files(NPMRC, "cache"), home(".npm"))
"""Every place where npm keeps, or kept, its cache."""
