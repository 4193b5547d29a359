"""Which symbolic links point into an item."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from cleanfw._disk import remnants
from cleanfw._model.paths import as_prefix, nearest, parent, span, within
from cleanfw._scanning.survey import Survey

_MAX_HOPS = 40
_MAX_PROGRAMS = 1_000_000


class Links:
    """The links in everything that a survey covered, and in the `PATH` directories."""

    def __init__(self, survey: Survey) -> None:
        self._walked = survey.tree.rows
        self._remote = survey.context.mounts.remote
        self._real: dict[str, str] = {}
        pairs = set(self._on_path(survey.context.programs.search_path))
        for link, text in survey.seen.links:
            if remnants.PREFIX not in link:
                for target in self._targets(link, text):
                    pairs.add((as_prefix(target), link))
                    if not self._is_walked(target):
                        pairs.update((as_prefix(hop), link) for hop in self._chain(target))
        ordered = sorted(pairs)
        self._prefixes = [target for target, _ in ordered]
        self._sources = [source for _, source in ordered]

    def into(self, path: str, inside: Sequence[str], *, or_at: bool = True) -> str | None:
        """A link to something in `path` that does not itself lie in one of `inside`."""
        own = tuple(map(as_prefix, inside))
        for position in span(self._prefixes, as_prefix(path)):
            source = self._sources[position]
            if not as_prefix(source).startswith(own) and (
                or_at or self._prefixes[position] != as_prefix(path)
            ):
                return source
        return None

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
        """The further hops from `link`, which the walk did not see."""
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

    def _on_path(self, folders: Iterable[str]) -> Iterator[tuple[str, str]]:
        for folder in set(map(os.path.realpath, folders)):
            yield as_prefix(folder), "$PATH"
            if as_prefix(folder) in self._walked:
                continue
            with suppress(OSError), os.scandir(folder) as listing:
                for entry in islice(listing, _MAX_PROGRAMS):
                    if entry.is_symlink():
                        yield from ((as_prefix(hop), entry.path) for hop in self._chain(entry.path))
