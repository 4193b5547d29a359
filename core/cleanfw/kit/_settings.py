"""Reading producers' settings and records with the parser that each format has."""

import json
from collections.abc import Callable
from typing import Any, Literal

from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import StrPath
from cleanfw._plugins.host import Host

MAX_SETTINGS = 1 << 20
MAX_DEPTH = 200
Syntax = Literal["toml", "yaml", "ini", "json"]


def parse(text: str, syntax: Syntax, what: str) -> dict[str, Any]:
    """The table in `text`. Raises `IncompleteError`, which names `what`, if it holds none.

    In YAML every scalar is text. In INI, keys before any section are in the section `""`.
    """
    try:
        value = _PARSERS[syntax](text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise IncompleteError(f"{what} is not valid {syntax.upper()}")
    return value


def read_settings(file: StrPath, syntax: Syntax, host: Host) -> dict[str, Any]:
    """A settings file's table. One that is missing, unreadable or malformed sets nothing."""
    try:
        return parse(host.read_text(file, MAX_SETTINGS, follow=True), syntax, str(file))
    except IncompleteError:
        return {}


def _toml(text: str) -> object:
    from cleanfw._system.files import parse_toml

    return parse_toml(text)


def _yaml(text: str) -> object:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # libyaml's composer recurses in C, so deep nesting would crash the process.
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                return None
        return yaml.load(text, loader) or {}
    except yaml.YAMLError:
        return None


def _ini(text: str) -> object:
    import configparser

    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_string(f"[\0]\n{text}")
    except (configparser.Error, AttributeError):
        return None
    return {name.strip("\0"): dict(parser[name]) for name in parser.sections()}


_PARSERS: dict[str, Callable[[str], object]] = {"toml": _toml, "yaml": _yaml, "ini": _ini, "json": json.loads}
