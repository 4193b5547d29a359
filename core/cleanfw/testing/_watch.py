"""Watching an adapter's hook from inside its process, and refusing what it must not do."""

import os
import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from cleanfw._model.paths import parent, within

Offence = Literal["write", "escape", "program"]
MEMORY = 2 << 30
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_READS = frozenset({"open", "os.scandir", "os.listdir"})
_WRITES = frozenset(
    {"os.chmod", "os.chown", "os.utime", "os.setxattr", "os.removexattr", "os.truncate"}
    | {"os.link", "os.symlink", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}
)
_PROGRAMS = frozenset(
    {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "socket.connect"}
)


class Watch:
    """An audit hook, which cannot be taken off again: make one only in a process that is thrown away.

    It catches mistakes. It is no sandbox, since native code and determined code get past it.
    """

    def __init__(self, home: str, real_homes: Iterable[str]) -> None:
        self._home, self._real_homes = home, tuple(real_homes)
        self._active = self._filling = False
        self._unlimited = resource.getrlimit(resource.RLIMIT_AS)
        self.offences: list[tuple[Offence, str]] = []
        self.opened: dict[str, None] = {}
        """The files in the test home that were opened, in order."""
        sys.dont_write_bytecode = True
        sys.addaudithook(self._see)

    @contextmanager
    def watching(self, *, filling: bool = False) -> Iterator[None]:
        """While `filling` the test home, writes and programs are allowed, though not in the real one."""
        self.offences, self.opened = [], {}
        self._filling = filling
        if not filling:
            _limit_memory()
        self._active = True
        try:
            yield
        finally:
            self._active = False
            resource.setrlimit(resource.RLIMIT_AS, self._unlimited)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a manager query, which must not inherit the memory limit."""
        limit = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, self._unlimited)
        self._active = False
        try:
            yield
        finally:
            self._active = True
            resource.setrlimit(resource.RLIMIT_AS, limit)

    def _see(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._active:
            return
        if event in _PROGRAMS and not self._filling:
            self._refuse("program", f"calls {event} itself; only host.run has a time-out and no network")
        if event not in _READS and event not in _WRITES:
            return
        if sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            return
        named = arguments[0] if arguments[0] is not None else "."
        if isinstance(named, int):
            return
        path = os.path.abspath(os.fsdecode(named))
        writes = event in _WRITES or (event == "open" and arguments[2] & _WRITE_FLAGS)
        if writes and not self._filling and path != os.devnull:
            self._refuse("write", f"writes to {path} ({event})")
        if within(path, self._home):
            if event == "open":
                self.opened[path] = None
        elif any(within(path, home) for home in self._real_homes) and (writes or not _is_software(path)):
            if not writes and within(self._home, parent(path)):
                raise FileNotFoundError(path)  # a search upwards, from a test home inside the real one
            self._refuse("escape", f"uses {path} in the real home; start from host.home or host.xdg")

    def _refuse(self, offence: Offence, text: str) -> None:
        self.offences.append((offence, text))
        raise PermissionError(f"the check refuses this: it {text}")


def _is_software(path: str) -> bool:
    """Python, packages and programs may be installed in the real home."""
    packages = [
        getattr(module, "__path__", ()) for name, module in list(sys.modules.items()) if "." not in name
    ]
    folders = [sys.prefix, sys.base_prefix, *os.get_exec_path(), *(one for many in packages for one in many)]
    return any(within(path, folder) for folder in folders if folder[:1] == "/")


def _limit_memory() -> None:
    """So that reading a huge file whole fails at once, and not when the machine has run out."""
    with suppress(OSError, ValueError), open("/proc/self/statm", "rb") as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
