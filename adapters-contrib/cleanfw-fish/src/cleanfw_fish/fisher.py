"""Which files the plugin manager fisher installed. It overwrites them at every update."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw_fish.files import Unreadable, read_text
from cleanfw_fish.settings import config_home

_RECORD = re.compile(r"^SET\w* (?:--\w+ )*_fisher_(\w+)_files:(.*?)\r?$", re.MULTILINE)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|(.))")
_DECORATION = re.compile(r"^(fish|plugin|theme)[-_]|[-_.]fish$")


class Installed:
    def __init__(self, root: Path) -> None:
        self._root = root
        own = list(_recorded(root))
        everywhere = (*own, *_recorded(config_home() / "fish"))
        self._paths = {Path(os.path.realpath(os.path.expanduser(path))) for path in everywhere}
        # A copy of a configuration, as in a repository of dotfiles, still names the original's files.
        self._paths |= {
            Path(os.path.realpath(root / path.split("/fish/", 1)[1])) for path in own if "/fish/" in path
        }
        # The record is often kept out of such a repository. The list of plugins is then all there is.
        self._names = [] if own else list(_plugin_names(root))

    def __contains__(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if not self._paths.isdisjoint((real, *real.parents)):
            return True
        folder, name, *_ = (*path.relative_to(self._root).parts, "")
        stem = name.removesuffix(".fish").lstrip("_").lower().replace("-", "_")
        return folder in ("functions", "conf.d", "completions") and any(
            stem == plugin or stem.startswith(f"{plugin}_") for plugin in self._names
        )


def _recorded(root: Path) -> Iterator[str]:
    """fisher keeps each plugin's files in a universal variable."""
    for match in _RECORD.finditer(_text(root / "fish_variables")):
        value = _ESCAPE.sub(lambda m: m[4] or chr(int(m[1] or m[2] or m[3], 16)), match[2])
        yield from (path for path in value.split("\x1e") if path.startswith(("/", "~/")) and "\0" not in path)


def _plugin_names(root: Path) -> Iterator[str]:
    for line in _text(root / "fish_plugins").lower().splitlines():
        if (plugin := line.strip().partition("@")[0].rstrip("/")) and not plugin.startswith("#"):
            yield _DECORATION.sub("", plugin.rpartition("/")[2]).replace("-", "_")


def _text(path: Path) -> str:
    try:
        return read_text(path).removeprefix("\ufeff")
    except Unreadable:
        return ""
