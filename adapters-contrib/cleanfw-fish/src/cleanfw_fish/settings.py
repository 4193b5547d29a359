"""The user's `fish.toml`."""

import os
import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

from attrs import field, frozen

from cleanfw import Hazard
from cleanfw_fish.catalogue import ShadowRule
from cleanfw_fish.files import Unreadable, read_text
from cleanfw_fish.records import InvalidData, structure


class SettingsError(Exception):
    pass


@frozen
class Settings:
    extra_tags: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    commands: dict[str, tuple[Hazard, ...]] = field(factory=dict)
    shadows: dict[str, ShadowRule] = field(factory=dict)

    def excludes(self, path: Path) -> bool:
        """A pattern matches the end of the file's path, or of the path of a folder above it."""
        for pattern in self.exclude:
            glob = os.path.expanduser(pattern).rstrip("/").removeprefix("./")
            glob = glob if glob.startswith("/") else f"*/{glob}"
            if fnmatchcase(str(path), glob) or fnmatchcase(str(path), f"{glob}/*"):
                return True
        return False


def config_home() -> Path:
    configured = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return configured if configured.is_absolute() else Path.home() / ".config"


def load_settings() -> Settings:
    path = config_home() / "cleanfw" / "fish.toml"
    if not os.path.lexists(path):
        return Settings()
    try:
        return _checked(structure(tomllib.loads(read_text(path).lstrip("\ufeff")), Settings))
    except (Unreadable, tomllib.TOMLDecodeError, InvalidData, RecursionError) as error:
        raise SettingsError(f"{path}: {error}. Correct the file and run again.") from error


def _checked(settings: Settings) -> Settings:
    for tag in settings.extra_tags:
        if not re.fullmatch(r"[\w-]+", tag):
            raise InvalidData(f"extra-tags: give one tag name without brackets, not {tag!r}")
    if not all(command.strip() for command in settings.commands):
        raise InvalidData("commands: a key is empty")
    return settings
