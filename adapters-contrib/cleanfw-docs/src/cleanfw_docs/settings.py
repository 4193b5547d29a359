"""The user's settings. Commands come from here alone, never from the project being checked."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from wcmatch import glob

from cleanfw import CleanfwError, Config
from cleanfw_docs.errors import DocsError
from cleanfw_docs.reading.tables import checked
from cleanfw_docs.reading.text import decode, parse_toml, read_bytes

MAX_TIMEOUT_SECONDS = 86_400
_KEYS: dict[str, tuple[type, ...]] = {
    "version": (int,),
    "judge": (str, list),
    "second_judge": (str, list),
    "timeout_seconds": (int,),
    "extract_directory": (str,),
    "undo_days": (int,),
}


@dataclass(frozen=True)
class Settings:
    judge: tuple[str, ...] = ()
    second_judge: tuple[str, ...] = ()
    timeout_seconds: int = 300
    extract_directory: Path | None = None
    undo_days: int = 90  # 0 keeps the copies for ever
    keep: tuple[str, ...] = ()  # from cleanfw's own config.toml

    def keep_pattern(self, path: Path) -> str | None:
        for pattern in self.keep:
            expanded = os.path.expanduser(os.path.expandvars(pattern.strip())).rstrip("/")
            full = os.path.realpath(expanded) if os.path.isabs(expanded) else f"/**/{expanded}"
            either = [full, glob.escape(full)]
            flags = glob.GLOBSTAR | glob.DOTGLOB | glob.IGNORECASE
            if any(glob.globmatch(str(up), either, flags=flags) for up in (path, *path.parents)):
                return pattern
        return None


def _xdg(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    return (Path(value) if os.path.isabs(value) else Path.home() / default) / "cleanfw"


def settings_path() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config") / "docs.toml"


def state_directory() -> Path:
    return _xdg("XDG_STATE_HOME", ".local/state") / "docs"


def memory_directory() -> Path:
    return state_directory().with_name("docs-judged")


def load_settings() -> Settings:
    try:
        keep = Config.load().keep
    except CleanfwError as error:
        raise DocsError(str(error)) from error
    path = settings_path()
    if not path.exists():
        return Settings(keep=keep)
    table = checked(parse_toml(decode(read_bytes(path)).content, str(path)), _KEYS, str(path))
    table.pop("version", None)
    for key in table.keys() & {"judge", "second_judge"}:
        table[key] = _command(table[key], f"{path}: {key}")
    if not 0 < table.get("timeout_seconds", 1) <= MAX_TIMEOUT_SECONDS:
        raise DocsError(f"{path}: timeout_seconds must be from 1 to {MAX_TIMEOUT_SECONDS}")
    if "extract_directory" in table:
        directory = os.path.expanduser(table["extract_directory"])
        if not os.path.isabs(directory):
            raise DocsError(f"{path}: extract_directory must start with / or ~")
        table["extract_directory"] = Path(os.path.realpath(directory))
    return Settings(keep=keep, **table)


def _command(value: str | list[object], where: str) -> tuple[str, ...]:
    try:
        words = shlex.split(value) if isinstance(value, str) else value
    except ValueError as error:
        raise DocsError(f"{where} cannot be split into words: {error}") from error
    if not words or not all(isinstance(word, str) for word in words):
        raise DocsError(f'{where} must be a command, such as ["llm", "--no-stream"]')
    return tuple(os.path.expanduser(str(word)) for word in words)
