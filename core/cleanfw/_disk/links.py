"""Which symbolic links point into an item."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from cleanfw._disk import remnants
from cleanfw._model.paths import as_prefix, nearest, parent, span, within

SEARCH_PATH = "$PATH"
"""Stands for the link where a folder is itself on the search path."""
_MAX_HOPS = 40
_MAX_PROGRAMS = 1_000_000


class Links:
    """The links that a walk met, as (link, text), and those in the folders of the search path."""

    def __init__(
        self,
        met: Iterable[tuple[str, str]],
        walked: Container[str],
        remote: Container[str],
        search_path: Iterable[str],
    ) -> None:
        self._met, self._walked, self._remote = met, walked, remote
        self.search_path = frozenset(map(os.path.realpath, search_path))
        self._real: dict[str, str] = {}
        self._prefixes: list[str] = []
        self._sources: list[str] | None = None

    def index(self) -> list[str]:
        """Resolve the links, if that has not been done yet. Returns them in the order of their targets."""
        if self._sources is not None:
            return self._sources
        pairs = set(self._on_path())
        for link, text in self._met:
            if remnants.PREFIX not in link:
                for target in self._targets(link, text):
                    pairs.add((as_prefix(target), link))
                    if not self._is_walked(target):
                        pairs.update((as_prefix(hop), link) for hop in self._chain(target))
        ordered = sorted(pairs)
        self._prefixes = [target for target, _ in ordered]
        self._sources = [source for _, source in ordered]
        return self._sources

    def into(self, path: str, *, outside: Iterable[str]) -> list[tuple[str, str]]:
        """(link, target) for each link to something at or below `path` that lies in none of `outside`."""
        own, sources = tuple(map(as_prefix, outside)), self.index()
        found = span(self._prefixes, as_prefix(path))
        return [
            (sources[at], self._prefixes[at][:-1]) for at in found if not (sources[at] + "/").startswith(own)
        ]

    def _is_walked(self, path: str) -> bool:
        return as_prefix(parent(path)) in self._walked

    def _targets(self, link: str, text: str) -> set[str]:
        """Where a link leads, both as written and with the links on its way resolved."""
        joined = text if text[:1] == "/" else as_prefix(parent(link)) + text
        written = "/" + os.path.normpath(joined).lstrip("/")
        if ".." not in text.lstrip("./") and self._is_walked(written):
            return {written}
        if (mount := nearest(written, self._remote)) and not within(link, mount):
            return {written}  # looking there could hang
        folder, name = os.path.split(joined.rstrip("/") or "/")
        if folder not in self._real:
            self._real[folder] = os.path.realpath(folder)
        return {written, os.path.normpath(os.path.join(self._real[folder], name))}

    def _chain(self, link: str) -> Iterator[str]:
        """Each hop from `link` on."""
        pending = [link]
        for _ in range(_MAX_HOPS):
            if not pending:
                return
            link = pending.pop()
            if nearest(link, self._remote) is None:
                with suppress(OSError):
                    targets = self._targets(link, os.readlink(link))
                    yield from targets
                    pending += targets

    def _on_path(self) -> Iterator[tuple[str, str]]:
        for folder in self.search_path:
            yield as_prefix(folder), SEARCH_PATH
            with suppress(OSError), os.scandir(folder) as listing:
                for entry in islice(listing, _MAX_PROGRAMS):
                    if entry.is_symlink():
                        yield from ((as_prefix(hop), entry.path) for hop in self._chain(entry.path))
