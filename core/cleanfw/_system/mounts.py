"""The mount table. `st_dev` alone misses bind mounts, so this reads `/proc`."""

import os
import re

from cleanfw._model.paths import as_prefix, nearest, span

_NOT_ENTERED = re.compile(
    r"fuse.*|nfs.*|cifs|smb.*|9p|afs|ceph|glusterfs|lustre|davfs|ncpfs|coda|vboxsf|virtiofs|drvfs|sdcardfs"
    r"|autofs|proc|sysfs|devtmpfs|devpts|cgroup2?|securityfs|debugfs|tracefs|configfs|pstore|bpf|mqueue"
    r"|hugetlbfs|binfmt_misc|efivarfs|selinuxfs|nsfs|rpc_pipefs|functionfs|binder"
)


class Mounts:
    def __init__(self) -> None:
        self._types: dict[str, str] = {}
        self._devices: dict[str, int] = {}
        self.hides_processes = False
        try:
            with open("/proc/self/mountinfo", "rb") as table:
                lines = table.readlines()
        except OSError:
            lines = []
        for line in lines:
            fields = line.split(b" ")
            point = os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), fields[4]))
            self._types[point] = os.fsdecode(fields[fields.index(b"-", 6) + 1])
            self._devices[point] = os.makedev(*map(int, fields[2].split(b":")))
            if point == "/proc":
                self.hides_processes = re.search(rb"hidepid=(?!0|off)", line) is not None
        self._prefixes = sorted(map(as_prefix, self._types))
        self.remote = frozenset(point for point, kind in self._types.items() if _NOT_ENTERED.fullmatch(kind))
        """Network, FUSE and pseudo file systems, which a scan enters only when they are named."""

    @property
    def local(self) -> list[str]:
        return sorted(self._types.keys() - self.remote)

    def held_by(self, path: str) -> str | None:
        """A mount point at or below `path`."""
        found = span(self._prefixes, as_prefix(path))
        return (self._prefixes[found.start][:-1] or "/") if found else None

    def top(self, path: str) -> str:
        """The mount point that `path` lies on."""
        return nearest(path, self._types) or "/"

    def device(self, path: str) -> int | None:
        """The device that `/proc/PID/maps` shows for `path`. On btrfs it differs from `st_dev`."""
        return self._devices.get(self.top(path))


def mount_id(descriptor: int) -> int:
    """The mount that an open file lies on. Raises `OSError` if the kernel does not say."""
    info = os.open(f"/proc/self/fdinfo/{descriptor}", os.O_RDONLY)
    try:
        _, found, rest = os.read(info, 512).partition(b"mnt_id:")
    finally:
        os.close(info)
    if not found:
        raise OSError(0, "The kernel gives no mount id")
    return int(rest.split(maxsplit=1)[0])
