"""A throwaway home, and a clock for it."""

import hashlib
import os
import stat
import subprocess
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from cleanfw._cleaner import Cleaner
from cleanfw._config import Config
from cleanfw._model.errors import InputError
from cleanfw._model.facts import StrPath
from cleanfw._model.findings import Finding
from cleanfw._removal.outcomes import Run
from cleanfw._scanning.report import Report
from cleanfw._system.clock import Clock

_TIMEOUT = 300


class FakeClock(Clock):
    """Starts at the real time, and moves only when it is advanced or slept on."""

    def __init__(self, now: float | None = None) -> None:
        self._start = time.time() if now is None else now
        self._elapsed = 0.0
        self.on_sleep: Callable[[], object] | None = None
        """Called in place of waiting, to change something between two samples."""

    def now(self) -> float:
        return self._start + self._elapsed

    def monotonic(self) -> float:
        return self._elapsed

    def sleep(self, seconds: float) -> None:
        self.advance(seconds)
        if self.on_sleep:
            self.on_sleep()

    def advance(self, seconds: float) -> None:
        self._elapsed += seconds


class Home:
    """An empty directory that stands in for `$HOME`. Paths are relative to it, and cleaning never leaves it.

    `adapters` are added as trusted objects; `installed` chooses among the others, as for `Cleaner`.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        adapters: Mapping[str, object] | None = None,
        installed: bool | Collection[str] = True,
    ) -> None:
        self.path = Path(path).resolve()
        self.path.mkdir(parents=True, exist_ok=True)
        if any(self.path.iterdir()):
            raise InputError(f"{self.path} is not empty; a test home must be a new directory")
        self.adapters = dict(adapters or {})
        self.installed = installed
        self.clock = FakeClock()
        self.config: Config | None = None
        """Replaces the settings files in this home."""
        self.environ = {
            "HOME": str(self.path),
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
            "XDG_CACHE_HOME": str(self.path / ".cache"),
            "XDG_CONFIG_HOME": str(self.path / ".config"),
            "XDG_DATA_HOME": str(self.path / ".local/share"),
            "XDG_STATE_HOME": str(self.path / ".local/state"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def __truediv__(self, path: StrPath) -> Path:
        return self.path / path

    def write(self, path: StrPath, content: str | bytes = "only copy\n") -> Path:
        """Write a file, and the folders that lead to it."""
        target = self / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(os.fsencode(content))
        return target

    def run(self, *argv: StrPath, cwd: StrPath = ".", env: Mapping[str, str] | None = None) -> str:
        """Run a real tool in this home, and return what it printed. It must succeed."""
        done = subprocess.run(
            argv,
            cwd=self / cwd,
            env={**self.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
            check=False,
        )
        if done.returncode:
            raise AssertionError(
                f"{argv} ended with {done.returncode}:\n{os.fsdecode(done.stdout + done.stderr)}"
            )
        return os.fsdecode(done.stdout)

    def commit(self, directory: StrPath) -> None:
        """Commit everything in `directory` that is not ignored, making it a Git repository if need be."""
        (self / directory).mkdir(parents=True, exist_ok=True)
        if not (self / directory / ".git").exists():
            self.run("git", "init", "--quiet", "--template=", cwd=directory)
        self.run("git", "add", "--all", cwd=directory)
        author = (
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "maintenance.auto=false",
        )
        self.run("git", *author, "commit", "--quiet", "--allow-empty", "--message=test", cwd=directory)

    def cleaner(self) -> Cleaner:
        return Cleaner(
            self.config,
            adapters=self.adapters,
            installed=self.installed,
            environ=self.environ,
            clock=self.clock,
        )

    def scan(self, path: StrPath = ".") -> Report:
        return self.cleaner().scan(self / path)

    def explain(self, path: StrPath) -> Finding:
        return self.cleaner().explain(self / path)

    def assert_verdict(self, path: StrPath, verdict: str, *, because: str = "") -> Finding:
        """The finding at or around `path` has this verdict, and `because` occurs in its evidence."""
        finding = self.explain(path)
        details = [evidence.detail for evidence in finding.evidence]
        if finding.verdict != verdict or not any(because in detail for detail in details):
            wanted = f"{verdict} because of {because!r}" if because else verdict
            raise AssertionError(f"{finding.path} is {finding.verdict}, not {wanted}: {details}")
        return finding

    def clean(self, path: StrPath = ".") -> Run:
        """Delete what is recommended at or below `path`."""
        if not (self / path).resolve().is_relative_to(self.path):
            raise InputError(f"{path} lies outside the test home, so it is not cleaned")
        cleaner = self.cleaner()
        return cleaner.apply(cleaner.plan(cleaner.scan(self / path)))

    def snapshot(self) -> dict[str, str]:
        """Every entry but cleanfw's own history, with its content's hash, its link target or its type."""
        entries = {}
        for folder, folders, files in os.walk(self.path):
            for path in (Path(folder, name) for name in folders + files):
                mode = path.lstat().st_mode
                if stat.S_ISREG(mode):
                    state = hashlib.sha256(path.read_bytes()).hexdigest()
                else:
                    state = f"-> {path.readlink()}" if stat.S_ISLNK(mode) else stat.filemode(mode)[0]
                entries[str(path.relative_to(self.path))] = state
        history = ".local/state/cleanfw/"
        return {
            name: state
            for name, state in entries.items()
            if not name.startswith(history) and not history.startswith(name + "/")
        }
