"""Running other programs: no shell, no input, an empty directory, a time-out, bounded output."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from attrs import frozen

from cleanfw._model.errors import IncompleteError, UnavailableError
from cleanfw._model.facts import Command
from cleanfw._model.vocabulary import Hazard
from cleanfw._system.root_only import only_root_replaces
from cleanfw._system.user import User, home_of

MAX_OUTPUT = 512 << 20
EMPTY_DIRECTORY_PREFIX = ".cleanfw-empty-"
GRACE = 5.0
"""Seconds that a manager which is removing something gets to stop in good order."""
_FOLDERS = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PREFIX")
_LIBRARIES = ("LD_PRELOAD", "LD_LIBRARY_PATH")  # Termux programs need these to start


@frozen
class Output:
    """How a command ended."""

    status: int
    stdout: bytes
    stderr: bytes

    @property
    def complaint(self) -> str:
        """The last line of standard error, or else the exit status."""
        lines = self.stderr.decode(errors="replace").strip().splitlines()
        return lines[-1].strip()[:300] if lines else f"exit status {self.status}"


class Programs:
    def __init__(self, user: User) -> None:
        self._user = user
        # A relative entry would find programs in whatever project we are run from.
        self.search_path = [
            entry for entry in user.environ.get("PATH", os.defpath).split(":") if entry[:1] == "/"
        ]
        self._safe_path = [entry for entry in self.search_path if self._may_run(entry)]
        self._found: dict[str, str | None] = {}
        self._running: set[int] = set()
        self._folders: set[str] = set()
        self._starting: dict[str, Callable[[], object] | None] = {}
        """By working directory, the programs whose pid is not known yet, and any stop that awaits it."""

    def which(self, program: str) -> str | None:
        if program not in self._found:
            folders = [""] if program[:1] == "/" else [] if "/" in program else self._safe_path
            paths = (os.path.join(folder, program) for folder in folders)
            usable = (path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path))
            self._found[program] = next(filter(self._may_run, usable), None)
        return self._found[program]

    def _may_run(self, path: str) -> bool:
        """Under `sudo`, nothing that the user could have replaced."""
        return not self._user.elevated or only_root_replaces(path)

    def _environment(self, command: Command) -> dict[str, str]:
        user = self._user
        if user.elevated and command.privileged:
            env = {"HOME": home_of(0) or "/"}  # root neither obeys the user's files nor writes among them
        else:
            names = _FOLDERS if user.elevated else _FOLDERS + _LIBRARIES
            env = {name: user.environ[name] for name in names if user.environ.get(name, "")[:1] == "/"}
        return env | {"PATH": ":".join(self._safe_path), "LC_ALL": "C", **dict(command.env)}

    def run(self, command: Command) -> Output:
        name = command.argv[0]
        program = self.which(name)
        if program is None:
            where = "in a PATH folder that only root can write" if self._user.elevated else "on PATH"
            raise UnavailableError(f"{name} is not {where}")
        user = self._user
        as_user = user.elevated and not command.privileged
        with self._empty_directory() as folder:
            self._starting[folder] = None
            try:
                process = subprocess.Popen(
                    [program, *command.argv[1:]],
                    cwd=folder,
                    env=self._environment(command),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,  # no terminal to prompt on, and one group to end
                    user=user.uid if as_user else None,
                    group=user.gid if as_user else None,
                    extra_groups=user.groups if as_user else None,
                )
                self._running.add(process.pid)
            except (OSError, ValueError) as error:
                raise UnavailableError(f"{name} cannot be started: {error}") from None
            finally:
                if deferred := self._starting.pop(folder, None):
                    deferred()
            try:
                return _collect(process, command)
            finally:
                if process.returncode is None:
                    _stop(process, GRACE if Hazard.DESTRUCTIVE in command.hazards else 0)
                self._running.discard(process.pid)
                for pipe in filter(None, (process.stdout, process.stderr)):
                    pipe.close()

    def stop_all(self, then: Callable[[], object] | None = None) -> None:
        """End every running program, and call `then`. With one just starting, that follows in a moment."""
        starting = list(self._starting)
        for folder in starting:
            self._starting[folder] = lambda: self.stop_all(then)
        for pid in list(self._running):
            _kill_group(pid)
        for folder in list(self._folders):
            with suppress(OSError):
                os.rmdir(folder)
        if then and not starting:
            then()

    @contextmanager
    def _empty_directory(self) -> Iterator[str]:
        # TMPDIR comes late: it may lie inside a project, whose files would steer the manager.
        for base in filter(None, ("/tmp", "/dev/shm", self._user.variable_path("TMPDIR"), self._user.home)):
            folder = f"{base}/{EMPTY_DIRECTORY_PREFIX}{os.urandom(8).hex()}"
            try:
                os.mkdir(folder, 0o555)
            except OSError:
                continue
            self._folders.add(folder)
            try:
                yield folder
            finally:
                self._folders.discard(folder)
                with suppress(OSError):
                    os.rmdir(folder)
            return
        yield "/proc/self/fdinfo"  # every disk is full; no project or config file can lie here either


def _collect(process: "subprocess.Popen[bytes]", command: Command) -> Output:
    assert process.stdout and process.stderr
    deadline = time.monotonic() + command.timeout
    late = IncompleteError(f"{command.argv[0]} gave no answer in {command.timeout:g} s")
    received = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
    poller = select.poll()
    for descriptor in received:
        poller.register(descriptor, select.POLLIN)
    open_pipes = len(received)
    while open_pipes:
        left = deadline - time.monotonic()
        if left <= 0:
            raise late
        for descriptor, _ in poller.poll(min(left, 60) * 1000):
            chunk = os.read(descriptor, 1 << 16)
            received[descriptor] += chunk
            if len(received[descriptor]) > MAX_OUTPUT:
                raise IncompleteError(f"{command.argv[0]} printed more than {MAX_OUTPUT >> 20} MiB")
            if not chunk:
                poller.unregister(descriptor)
                open_pipes -= 1
    try:
        status = process.wait(max(deadline - time.monotonic(), 0.1))
    except subprocess.TimeoutExpired:
        raise late from None
    return Output(status, *map(bytes, received.values()))


def _stop(process: "subprocess.Popen[bytes]", grace: float) -> None:
    try:
        if grace:
            _kill_group(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
    finally:
        _kill_group(process.pid)
    with suppress(subprocess.TimeoutExpired):
        process.wait(1)


def _kill_group(pid: int, number: int = signal.SIGKILL) -> None:
    with suppress(OSError):
        os.killpg(pid, number)
