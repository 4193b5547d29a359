"""One bounded look at `/proc`: what is open, mapped, executed or worked in."""

import os
from collections.abc import Iterator
from contextlib import suppress

from attrs import Factory, define

MAX_PROCESSES = 200_000
MAX_REFERENCES = 10_000_000
_COMMAND_LINE = 4096  # bytes read of each
_GONE = (FileNotFoundError, ProcessLookupError)

Reference = tuple[int, str, str]
"""A device, how the inode is used, and by whom."""


@define
class Snapshot:
    references: dict[int, set[Reference]] = Factory(dict)
    """By inode number."""
    working: set[tuple[str, str]] = Factory(set)
    """Working directories, and whose they are, apart from ours and our ancestors'."""
    named: set[tuple[str, str]] = Factory(set)
    """Likewise the absolute paths in command lines. An interpreter does not keep its script open."""
    unreadable: int = 0
    exceeded: bool = False
    count: int = 0

    def absorb(self, other: "Snapshot") -> None:
        for inode, references in other.references.items():
            self.references.setdefault(inode, set()).update(references)
        self.working |= other.working
        self.named |= other.named
        self.unreadable += other.unreadable
        self.exceeded |= other.exceeded

    def add(self, device: int, inode: int, use: str, who: str) -> None:
        self.count += 1
        if self.count > MAX_REFERENCES:
            self.exceeded = True
        else:
            self.references.setdefault(inode, set()).add((device, use, who))


def observe_self() -> Snapshot:
    """Taken before a scan starts, so that the scan's own reading is not mistaken for use."""
    snapshot = Snapshot()
    with suppress(OSError):
        _observe(snapshot, "/proc/self", "this process", bystander=True)
    return snapshot


def list_processes() -> list[int]:
    """Taken before a scan starts too, so that its own workers and queries are not among them."""
    try:
        return [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    except OSError:
        return []


def observe_others(own_pid: int, pids: list[int]) -> Snapshot:
    snapshot = Snapshot(unreadable=int(own_pid not in pids), exceeded=len(pids) > MAX_PROCESSES)
    family = {pid: identity for pid in pids[:MAX_PROCESSES] if (identity := _identify(pid, snapshot))}
    ancestors = set(_ancestry(own_pid, family))
    output = _link(f"/proc/{own_pid}/fd/1")
    for pid, (name, _) in family.items():
        if pid == own_pid:
            continue
        # Whatever reads our output, such as `less` or `jq`, is part of this run.
        reads_us = output.startswith("pipe:") and _link(f"/proc/{pid}/fd/0") == output
        try:
            _observe(snapshot, f"/proc/{pid}", f"{name} (pid {pid})", bystander=pid in ancestors or reads_us)
        except _GONE:
            continue
        except OSError:
            snapshot.unreadable += 1
        if snapshot.exceeded:
            break
    return snapshot


def _identify(pid: int, snapshot: Snapshot) -> tuple[str, int] | None:
    """A process's name and its parent's pid."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, rest = file.read(4096).rpartition(b") ")
        return os.fsdecode(head.partition(b"(")[2]), int(rest.split(maxsplit=2)[1])
    except (*_GONE, IndexError):
        return None
    except OSError:
        snapshot.unreadable += 1
        return None


def _ancestry(pid: int, family: dict[int, tuple[str, int]]) -> Iterator[int]:
    for _ in family:
        if pid not in family:
            return
        yield pid
        pid = family[pid][1]


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def _observe(snapshot: Snapshot, folder: str, who: str, *, bystander: bool) -> None:
    try:
        status = os.stat(f"{folder}/cwd")
    except FileNotFoundError:
        # The main thread has exited; any other still holds the process's files.
        threads = [name for name in os.listdir(f"{folder}/task") if not folder.endswith(f"/{name}")]
        if not threads:
            return
        folder = f"{folder}/task/{threads[0]}"
        status = os.stat(f"{folder}/cwd")
    snapshot.add(status.st_dev, status.st_ino, "the working directory of", who)
    if not bystander:
        snapshot.working.add((_link(f"{folder}/cwd"), who))
        with open(f"{folder}/cmdline", "rb", buffering=0) as command:
            arguments = os.fsdecode(command.read(_COMMAND_LINE)).split("\0")
        snapshot.named.update((argument, who) for argument in arguments if argument[:1] == "/")
    descriptors = [(f"fd/{name}", "open in") for name in os.listdir(f"{folder}/fd")]
    for name, use in (("exe", "running as"), ("root", "the root of"), *descriptors):
        try:
            status = os.stat(f"{folder}/{name}")
        except PermissionError:
            raise
        except OSError:
            continue
        snapshot.add(status.st_dev, status.st_ino, use, who)
    with open(f"{folder}/maps", "rb") as maps:
        mapped = {tuple(line.split(maxsplit=5)[3:5]) for line in maps if b"/" in line}
    for device, inode in mapped:
        major, minor = device.split(b":")
        snapshot.add(os.makedev(int(major, 16), int(minor, 16)), int(inode), "mapped by", who)
