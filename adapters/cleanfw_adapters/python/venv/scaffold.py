"""The files that make a directory an environment. No RECORD covers them, so their times and endings vouch."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from statistics import median_low
from typing import NamedTuple

from cleanfw import Host
from cleanfw_adapters.python.venv.packages import Package

CONFIG = "pyvenv.cfg"
TOP_NAMES = frozenset(
    {
        CONFIG,
        "CACHEDIR.TAG",
        ".gitignore",
        ".lock",
        ".project",
        "bin",
        "etc",
        "include",
        "lib",
        "lib64",
        "man",
        "share",
    }
)
_MAX_CONFIG = 1 << 16
_MAX_SCRIPT = 1 << 18
_SECOND = 10**9
_ONE_GO = _SECOND // 4  # a creator needs milliseconds; the rest is for a busy machine
_SETTING = re.compile(
    r"(home|implementation|(python-)?version(_info)?|executable|command|prompt|include-system-site-packages"
    r"|uv|seed|relocatable|extends-environment|virtualenv|base-(prefix|exec-prefix|executable)) *=.*"
)
# What every known creator writes last, so that an appended line shows however soon it came.
_ENDINGS = {
    "activate": rb"\n *hash -r( 2> ?/dev/null)?( \|\| true)?(\nfi)?",
    "activate.csh": rb"\nrehash",
    "activate.fish": rb"\n +set -gx (_OLD_FISH_PROMPT_OVERRIDE|VIRTUAL_ENV_PROMPT) .*\nend",
    "_virtualenv.py": rb"\nsys\.meta_path\.insert\(0, _Finder\(\)\)",
    "_virtualenv.pth": rb"\Aimport _virtualenv",
    ".gitignore": rb"\A(#.*\n)?\*",
}
_SCRIPT = re.compile(r"bin/((de)?activate(\.\w+|_this\.py)?|Activate\.ps1|pydoc\.bat)")
_INTERPRETER = re.compile(r"bin/(python|pypy|graalpy|\U0001d70bthon)[\d.]*t?")
_SUPPORT = re.compile(
    r"pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|lib(64)?/[^/]+/site-packages/_virtualenv\.(py|pth)"
)
_EMPTY = re.compile(r"\.lock|lib(64)?/[^/]+/site-packages/[^/]+\.virtualenv")

Stamp = Callable[[os.stat_result], int]


class Creation(NamedTuple):
    """What `pyvenv.cfg` says."""

    is_valid: bool
    creator: str
    is_seeded: bool
    sees_system_packages: bool


def read_creation(environment: str, host: Host) -> Creation:
    lines = host.read_text(f"{environment}/{CONFIG}", _MAX_CONFIG).lower().split("\n")
    values = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in lines)}
    creator = next((name for name in ("uv", "virtualenv") if name in values), "venv")
    return Creation(
        "home" in values,
        creator,
        is_seeded=creator != "uv" or values.get("seed") == "true",
        sees_system_packages=values.get("include-system-site-packages") == "true",
    )


def without_seeds(packages: list[Package], creation: Creation) -> list[Package]:
    """Leave out what came with the environment: pip, and its helpers if they precede all other packages."""
    if not creation.is_seeded:
        return packages
    helpers = ("setuptools", "wheel", "packaging") if creation.creator == "uv" else ("setuptools", "wheel")
    rest = [package for package in packages if package.name != "pip" or package.origin is not None]
    times = [package.record.st_mtime_ns for package in rest if package.name not in helpers]
    first = min(times, default=None)
    return [
        package
        for package in rest
        if package.name not in helpers
        or package.origin is not None
        or (first is not None and package.record.st_mtime_ns > first)
    ]


def is_scaffold(name: str, status: os.stat_result, *, is_link: bool) -> bool:
    """Whether the environment's creator writes such an entry. `name` is relative to the environment."""
    if is_link:
        return name == "lib64" or bool(_INTERPRETER.fullmatch(name))
    if _EMPTY.fullmatch(name):
        return status.st_size == 0
    return any(pattern.fullmatch(name) for pattern in (_SCRIPT, _INTERPRETER, _SUPPORT))


def extended(environment: str, names: Iterable[str], host: Host) -> Iterator[str]:
    """Those of the scaffold's regular files whose text is not what a creator writes."""
    for name in names:
        path = f"{environment}/{name}"
        if name == CONFIG:
            lines = filter(str.strip, host.read_text(path, _MAX_CONFIG).split("\n"))
            keys = [match[1] if (match := _SETTING.fullmatch(line)) else "" for line in lines]
            if "" in keys or len(set(keys)) < len(keys):
                yield name
        elif ending := _ENDINGS.get(os.path.basename(name)):
            text = host.read(path, _MAX_SCRIPT).rstrip()
            if not re.search(ending + rb"\Z", text):
                yield name


def edited(files: dict[str, os.stat_result], creation: Creation, packages: list[Package]) -> set[str]:
    """Those of the scaffold's regular `files` that were written after the environment was made."""
    if CONFIG not in files:
        return {CONFIG}
    files = {name: status for name, status in files.items() if not _EMPTY.fullmatch(name)}
    # They are written in one go, so an edit to a few of them does not move the median.
    scripts = [status for name, status in files.items() if _SCRIPT.fullmatch(name)] or [files[CONFIG]]

    def late(stamp: Stamp) -> Iterator[str]:
        end = min([median_low(map(stamp, scripts)) + _ONE_GO, *(stamp(one.record) for one in packages)])
        # uv and virtualenv write pyvenv.cfg after the scripts; the standard library writes it first.
        scripts_end = end if creation.creator == "venv" else min(end, stamp(files[CONFIG]))
        config_end = min(end, *map(stamp, scripts)) if creation.creator == "venv" else end
        for name, status in files.items():
            if stamp(status) > (
                scripts_end if _SCRIPT.fullmatch(name) else config_end if name == CONFIG else end
            ):
                yield name

    found = set(late(lambda status: status.st_mtime_ns))
    changed = median_low(status.st_ctime_ns for status in scripts)
    if changed - median_low(status.st_mtime_ns for status in scripts) < _SECOND:
        return found | set(late(lambda status: status.st_ctime_ns))
    # The whole environment was copied or given a new owner, in no particular order.
    end = max([changed, *(one.record.st_ctime_ns for one in packages)]) + _SECOND
    return found | {name for name, status in files.items() if status.st_ctime_ns > end}
