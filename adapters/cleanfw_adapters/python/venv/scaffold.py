"""The files that make a directory an environment. No RECORD covers them, so their times and endings vouch."""

import os
import re
from collections.abc import Callable, Iterator
from statistics import median_low
from typing import NamedTuple

from cleanfw import Host

CONFIG = "pyvenv.cfg"
MAX_CONFIG = 1 << 16
MAX_SCRIPT = 1 << 18
_SECOND = 10**9
_ONE_GO = 2 * _SECOND  # a creator needs milliseconds; the rest is for a busy machine
_LIBRARY = re.compile(r"(python|pypy|graalpy)\d[\d.]*t?")
_SETTING = re.compile(
    r"(home|implementation|(python-)?version(_info)?|executable|command|prompt|include-system-site-packages"
    r"|uv|seed|relocatable|extends-environment|virtualenv|base-(prefix|exec-prefix|executable)) *=.*"
)
# What every known creator writes last, so that an appended line shows however soon it came.
_ENDINGS = {
    "activate": rb"\n *hash -r( 2> ?/dev/null)?( \|\| true)?(\nfi)?",
    "activate.csh": rb"\nrehash",
    "activate.fish": rb"\n +set -gx (_OLD_FISH_PROMPT_OVERRIDE|VIRTUAL_ENV_PROMPT) .*\nend",
    "_virtualenv.py": rb"\n *sys\.meta_path\.(insert\(0, _Finder|append\(_VirtualenvImporter)\(\)\)",
    "_virtualenv.pth": rb"\Aimport _virtualenv",
    ".gitignore": rb"\A(#.*\n)?\*",
}
_SCRIPT = re.compile(r"bin/((de)?activate(\.(bat|csh|fish|nu|ps1|xsh)|_this\.py)?|Activate\.ps1|pydoc\.bat)")
_INTERPRETER = re.compile(r"bin/(python|pypy|graalpy|\U0001d70bthon)[\d.]*t?")
_SUPPORT = re.compile(
    r"pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|lib(64)?/[^/]+/site-packages/_virtualenv\.(py|pth)"
)
_EMPTY = re.compile(r"(file)?\.lock|lib(64)?/[^/]+/site-packages/[^/]+\.virtualenv")

Stamp = Callable[[os.stat_result], int]


class Creation(NamedTuple):
    """An environment as its creator made it."""

    path: str
    settings: dict[str, str]
    """What `pyvenv.cfg` says."""
    libraries: list[str]
    """The `lib/pythonX.Y` folders that have a `site-packages`."""
    finished: int
    """When the creator was done, in nanoseconds."""

    @property
    def creator(self) -> str:
        return next((name for name in ("uv", "virtualenv") if name in self.settings), "venv")

    @property
    def sees_system_packages(self) -> bool:
        return self.settings.get("include-system-site-packages", "").lower() == "true"

    @property
    def python(self) -> str:
        """Such as `python3.12`."""
        return os.path.basename(self.libraries[0])


def read_creation(environment: str, host: Host) -> Creation:
    lines = host.read_text(f"{environment}/{CONFIG}", MAX_CONFIG).split("\n")
    settings = {
        key.strip().lower(): value.strip() for key, _, value in (line.partition("=") for line in lines)
    }
    last = filter(None, (host.stat(f"{environment}/{name}") for name in (CONFIG, "bin/activate")))
    finished = max((status.st_mtime_ns for status in last), default=0)
    return Creation(environment, settings, library_folders(environment, host), finished)


def library_folders(environment: str, host: Host) -> list[str]:
    return [
        entry.path
        for lib in (f"{environment}/lib", f"{environment}/lib64")
        if host.is_dir(lib)
        for entry in host.entries(lib)
        if _LIBRARY.fullmatch(entry.name)
        and entry.is_dir(follow_symlinks=False)
        and host.is_dir(f"{entry.path}/site-packages")
    ]


def was_made_at(creation: Creation, path: str, host: Host) -> bool:
    """Whether the environment lay at `path` when it was made."""
    script = host.head(f"{creation.path}/bin/activate", MAX_SCRIPT)
    return any(os.fsencode(form.format(path)) in script for form in ('"{}"', "'{}'", "={}\n"))


def is_scaffold(name: str, status: os.stat_result, *, is_link: bool) -> bool:
    """Whether the environment's creator writes such an entry. `name` is relative to the environment."""
    if is_link:
        return name == "lib64" or bool(_INTERPRETER.fullmatch(name))
    if _EMPTY.fullmatch(name):
        return status.st_size == 0
    return any(pattern.fullmatch(name) for pattern in (_SCRIPT, _INTERPRETER, _SUPPORT))


def has_foreign_text(environment: str, name: str, host: Host) -> bool:
    """Whether one of the scaffold's regular files holds what no creator writes."""
    if name == CONFIG:
        lines = filter(str.strip, host.read_text(f"{environment}/{name}", MAX_CONFIG).split("\n"))
        keys = [match[1] if (match := _SETTING.fullmatch(line)) else "" for line in lines]
        return "" in keys or len(set(keys)) < len(keys)
    if ending := _ENDINGS.get(os.path.basename(name)):
        return not re.search(ending + rb"\Z", host.read(f"{environment}/{name}", MAX_SCRIPT).rstrip())
    return False


def written_late(
    files: dict[str, os.stat_result], creation: Creation, installs: list[os.stat_result]
) -> set[str]:
    """Those of the scaffold's regular `files` that were written after the environment was made."""
    if CONFIG not in files:
        return {CONFIG}
    files = {
        name: status for name, status in files.items() if not (_EMPTY.fullmatch(name) or name == ".gitignore")
    }
    # They are written in one go, so an edit to a few of them does not move the median.
    scripts = [status for name, status in files.items() if _SCRIPT.fullmatch(name)] or [files[CONFIG]]

    def late(stamp: Stamp) -> Iterator[str]:
        made = median_low(map(stamp, scripts))
        end = scripts_end = config_end = min(
            [made + _ONE_GO, *(at for at in map(stamp, installs) if at > made)]
        )
        if creation.creator != "venv":  # uv and virtualenv write pyvenv.cfg after the scripts
            scripts_end = min(end, stamp(files[CONFIG]))
        elif not creation.sees_system_packages:  # with that option, the standard library writes it twice
            config_end = made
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
    end = max([changed, *(status.st_ctime_ns for status in installs)]) + _ONE_GO
    return found | {name for name, status in files.items() if status.st_ctime_ns > end}
