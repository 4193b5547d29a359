"""Sorting what a store holds into entries, the producer's own files, and what is foreign."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from attrs import evolve, field, frozen

from cleanfw._disk.folders import Folder
from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import Unproven
from cleanfw._model.paths import lineage, nearest
from cleanfw._plugins.host import Host

Check = Callable[[str, Host], Unproven | None]
SCAN_HEADS = 200
"""A scan reads the start of this many files in a store. Before removal, all are read."""


@frozen
class Files:
    """Regular files whose names, relative to the store, match `pattern`. Each is an entry.

    Files with the same text in a group named `entry` go or stay together.
    """

    pattern: str
    starts: bytes | tuple[bytes, ...] = field(default=b"", kw_only=True)
    """What the content begins with."""
    check: Check | None = field(default=None, kw_only=True)
    """Says what stands in the way of the entry at a path, if anything."""
    links: bool = field(default=False, kw_only=True)
    """Symbolic links match too. Each goes or stays with the entry that it leads to."""


@frozen
class Folders:
    """Folders whose names, relative to the store, match `pattern`. Each is an entry, if it passes `check`."""

    pattern: str
    check: Check


class Sorting:
    """What lies below `top`. An entry is one or more paths, which go or stay together."""

    def __init__(self, top: str, rules: Sequence[Files | Folders], host: Host) -> None:
        self._top, self._host = top, host
        self.entries: dict[str, str] = {}
        """The entry that each path belongs to."""
        self.obstacles: dict[str, Unproven] = {}
        self.others: list[str] = []
        self.young: set[str] = set()
        """The paths that an age filter keeps."""
        self._links: list[str] = []
        self._heads = float("inf") if host.removing(top) else SCAN_HEADS
        self._files = [(re.compile(one.pattern), one) for one in rules if isinstance(one, Files)]
        folders = [(re.compile(one.pattern), one) for one in rules if isinstance(one, Folders)]
        inside: dict[str, str] = {}
        for path, folder in host.folders(top).items():
            name = path[len(top) + 1 :]
            entry = inside.get(path.rpartition("/")[0])
            if entry is None and (rule := next((one for fits, one in folders if fits.fullmatch(name)), None)):
                entry = path
                self._take(entry, path, rule.check)
            if entry is None:
                self._sort_files(path, folder)
                continue
            inside[path] = entry
            self._links += (f"{path}/{name}" for name in folder.irregular)
            if self._is_young(folder.mtime) or self._has_young_file(path, folder.files, folder):
                self.young.add(entry)

    def together_with(self, paths: Iterable[str]) -> set[str]:
        """The entries' paths at or around `paths`, and all that must stay when those do."""
        pending = [found for path in paths if (found := nearest(path, self.entries))]
        if not pending:
            return set()
        tied = defaultdict(list)
        for one, other in (*self.entries.items(), *self._linked()):
            tied[one].append(other)
            tied[other].append(one)
        reached = set()
        while pending:
            if (path := pending.pop()) not in reached:
                reached.add(path)
                pending += tied[path]
        return reached & self.entries.keys()

    def grouped(self, foreign: Iterable[str]) -> list[str]:
        """`foreign` files, with one folder in place of several where nothing else lies in it."""
        groups = defaultdict(list)
        if strays := set(foreign):
            folders = {os.path.dirname(path) for path in {*self.entries, *self.others} - strays}
            known = {step for folder in (self._top, *folders) for step in lineage(folder)}
            for path in strays:
                groups[min((step for step in lineage(path) if step not in known), key=len)].append(path)
        return sorted(folder if paths[1:] else paths[0] for folder, paths in groups.items())

    def _linked(self) -> Iterable[tuple[str, str]]:
        for link in filter(os.path.islink, self._links):
            target = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
            source, entry = nearest(link, self.entries), nearest(target, self.entries)
            if source and (entry := entry or nearest(os.path.realpath(link), self.entries)):
                yield source, entry

    def _sort_files(self, top: str, folder: Folder) -> None:
        start = len(self._top) + 1
        for name in folder.files:
            path, is_regular = f"{top}/{name}", name not in folder.irregular
            for pattern, rule in self._files:
                match = pattern.fullmatch(path[start:])
                if match and (self._starts_right(path, rule) if is_regular else self._is_link(path, rule)):
                    self._take(match["entry"] if "entry" in pattern.groupindex else path, path, rule.check)
                    self._links += [] if is_regular else [path]
                    if self._has_young_file(top, [name], folder):
                        self.young.add(path)
                    break
            else:
                self.others.append(path)

    def _is_link(self, path: str, rule: Files) -> bool:
        return rule.links and os.path.islink(path)

    def _starts_right(self, path: str, rule: Files) -> bool:
        if not rule.starts or self._heads <= 0:
            return True
        self._heads -= 1
        return self._host.head(path, 256).startswith(rule.starts)

    def _take(self, entry: str, path: str, check: Check | None) -> None:
        self.entries[path] = entry
        try:
            obstacle = check(path, self._host) if check else None
        except IncompleteError as error:
            obstacle = Unproven(path, str(error))
        if obstacle:
            self.obstacles[path] = evolve(obstacle, path=path)

    def _is_young(self, nanoseconds: int) -> bool:
        return self._host.cutoff is not None and nanoseconds / 1e9 > self._host.cutoff

    def _has_young_file(self, top: str, names: list[str], folder: Folder) -> bool:
        statuses = (self._host.stat(f"{top}/{name}") for name in names)
        return self._is_young(folder.written) and any(
            one and self._is_young(one.st_mtime_ns) for one in statuses
        )
