"""An adapter's view of the machine: bounded reads, the environment, the clock and manager queries."""

import json
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType
from typing import Any, BinaryIO, Literal, NamedTuple

from cleanfw._disk import remnants
from cleanfw._disk.folders import Folder
from cleanfw._disk.measure import measure
from cleanfw._disk.tree import Tree
from cleanfw._model.errors import IncompleteError, UnavailableError
from cleanfw._model.facts import Command, StrPath
from cleanfw._model.limits import Places
from cleanfw._model.paths import nearest, within
from cleanfw._model.places import is_installed_software
from cleanfw._plugins.context import Context
from cleanfw._system import files
from cleanfw._system.programs import Output as Output

MAX_READ = 64 << 20
MAX_STREAM = 32 << 30
MAX_ENTRIES = 5_000_000
_ABSENT = (FileNotFoundError, NotADirectoryError)


class Seen(NamedTuple):
    """What the scan has learnt so far, as much of it as one call of an adapter may ask for."""

    found: Mapping[str, Sequence[str]] = {}
    links: Sequence[tuple[str, str]] = ()
    needed: frozenset[str] = frozenset()
    unsearched: str = ""
    """Why some of the home may have been missed, if so."""
    tree: Tree | None = None
    places: Places | None = None


_NOTHING = Seen()


class Host:
    """cleanfw makes one for each scan. What fails or passes a bound raises `IncompleteError`.

    No read follows a link in a path's last component, unless it is asked to.
    """

    def __init__(
        self, context: Context, removing: frozenset[str] = frozenset(), seen: Seen = _NOTHING
    ) -> None:
        self._context, self._removing, self._seen = context, removing, seen

    @property
    def home(self) -> Path:
        """The user's home, as a real path."""
        return Path(self._context.user.home)

    @property
    def uid(self) -> int:
        """The user whose home it is; under `sudo`, whoever ran it."""
        return self._context.user.uid

    @property
    def environ(self) -> Mapping[str, str]:
        """The user's environment variables."""
        return MappingProxyType(self._context.user.environ)

    @property
    def trash_retention(self) -> timedelta:
        """How long an item must lie in the trash."""
        return self._context.config.trash_retention

    @property
    def mounts(self) -> list[Path]:
        """The mount points of local file systems."""
        return [Path(point) for point in self._context.mounts.local]

    @property
    def cutoff(self) -> float | None:
        """Under an age filter, the Unix time after which a cache's entry is too young to be offered."""
        return self._context.cutoff

    @property
    def allow_network(self) -> bool:
        """Whether `fetch` may be used."""
        return self._context.network is not None

    def now(self) -> float:
        """The Unix time."""
        return self._context.clock.now()

    def path_variable(self, name: str) -> Path | None:
        """An environment variable as a real path. Empty or relative counts as unset."""
        value = self._context.user.variable_path(name)
        return None if value is None else Path(value)

    def xdg(self, kind: Literal["cache", "config", "data", "state"]) -> Path:
        """One of the user's XDG folders."""
        return Path(self._context.user.xdg(kind))

    def removing(self, path: StrPath) -> bool:
        """Whether `path` is, or lies in, an item that is about to be removed: costly checks are due."""
        return nearest(os.fspath(path), self._removing) is not None

    def found(self, name: str) -> list[Path]:
        """The paths with this name, one of `Adapter.finds`, that the scan has met."""
        return [Path(path) for path in self._seen.found.get(name, ())]

    def links_into(self, path: StrPath) -> list[tuple[str, str]]:
        """(link, target) for each symbolic link from outside the root to something at or below `path`.

        It needs `Adapter.searches_home`, and raises `IncompleteError` if the search may have missed one.
        """
        if self._seen.unsearched:
            raise IncompleteError(f"environments can link into it, and {self._seen.unsearched}")
        return [(link, target) for link, target in self._seen.links if within(target, os.fspath(path))]

    def needed(self, cache: StrPath) -> list[str]:
        """Before a removal, the entries of `cache` that the trees which stay name in their `needs`."""
        return sorted(entry for entry in self._seen.needed if within(entry, os.fspath(cache)))

    def folders(self, top: StrPath) -> dict[str, Folder]:
        """What the walk saw of `top` and each folder below it, by path, parents first."""
        path, tree = os.fspath(top), self._seen.tree
        if tree is None or not tree.has_directory(path):
            tree = measure([path], self._context.mounts.remote)
        return tree.folders(path)

    def is_installed_software(self, path: StrPath) -> bool:
        """Whether `path` lies below a hidden directory of a home, and not among ordinary projects."""
        return is_installed_software(os.fspath(path), self._seen.places or Places(self._context.user.home))

    def stat(self, path: StrPath) -> os.stat_result | None:
        """`lstat`, or None if there is nothing that we can see."""
        try:
            return os.lstat(path)
        except (OSError, ValueError):
            return None

    def is_file(self, path: StrPath) -> bool:
        """Whether it is a regular file, and no link to one."""
        status = self.stat(path)
        return status is not None and stat.S_ISREG(status.st_mode)

    def is_dir(self, path: StrPath) -> bool:
        """Whether it is a directory, and no link to one."""
        status = self.stat(path)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def entries(self, directory: StrPath) -> list[os.DirEntry[str]]:
        """A directory's entries, by name; none if it is missing. Interrupted removals are left out."""
        folder = os.fspath(directory)
        try:
            with os.scandir(folder) as listing:
                found = sorted(islice(listing, MAX_ENTRIES + 1), key=attrgetter("name"))
        except _ABSENT:
            return []
        except (OSError, ValueError) as error:
            raise _unreadable(folder, error) from None
        if len(found) > MAX_ENTRIES:
            raise IncompleteError(f"{folder} has more than {MAX_ENTRIES:,} entries")
        return [
            entry for entry in found if not entry.name.startswith(remnants.PREFIX) or self._is_stray(entry)
        ]

    def _is_stray(self, entry: os.DirEntry[str]) -> bool:
        status = self.stat(entry.path)
        return status is not None and remnants.verify(entry.path, status.st_ino) is None

    def walk(
        self, directory: StrPath, enter: Callable[[os.DirEntry[str]], bool] | None = None
    ) -> Iterator[os.DirEntry[str]]:
        """Every entry below `directory`, parents first. `enter` can decline a subdirectory."""
        pending, seen = [os.fspath(directory)], 0
        while pending:
            found = self.entries(pending.pop())
            seen += len(found)
            if seen > MAX_ENTRIES:
                raise IncompleteError(f"{directory} holds more than {MAX_ENTRIES:,} entries")
            yield from found
            pending += [
                entry.path
                for entry in reversed(found)
                if entry.is_dir(follow_symlinks=False) and (enter is None or enter(entry))
            ]

    def head(self, path: StrPath, size: int) -> bytes:
        """The first bytes of a regular file; empty if it is anything else, or cannot be read."""
        try:
            descriptor = files.open_regular(os.fspath(path))
            try:
                return os.read(descriptor, min(size, MAX_READ))
            finally:
                os.close(descriptor)
        except (OSError, ValueError):
            return b""

    def open(self, path: StrPath) -> BinaryIO:
        """A regular file, to hash or unpack as a stream, of at most `MAX_STREAM` bytes."""
        try:
            file = files.open_binary(os.fspath(path))
        except (OSError, ValueError) as error:
            raise _unreadable(path, error) from None
        if os.fstat(file.fileno()).st_size > MAX_STREAM:
            file.close()
            raise IncompleteError(f"{path} is larger than {MAX_STREAM >> 30} GiB")
        return file

    def read(self, path: StrPath, limit: int = MAX_READ, *, follow: bool = False) -> bytes:
        """All of a regular file of at most `limit` bytes."""
        try:
            return files.read_bounded(os.fspath(path), limit, follow=follow)
        except (OSError, ValueError) as error:
            raise _unreadable(path, error) from None

    def read_text(self, path: StrPath, limit: int = MAX_READ, *, follow: bool = False) -> str:
        """The same as text, without a BOM and with `\\n` line ends."""
        try:
            return files.decode(self.read(path, limit, follow=follow))
        except UnicodeError:
            raise IncompleteError(f"{path} is not UTF-8 text") from None

    def read_json(self, path: StrPath, limit: int = MAX_READ) -> dict[str, Any]:
        """A file that holds one JSON object."""
        try:
            value = json.loads(self.read(path, limit))
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise IncompleteError(f"{path} does not hold a JSON object")
        return value

    def fetch(
        self, url: str, headers: Mapping[str, str] | None = None, *, ca: StrPath | None = None
    ) -> bytes:
        """The body at an HTTP address, checked against the certificates in `ca` if that is given.

        Without `allow_network`, and where the server cannot be reached, it raises `UnavailableError`.
        """
        if self._context.network is None:
            raise UnavailableError("the network is not used without --allow-network")
        return self._context.network.fetch(url, headers or {}, None if ca is None else os.fspath(ca))

    def which(self, program: str) -> Path | None:
        """The program's path, if it is on `PATH`."""
        found = self._context.programs.which(program)
        return None if found is None else Path(found)

    def run(self, command: Command) -> Output:
        """Run a query. A missing program, or a command with a hazard tag, raises `UnavailableError`."""
        if command.hazards:
            raise UnavailableError(f"a scan does not run {command.argv[0]}, which is tagged as a hazard")
        return self._context.programs.run(command)


def _unreadable(path: StrPath, error: Exception) -> IncompleteError:
    return IncompleteError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}")
