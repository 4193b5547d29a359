"""Settings: the user's `config.toml`, and `managed.toml` beside it, which commands write."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from attrs import evolve, field, frozen

from cleanfw._model.errors import InputError
from cleanfw._model.facts import StrPath
from cleanfw._model.units import format_duration, parse_duration
from cleanfw._system.files import read_toml, write_atomically
from cleanfw._system.user import User

SCHEMA = 1
MAX_BYTES = 1 << 20

TEMPLATE = """\
# cleanfw settings. Every key is optional; the values shown are the defaults.
schema = 1

# Never recommend these, what lies below them, or anything that holds them.
# For example: keep = ["~/src/demo", "~/src/*/target", "*.sqlite"]
keep = []

# Do not look into these folders at all. Nothing in them, or around them, is removed.
exclude = []

# Downloaded models are only listed for review, even when they are proven.
keep-models = true

# Folders below a hidden folder that hold ordinary projects, such as a CI workspace.
project-roots = []

# Folders of documents, besides ~/Documents and ~/Downloads.
document-roots = []

# How long an item lies in the trash before it is recommended.
trash-retention = "30d"

# Block every item when some processes cannot be inspected.
strict-processes = false

# How long one adapter call may take during a scan.
adapter-timeout = "60s"
"""


def _texts(values: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    return tuple(os.fspath(one) for one in ([values] if isinstance(values, (str, os.PathLike)) else values))


@frozen(kw_only=True)
class Config:
    """Settings. `Config()` is the defaults; `Config.load()` reads the user's files."""

    keep: tuple[str, ...] = field(default=(), converter=_texts)
    document_roots: tuple[str, ...] = field(default=(), converter=_texts)
    trash_retention: timedelta = timedelta(days=30)
    strict_processes: bool = False
    adapter_timeout: timedelta = timedelta(seconds=60)
    trusted_adapters: tuple[str, ...] = field(default=(), converter=_texts)
    disabled_adapters: tuple[str, ...] = field(default=(), converter=_texts)
    exclude: tuple[str, ...] = field(default=(), converter=_texts)
    keep_models: bool = True
    project_roots: tuple[str, ...] = field(default=(), converter=_texts)

    @classmethod
    def load(cls, environ: Mapping[str, str] | None = None) -> "Config":
        """Read both files. Their lists add up. Raises `InputError` for anything unknown or invalid."""
        user = User.of(environ)
        settings = _read(managed_path(user))
        for key, value in _read(config_path(user)).items():
            is_list = isinstance(value, tuple)
            settings[key] = tuple(dict.fromkeys(value + settings.get(key, ()))) if is_list else value
        return cls(**{key.replace("-", "_"): value for key, value in settings.items()})

    def extend(self, **settings: Any) -> "Config":
        """These settings and more. A list, such as `keep`, is added to; any other value is replaced."""
        for name, value in settings.items():
            if isinstance(own := getattr(self, name, None), tuple):
                settings[name] = tuple(dict.fromkeys(own + _texts(value)))
        return evolve(self, **settings)

    def to_json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **{key: _plain(getattr(self, key.replace("-", "_"))) for key in _READERS}}


def config_path(user: User) -> str:
    return os.path.join(user.xdg("config"), "cleanfw", "config.toml")


def managed_path(user: User) -> str:
    return os.path.join(user.xdg("config"), "cleanfw", "managed.toml")


def _plain(value: object) -> object:
    if isinstance(value, timedelta):
        return format_duration(value)
    return list(value) if isinstance(value, tuple) else value


def _list(value: object) -> tuple[str, ...]:
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list) or not all(
        isinstance(v, str) and v.strip() and "\0" not in v for v in values
    ):
        raise InputError('expected a list of quoted, non-empty texts, like ["a", "b"]')
    return tuple(values)


def _keep_list(value: object) -> tuple[str, ...]:
    for pattern in _list(value):
        # Left as it is, such a rule would match nothing and protect nothing.
        if pattern.startswith("$") and pattern.partition("/")[0] not in ("$HOME", "${HOME}"):
            raise InputError(
                f"{pattern!r} names a variable, and only ~ and $HOME are expanded; write the path out"
            )
    return _list(value)


def _duration(value: object) -> timedelta:
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise InputError('expected a duration, like "30d"')
    return parse_duration(str(value))


def _timeout(value: object) -> timedelta:
    timeout = _duration(f"{value}s" if str(value).replace(".", "").strip().isdecimal() else value)
    if not timedelta(seconds=1) <= timeout <= timedelta(days=1):
        raise InputError('expected between "1s" and "1d"')
    return timeout


def _flag(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise InputError("expected true or false")
    return str(value).lower() == "true"


_READERS: dict[str, Callable[[object], object]] = {
    "keep": _keep_list,
    "exclude": _keep_list,
    "keep-models": _flag,
    "project-roots": _keep_list,
    "document-roots": _list,
    "trash-retention": _duration,
    "strict-processes": _flag,
    "adapter-timeout": _timeout,
    "trusted-adapters": _list,
    "disabled-adapters": _list,
}


def _read(path: str) -> dict[str, Any]:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError:
        pass  # reading it says what is wrong
    settings: dict[str, Any] = {}
    for typed, value in read_toml(path, MAX_BYTES, "correct it and try again").items():
        key = typed.strip().lower().replace("_", "-")
        if key == "schema":
            if str(value) != str(SCHEMA):
                raise InputError(f"{path}: schema {value!r} is not supported; upgrade cleanfw")
        elif key not in _READERS:
            raise InputError(f"{path}: unknown key {typed!r}; {_suggestion(key)}")
        elif key in settings:
            raise InputError(f"{path}: {key!r} is set twice; remove one")
        else:
            try:
                settings[key] = _READERS[key](value)
            except InputError as error:
                raise InputError(f"{path}: bad value for {typed!r}: {error}") from None
    return settings


def _suggestion(key: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(key, _READERS, n=1)
    return f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(_READERS)}"


def change_list(user: User, key: str, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    """Change one list in `managed.toml`. The user's own file is never written, so its comments survive."""
    import tomli_w

    path = managed_path(user)
    settings = _read(path)
    dropped = set(remove)
    settings[key] = tuple(
        value for value in dict.fromkeys([*settings.get(key, ()), *add]) if value not in dropped
    )
    plain = {name: _plain(value) for name, value in settings.items()}
    header = "# Written by cleanfw commands. Your own settings belong in config.toml.\n"
    write_settings(user, path, header + tomli_w.dumps({"schema": SCHEMA, **plain}))


def write_settings(user: User, path: str, text: str) -> None:
    try:
        with user.acting():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_atomically(path, text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; nothing was changed") from None


def keep_rule(user: User, typed: str) -> str:
    """A keep rule for a path or glob as typed here and now, with `?` for each byte that TOML cannot hold."""
    if not typed.strip():
        raise InputError("an empty keep rule would keep nothing; give a path or a glob")
    path = user.expand(typed)
    is_name_glob = "/" not in path.removeprefix("**/") and any(wild in path for wild in "*?[")
    if not is_name_glob or os.path.lexists(path):
        path = os.path.abspath(path)
    rule = "~" + path[len(user.home) :] if path.startswith(user.home + "/") else path
    if not any("\ud800" <= character <= "\udfff" for character in rule):
        return rule
    return "".join("?" if "\ud800" <= c <= "\udfff" or c in "[*" else c for c in rule)
