"""One bounded look at the running processes: what they hold open, where they work, and what they name."""

import os
import re
import sys
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import Factory, define

MAX_PROCESSES = 200_000
MAX_REFERENCES = 10_000_000
MAX_ARGUMENTS = 1000
"""Of each command line."""
_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "PATH")
_EMBEDDED = re.compile(
    r"""(?:^|[\s=:,;'"`&|(])(?:-[A-Za-z]+|@|(~|\$HOME"?|\$\{HOME\}"?))?(/[^\s=:,;'"`&|()<>]+)"""
)
# What an interpreter may add to the name of the script that it is given.
_ENDINGS = {"node": (".js", "/package.json"), "python": ("/__main__.py",)}
_GONE = (FileNotFoundError, ProcessLookupError)
_SELF = "this process"

Reference = tuple[int, str, str]
"""A device, how the inode is used, and by whom."""


class Mention(NamedTuple):
    """A path in a command line or a variable. An interpreter does not keep its script open."""

    path: str
    where: str
    who: str


@define
class Processes:
    references: dict[int, set[Reference]] = Factory(dict)
    """By inode number."""
    working: set[tuple[str, str]] = Factory(set)
    """Working directories, and whose they are, apart from ours and our ancestors'."""
    mentions: set[Mention] = Factory(set)
    unreadable: int = 0
    exceeded: bool = False
    count: int = 0

    def absorb(self, other: "Processes") -> None:
        for inode, references in other.references.items():
            self.references.setdefault(inode, set()).update(references)
        self.working |= other.working
        self.mentions |= other.mentions
        self.unreadable += other.unreadable
        self.exceeded |= other.exceeded

    def add(self, device: int, inode: int, use: str, who: str) -> None:
        self.count += 1
        if self.count > MAX_REFERENCES:
            self.exceeded = True
        else:
            self.references.setdefault(inode, set()).add((device, use, who))


class _Details(NamedTuple):
    name: str
    parent: int
    arguments: list[str]
    environ: dict[str, str]


def observe_self(environ: Mapping[str, str]) -> Processes:
    """Taken before a scan starts, so that the scan's own reading is not mistaken for use."""
    seen = Processes()
    with suppress(OSError):
        _references(seen, "/proc/self", _SELF)
    # What follows our own program is what we were asked to look at, and no sign of use.
    own = [sys.executable, *sys.argv[:1]]
    seen.mentions.update(_mentions(own, environ, _link("/proc/self/cwd"), _SELF, whole=own))
    return seen


def list_processes() -> list[int]:
    """Taken before a scan starts too, so that its own workers and queries are not among them."""
    try:
        return [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    except OSError:
        return []


def observe_others(own_pid: int, pids: list[int]) -> Processes:
    seen = Processes(unreadable=int(own_pid not in pids), exceeded=len(pids) > MAX_PROCESSES)
    details = _describe(pids[:MAX_PROCESSES])
    ancestors = set(_ancestry(own_pid, details))
    # The script of a shell that started us, or of its subshells, names what we were asked to look at.
    scripts = {argument for pid in ancestors for argument in details[pid].arguments}
    output = _link(f"/proc/{own_pid}/fd/1")
    for pid in pids[:MAX_PROCESSES]:
        if pid == own_pid or seen.exceeded:
            continue
        name, _, arguments, environ = details.get(pid) or _Details("a process", 0, [], {})
        who, directory = f"{name} (pid {pid})", _link(f"/proc/{pid}/cwd")
        # Whatever reads our output, such as `less` or `jq`, is part of this run.
        is_ours = pid in ancestors or (output.startswith("pipe:") and _link(f"/proc/{pid}/fd/0") == output)
        if is_ours:
            arguments = [argument for argument in arguments if argument not in sys.argv[1:]]
        seen.mentions.update(_mentions(arguments, environ, directory, who, arguments if is_ours else scripts))
        try:
            directory = _references(seen, f"/proc/{pid}", who)
        except _GONE:
            continue
        except OSError:
            seen.unreadable += 1
        else:
            seen.unreadable += not details
        if directory and not is_ours:
            seen.working.add((directory, who))
    return seen


def _describe(pids: list[int]) -> dict[int, _Details]:
    """As much as may be read of each process. Android has no psutil, so nothing is known there."""
    try:
        import psutil
    except ImportError:
        return {}
    details = {}
    for pid in pids:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            # Each is kept as soon as it is read, since the next may be refused.
            details[pid] = known = _Details(process.name(), process.ppid(), [], {})
            known.arguments.extend(process.cmdline())
            known.environ.update(process.environ())
    return details


def _ancestry(pid: int, details: dict[int, _Details]) -> Iterator[int]:
    for _ in details:
        if pid not in details:
            return
        yield pid
        pid = details[pid].parent


def _mentions(
    arguments: Sequence[str], environ: Mapping[str, str], cwd: str, who: str, whole: Container[str]
) -> Iterator[Mention]:
    """The arguments that are `whole` are not searched for paths among other words."""
    texts = set(_scripts(arguments))
    for argument in arguments[:MAX_ARGUMENTS]:
        # A path may also follow an option's `=`, or stand in a list such as a class path.
        texts.update([argument], argument.rpartition("=")[2].split(":")[:MAX_ARGUMENTS])
        if "/" in argument and argument not in whole:
            embedded = _EMBEDDED.findall(argument)[:MAX_ARGUMENTS]
            texts.update(environ.get("HOME", "") + path if tilde else path for tilde, path in embedded)
    # A daemon leaves the folder that it was started in, which `PWD` still names.
    folders = [folder for folder in (cwd, environ.get("PWD", "")) if folder[:1] == "/"]
    for text in texts:
        if text[:1] == "/":
            yield Mention(text, "command line", who)
        # A bare word is likelier a subcommand, as in `npm run build`, than a folder of that name.
        elif "/" in text or "." in text.strip("."):
            yield from (Mention(os.path.join(folder, text), "command line", who) for folder in folders)
    for name in _VARIABLES:
        for text in environ.get(name, "").split(":"):
            if text[:1] == "/":
                yield Mention(text, name, who)


def _scripts(arguments: Sequence[str]) -> list[str]:
    program = os.path.basename(arguments[0]).rstrip("0123456789.") if arguments else ""
    named = [argument for argument in arguments[1:] if argument[:1] not in "-"][:1]
    return [name + ending for name in named for ending in _ENDINGS.get(program, ())]


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def _references(seen: Processes, folder: str, who: str) -> str:
    """Add the inodes that one process holds, and return its working directory."""
    try:
        status = os.stat(f"{folder}/cwd")
    except FileNotFoundError:
        # The main thread has exited; any other still holds the process's files.
        threads = [name for name in os.listdir(f"{folder}/task") if not folder.endswith(f"/{name}")]
        if not threads:
            return ""
        folder = f"{folder}/task/{threads[0]}"
        status = os.stat(f"{folder}/cwd")
    seen.add(status.st_dev, status.st_ino, "the working directory of", who)
    descriptors = [(f"fd/{name}", "open in") for name in os.listdir(f"{folder}/fd")]
    for name, use in (("exe", "running as"), ("root", "the root of"), *descriptors):
        try:
            status = os.stat(f"{folder}/{name}")
        except PermissionError:
            raise
        except OSError:
            continue
        seen.add(status.st_dev, status.st_ino, use, who)
    with open(f"{folder}/maps", "rb") as maps:
        mapped = {tuple(line.split(maxsplit=5)[3:5]) for line in maps if b"/" in line}
    for device, inode in mapped:
        major, minor = device.split(b":")
        seen.add(os.makedev(int(major, 16), int(minor, 16)), int(inode), "mapped by", who)
    return _link(f"{folder}/cwd")
