"""Places: where a producer keeps things, by XDG, a variable or a settings file."""

import os
import re
from collections.abc import Callable, Iterable
from enum import Flag, auto
from pathlib import Path
from typing import Literal

from attrs import frozen

from cleanfw._plugins.host import Host
from cleanfw.kit._settings import read_settings


class Expand(Flag):
    """What a producer replaces in a path that it is given."""

    NOTHING = 0
    TILDE = auto()
    VARIABLES = auto()


@frozen
class Place:
    """A rule that gives paths on this machine. Call it with the host; `place / "name"` lies below it."""

    find: Callable[[Host], Iterable[Path]]
    variables: tuple[str, ...] = ()
    """The environment variables that it reads."""

    def __call__(self, host: Host) -> list[Path]:
        return list(dict.fromkeys(self.find(host)))

    def __truediv__(self, below: str) -> "Place":
        return Place(lambda host: [path / below for path in self(host)], self.variables)

    def names(self, root: str | os.PathLike[str], host: Host) -> bool:
        """Whether `root`, a real path, is this place."""
        return os.fspath(root) in map(os.path.realpath, self(host))


def home(path: str) -> Place:
    """A path below the home, or an absolute one."""
    return Place(lambda host: [host.home / path])


def xdg(kind: Literal["cache", "config", "data", "state"], path: str) -> Place:
    return Place(lambda host: [host.xdg(kind) / path], (f"XDG_{kind.upper()}_HOME",))


def env(name: str, expand: Expand = Expand.NOTHING) -> Place:
    """The path in an environment variable. Empty or relative counts as unset."""
    return Place(lambda host: expanded(host.environ.get(name), host, expand), (name,))


def setting(
    files: Place, syntax: Literal["toml", "yaml", "ini", "json"], *keys: str, expand: Expand = Expand.NOTHING
) -> Place:
    """The path, or list of paths, below `keys` in each of these files. The key `*` stands for every key."""

    def find(host: Host) -> list[Path]:
        values: list[object] = [read_settings(file, syntax, host) for file in files(host)]
        for key in keys:
            tables = [value for value in values if isinstance(value, dict)]
            values = [value for table in tables for name, value in table.items() if key in ("*", name)]
        texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
        return [path for text in texts for path in expanded(text, host, expand)]

    return Place(find, files.variables)


def every(*places: Place) -> Place:
    """All of these. A default still holds data when a setting names another place."""
    return Place(lambda host: [path for place in places for path in place(host)], _variables(places))


def first(*places: Place) -> Place:
    """The first of these that is set."""
    return Place(lambda host: next(filter(None, (place(host) for place in places)), []), _variables(places))


def expanded(value: object, host: Host, expand: Expand = Expand.NOTHING) -> list[Path]:
    """The path that a setting's value names; none unless it is text, and absolute once it is expanded."""
    if not isinstance(value, str) or "\0" in value:
        return []
    if Expand.VARIABLES in expand:
        value = re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda use: host.environ.get(use[1] or use[2], use[0]), value)
    if Expand.TILDE in expand and value.partition("/")[0] == "~":
        value = f"{host.home}{value[1:]}"
    return [Path(value)] if os.path.isabs(value) else []


def _variables(places: Iterable[Place]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for place in places for name in place.variables))
