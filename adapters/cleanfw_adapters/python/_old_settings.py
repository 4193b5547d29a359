"""Folders that a manager's own settings files name. A project's files are never consulted."""

import os
from pathlib import Path

from cleanfw import Host, IncompleteError

_MAX_SETTINGS = 1 << 20


def settings_text(file: Path, host: Host) -> str:
    """The text of a settings file. One that is missing or unreadable names nothing."""
    try:
        return host.read_text(file, _MAX_SETTINGS, follow=True)
    except IncompleteError:
        return ""


def named_folder(value: object, host: Host) -> list[Path]:
    """The folder that a setting names, if it is absolute once a leading `~` or `$HOME` is replaced."""
    if not isinstance(value, str) or "\0" in value:
        return []
    head, slash, rest = value.partition("/")
    path = f"{host.home}{slash}{rest}" if head in ("~", "$HOME", "${HOME}") else value
    return [Path(path)] if os.path.isabs(path) else []


def variable_folders(host: Host, *names: str) -> list[Path]:
    return [path for name in names if (path := host.path_variable(name))]


def toml_setting(file: Path, host: Host, *keys: str) -> object:
    """The value below `keys` in a TOML file; None if there is none, or the file is malformed."""
    if keys[-1] not in (text := settings_text(file, host)):
        return None
    import tomllib

    try:
        value: object = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
