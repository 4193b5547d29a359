"""Following calls from one launcher to the scripts, interpreters and libraries that they lead to."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cleanfw import Host, IncompleteError, Launch
from cleanfw_adapters.general.launchers import elf, formats
from cleanfw_adapters.general.launchers.shell import Call, Shell
from cleanfw_adapters.general.launchers.uses import Use, uses

MAX_FILES = 50_000
MAX_TEXT = 64 << 20
MAX_SCRIPT = 256 << 10
MAX_DEPTH = 6
_MAX_LINKS = 16
_SYSTEM = re.compile(r"/(usr/)?(s?bin|include|lib\w*|share|games)(/|$)|/(dev|proc|sys|nix/store|snap)(/|$)")
_SHELL = re.compile(r"#!.*\b(ba|da|z|k|mk|a|fi|c|tc)?sh\b")
_COMMENT = re.compile(r"\n[ \t]*#.*")
_UPWARDS = re.compile(r"""/(?:(?<=~/)|(?<=HOME/)|(?<=HOME["}]/)|\.\.)""")
_ABSOLUTE = re.compile(r"""/(?<=[\s"'=:(-]/)\w+/[\w.-]*""")
_SOURCES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")


class TooManyLaunchersError(Exception):
    pass


class Source(NamedTuple):
    """The file that is being read."""

    path: str
    exempts: str | None = None
    depth: int = 0
    label: str = ""


class Search:
    """Collects `Launch` facts. Each file is read once."""

    def __init__(self, host: Host) -> None:
        self._host, self._home = host, str(host.home)
        self.launches: dict[tuple[str, str, str | None], Launch] = {}
        self._seen: set[tuple[str, str | None, str | None]] = set()
        self._files = self._bytes = 0
        self._real = cache(os.path.realpath)
        self.user = host.environ.get("USER") or host.home.name
        self._variables = {
            "HOME": self._home,
            "userHome": self._home,
            "USER": self.user,
            "PREFIX": str(host.path_variable("PREFIX") or ""),
            **{
                f"XDG_{kind.upper()}_HOME": str(host.xdg(kind))
                for kind in ("cache", "config", "data", "state")
            },
        }

    def shell(self, cwd: str | None = None, **variables: str) -> Shell:
        return Shell(self._variables | variables, cwd)

    def text(self, path: str, limit: int = MAX_SCRIPT) -> str:
        """The start of a file, through links. Empty if it cannot be read."""
        data = self._host.head(self._resolved(path), limit)
        self._files, self._bytes = self._files + 1, self._bytes + len(data)
        if self._files > MAX_FILES or self._bytes > MAX_TEXT:
            raise TooManyLaunchersError
        return os.fsdecode(data).removeprefix("\ufeff")

    def calls(self, calls: Iterable[Call], source: Source, shell: Shell) -> None:
        for call in calls:
            for path, use in uses(call, self._host):
                self._state(path, source, call.line, "started" if use is Use.RUNS else "used")
                deeper = Source(path, source.exempts, source.depth + 1)
                if use is Use.SEARCHES:
                    self.commands(deeper, source, call.line)
                elif use is Use.SOURCES:
                    self.script(deeper, call.cwd, shell.variables)
                elif use is Use.RUNS and not _SYSTEM.match(self._resolved(path)):
                    self.script(deeper, call.cwd)

    def commands(self, folder: Source, named_by: Source | None = None, line: int = 0) -> None:
        """Read each command in a folder that is on some `PATH`."""
        top = self._real(folder.path)
        if not self._is_new(top, None, folder):
            return
        is_system = bool(_SYSTEM.match(top)) or top == f"{self._variables['PREFIX']}/bin"
        is_common = is_system or top == f"{self._home}/bin" or self._host.is_installed_software(top)
        with suppress(IncompleteError):
            for entry in self._host.entries(top):
                if (is_system and _is_packaged(entry)) or not os.access(entry.path, os.X_OK):
                    continue
                if entry.is_symlink():
                    self._state(self._target(entry.path), folder._replace(path=entry.path), 0, "started")
                elif not is_common and entry.is_file():  # such as a project's own bin folder
                    self._state(entry.path, named_by or Source(top, label="$PATH"), line, "started")
                if not entry.is_symlink() or not _SYSTEM.match(self._resolved(entry.path)):
                    self.script(folder._replace(path=entry.path), None)

    def hook(self, source: Source, cwd: str | None) -> None:
        if not self._resolved(source.path).startswith(f"{cwd}/"):
            self._state(source.path, source, 0, "started")
        self.script(source, cwd)

    def script(self, source: Source, cwd: str | None, variables: dict[str, str] | None = None) -> None:
        """Read a program of any kind. With `variables`, it is shell text that shares them."""
        real = self._resolved(source.path)
        if not self._is_new(real, cwd, source):
            return
        head = self._host.head(real, 128)
        # A shell runs a command that has no first line of its own.
        is_script = head[:2] == b"#!" or (b"\0" not in head and os.access(real, os.X_OK))
        if head.startswith(elf.MAGIC):
            self._libraries(real, source)
        elif variables is not None or is_script or real.endswith((".sh", ".bash", *_SOURCES)):
            text = self.text(real).partition("\0")[0]
            shell = Shell(variables or dict(self._variables), cwd, os.path.dirname(real))
            if text.startswith("#!"):
                self.calls(shell.line(text[2:].partition("\n")[0], 1), source, shell)
            # Installed programs are many, and most are copies of one shim or name only their neighbours.
            prefix = self._prefix(real) if cwd is None and variables is None else ""
            if prefix and not (
                self._is_new(prefix + text, None, source) and _leads_out(text.replace(prefix, "x"))
            ):
                return
            is_shell = _SHELL.match(text) if text.startswith("#!") else not real.endswith(_SOURCES)
            self.calls(shell.script(text) if is_shell else formats.literals(text, shell), source, shell)

    def _libraries(self, real: str, source: Source) -> None:
        with suppress(IncompleteError), self._host.open(real) as file:
            prefix = self._prefix(real) or "\0"
            for path in map(os.path.normpath, elf.library_paths(file, os.path.dirname(real))):
                if not path.startswith(prefix) and not _SYSTEM.match(path) and os.path.exists(path):
                    self._state(path, source, 0, "loaded")
                    self.script(Source(path, source.exempts, source.depth + 1), None)

    def _prefix(self, real: str) -> str:
        """The installation that a program belongs to, with a slash: the folder above its `bin`."""
        prefix, _, name = os.path.dirname(real).rpartition("/")
        is_shared = prefix in ("", self._home, f"{self._home}/.local", "/usr/local")
        return f"{prefix}/" if name in ("bin", "sbin", "libexec", "shims") and not is_shared else ""

    def _is_new(self, what: str, cwd: str | None, source: Source) -> bool:
        key = (what, cwd, source.exempts)
        if source.depth > MAX_DEPTH or key in self._seen:
            return False
        self._seen.add(key)
        if len(self._seen) > MAX_FILES:
            raise TooManyLaunchersError
        return True

    def _state(self, path: str, source: Source, line: int, verb: str) -> None:
        """State each step from `path` to the file itself: an environment's `python` is a link out of it."""
        by = self._placed(source.path)
        name = source.label or re.sub(f"^{re.escape(self._home)}/", "~/", os.path.normpath(source.path))
        detail = f"{verb} by {name}:{line}" if line else f"{verb} by {name}"
        for step in self._steps(path):
            if not _SYSTEM.match(step):
                launch = Launch(step, detail, by=by, exempts=source.exempts)
                self.launches.setdefault((step, os.path.dirname(by), source.exempts), launch)

    def _steps(self, path: str) -> list[str]:
        """Each link that is passed on the way to `path`, and where it ends."""
        steps = []
        for _ in range(_MAX_LINKS):
            folder = os.path.dirname(path)
            while self._real(folder) != os.path.normpath(folder) and folder != os.path.dirname(folder):
                if os.path.islink(folder):
                    steps.append(self._placed(folder))
                folder = os.path.dirname(folder)
            steps.append(path := self._placed(path))
            if (target := self._target(path)) == path:
                break
            path = target
        return steps

    def _placed(self, path: str) -> str:
        """The path with no link among its folders."""
        folder, name = os.path.split(path)
        return os.path.normpath(os.path.join(self._real(folder), name))

    def _resolved(self, path: str) -> str:
        return self._real(path) if os.path.islink(path) else self._placed(path)

    @staticmethod
    def _target(path: str) -> str:
        try:
            return os.path.join(os.path.dirname(path), os.readlink(path))
        except OSError:
            return path


def _is_packaged(entry: os.DirEntry[str]) -> bool:
    """System packages give their files the times in their archives, which are whole seconds."""
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return True
    return stat.S_ISLNK(status.st_mode) or status.st_mtime_ns % 10**9 == 0


def _leads_out(text: str) -> bool:
    """Whether a script may name something in the home, above itself, or elsewhere outside the system."""
    text = _COMMENT.sub("", text)
    named = (path for path in set(_ABSOLUTE.findall(text)) if not _SYSTEM.match(path))
    return bool(_UPWARDS.search(text)) or any(map(os.path.exists, named))
