"""Calling one adapter's hooks in a watched process whose home is the test home."""

import os
import pwd
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from attrs import evolve

from cleanfw._config import Config
from cleanfw._disk.folders import Folder
from cleanfw._model.errors import InputError
from cleanfw._model.facts import Command, Fact, StrPath
from cleanfw._model.paths import within
from cleanfw._model.statements import Failure
from cleanfw._plugins import calls
from cleanfw._plugins.context import Context
from cleanfw._plugins.host import MAX_READ, Host, Output, Seen
from cleanfw._plugins.pool import Job, Lost, ProcessPool
from cleanfw._plugins.registry import Loaded, describe_error
from cleanfw._system.programs import Programs
from cleanfw._system.user import User
from cleanfw.testing._environment import NotedEnviron, note_direct_reads
from cleanfw.testing._home import Home
from cleanfw.testing._watch import Offence, Watch

_SAMPLE_TIMEOUT = 600.0


class Trial(NamedTuple):
    """What one call of a hook gave, and what it did on the way."""

    answer: Any = ()
    error: str = ""
    late: bool = False
    offences: tuple[tuple[Offence, str], ...] = ()
    opened: tuple[str, ...] = ()
    sought: tuple[tuple[str, bool], ...] = ()
    """The paths that it asked the host about, and whether as a directory."""
    programs: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()


class _TrialHost(Host):
    def __init__(self, context: Context, seen: Seen, watch: Watch, removing: bool, patience: float) -> None:
        super().__init__(context, seen=seen)
        self.noted = NotedEnviron(context.user.environ)
        self._watch, self._removes_all, self._patience = watch, removing, patience
        self.sought: dict[str, bool] = {}
        self.programs: list[str] = []

    @property
    def environ(self) -> Mapping[str, str]:
        return self.noted

    def path_variable(self, name: str) -> Path | None:
        self.noted.read[name] = None
        return super().path_variable(name)

    def folders(self, top: StrPath) -> dict[str, Folder]:
        return super().folders(self._seek(top, directory=True))

    def removing(self, path: StrPath) -> bool:
        return self._removes_all

    def run(self, command: Command) -> Output:
        self.programs += command.argv[:1]
        with self._watch.paused():  # a query that hangs must end before the trial does
            return super().run(evolve(command, timeout=min(command.timeout, self._patience)))

    def is_dir(self, path: StrPath) -> bool:
        return super().is_dir(self._seek(path, directory=True))

    def entries(self, directory: StrPath) -> list[os.DirEntry[str]]:
        return super().entries(self._seek(directory, directory=True))

    def is_file(self, path: StrPath) -> bool:
        return super().is_file(self._seek(path))

    def head(self, path: StrPath, size: int) -> bytes:
        return super().head(self._seek(path), size)

    def open(self, path: StrPath) -> BinaryIO:
        return super().open(self._seek(path))

    def read(self, path: StrPath, limit: int = MAX_READ, *, follow: bool = False) -> bytes:
        return super().read(self._seek(path), limit, follow=follow)

    def _seek(self, path: StrPath, *, directory: bool = False) -> StrPath:
        self.sought.setdefault(os.fspath(path), directory)
        return path


class Bench:
    """Use it as a context manager. A call that hangs or kills its process costs only that process."""

    def __init__(self, home: Home, loaded: Loaded, config: Config, timeout: float) -> None:
        self.home, self.loaded = home, loaded
        self._config, self._timeout = config, timeout
        self._parent = os.getpid()
        self._real_homes = _real_homes() - {"/", str(home.path)}
        self._watch: Watch | None = None
        self._read_directly: list[str] = []
        self._open()

    def _open(self) -> None:
        user = User.of(self.home.environ)
        self._context = Context(self._config, user, self.home.clock, Programs(user))
        self._pool = ProcessPool(self._perform, self._context.programs, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def sample(self) -> Trial:
        """Let the adapter fill the home. What it sets there, the variables and the time, is taken over."""
        trial = self._call("sample", None, _SAMPLE_TIMEOUT)
        if not trial.error:
            self.home.environ, now = trial.answer
            self.home.clock.advance(now - self.home.clock.now())
        self._pool.close()
        self._open()
        return trial

    def roots(self) -> Trial:
        """Its roots as real paths, whether or not they exist."""
        return self._call("roots", None, self._timeout)

    def inspect(self, target: calls.Target, *, removing: bool) -> Trial:
        return self._call("inspect", (target, removing), self._timeout)

    def screen(self, paths: list[str]) -> Trial:
        return self._call("screen", paths, self._timeout)

    def managed(self) -> Trial:
        """Only what lies in the test home is asked for, so no manager of the real machine is."""
        return self._call("managed", None, self._timeout)

    def _call(self, kind: str, argument: object, timeout: float) -> Trial:
        self._pool.submit(Job(kind, self.loaded.name, argument, timeout))
        while not (done := self._pool.collect()):
            pass
        result = done[0][1]
        return Trial(error=result.cause, late=result.timed_out) if isinstance(result, Lost) else result

    def _perform(self, job: Job) -> Trial:
        if os.getpid() == self._parent:
            return Trial(error="the checks need a process of their own, and the system refuses one")
        if self._watch is None:
            os.environ.clear()
            os.environ.update(self.home.environ)
            os.chdir(self.home.path)
            self._watch = Watch(str(self.home.path), self._real_homes)
            modules = (hook.function.__module__ or "" for hook in self.loaded.hooks.values())
            packages = {module.partition(".")[0] for module in modules} - {"cleanfw"}
            note_direct_reads(packages, self._read_directly.append)
        self._read_directly.clear()
        watch = self._watch
        removing = job.kind == "inspect" and job.argument[1]
        host = _TrialHost(self._context, self._seen(), watch, removing, self._timeout / 3)
        answer: Any = ()
        with watch.watching(filling=job.kind == "sample"):
            try:
                answer = self._answer(job, host)
                error = next((fact.detail for fact in answer if isinstance(fact, Failure)), "")
            except BaseException as raised:
                error = describe_error(raised)
        error = error.removeprefix(calls.failure(self.loaded.name, "/", "").detail)
        variables = [*host.noted.read, *self._read_directly]
        seen = map(tuple, (watch.offences, watch.opened, host.sought.items(), host.programs, variables))
        return Trial(answer, error, False, *seen)  # type: ignore[arg-type]

    def _seen(self) -> Seen:
        """What a scan of the whole test home would have met."""
        adapter = self.loaded.adapter
        found: dict[str, list[str]] = {name: [] for name in adapter.finds}
        links = []
        for folder, folders, files in os.walk(self.home.path) if found or adapter.searches_home else ():
            for name in sorted(folders + files):
                found.get(name, []).append(path := f"{folder}/{name}")
                if adapter.searches_home and os.path.islink(path):
                    links.append((path, os.path.realpath(path)))
        return Seen(found, links)

    def _answer(self, job: Job, host: Host) -> list[Fact] | list[str] | tuple[dict[str, str], float]:
        if job.kind == "sample":
            self.loaded.call("cleanfw_sample", home=self.home)
            return self.home.environ, self.home.clock.now()
        if job.kind == "roots":
            named = calls.named_roots(self.loaded, host)
            if relative := [root for root in named if root[:1] != "/"]:
                raise InputError(f"its root {relative[0]!r} is not absolute, so a scan ignores it")
            return sorted(set(map(os.path.realpath, named)))
        if job.kind == "managed":
            return calls.managed(self.loaded, (str(self.home.path),), host)
        if job.kind == "screen":
            return calls.screen(self.loaded, job.argument, host)
        return calls.inspect(self.loaded, job.argument[0], host)

    def is_in_real_home(self, path: str) -> bool:
        return any(within(path, home) for home in self._real_homes)


def _real_homes() -> set[str]:
    homes = {os.path.expanduser("~")}
    with suppress(KeyError):
        homes.add(pwd.getpwuid(os.geteuid()).pw_dir)
    return {form for home in homes if home[:1] == "/" for form in (home, os.path.realpath(home))}
