"""Folders that the environment and the user's own rc files name. A project's files are never read."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from cleanfw import Host, IncompleteError

_MAX_RC = 1 << 20
_VALUE = r""" *(?:"([^"\n]*)"|'([^'\n]*)'|([^;#\n]*))"""


def cache_folders(host: Host) -> list[Path]:
    """Every place where npm keeps, or kept, its cache."""
    configured = [*in_environment(host, "npm_config_cache"), *in_files(host, npmrc_files(host), "cache")]
    return [*configured, host.home / ".npm"]


def npmrc_files(host: Host) -> list[Path]:
    named = in_environment(host, "npm_config_globalconfig")
    return [*_user_npmrc(host), *(named or (prefix / "etc/npmrc" for prefix in prefixes(host)))]


def prefixes(host: Host) -> list[Path]:
    """Where npm installs global packages."""
    if named := in_environment(host, "npm_config_prefix") or in_files(host, _user_npmrc(host), "prefix"):
        return named
    node = host.which("node")
    return [Path(os.path.realpath(node)).parent.parent] if node else []


def _user_npmrc(host: Host) -> list[Path]:
    return in_environment(host, "npm_config_userconfig") or [host.home / ".npmrc"]


def in_environment(host: Host, *names: str) -> list[Path]:
    """The absolute paths in these variables, which are matched in any letter case."""
    return _absolute(host, (value for name, value in host.environ.items() if name.lower() in names))


def in_files(host: Host, files: Iterable[Path], key: str, separator: str = "=") -> list[Path]:
    """The absolute paths that lines of the form `key = value` give. `key` is a pattern."""
    values = []
    for file in files:
        try:
            text = host.read_text(file, _MAX_RC, follow=True).replace("\t", " ")
        except IncompleteError:
            continue
        lines = re.findall(rf'(?m)^ *"?{key}"? *{separator}{_VALUE}', text)
        values += ["".join(line).strip() for line in lines]
    return _absolute(host, values)


def _absolute(host: Host, values: Iterable[str]) -> list[Path]:
    paths = []
    for value in values:
        if "${" in value:
            value = re.sub(r"\$\{(\w+)\??\}", lambda name: host.environ.get(name[1]) or "\0", value)
        if value.startswith("~/"):
            value = f"{host.home}/{value[2:]}"
        if value.startswith("/") and "\0" not in value:
            paths.append(Path(os.path.normpath(value)))
    return paths
