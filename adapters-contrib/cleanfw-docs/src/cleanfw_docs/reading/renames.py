"""Where Git saw files go, followed through every later rename."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cleanfw_docs.reading.history import Change, History
from cleanfw_docs.reading.project import Project

MAX_SEARCHES = 200  # commits whose renames are worked out
MAX_HOPS = 8
LIKELY_SIMILARITY = 70
CERTAIN_SIMILARITY = 90  # below this, two files may share no more than their boilerplate
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


@dataclass(frozen=True)
class Rename:
    path: str
    is_certain: bool


class Renames:
    def __init__(self, project: Project, history: History, wanted: Iterable[str]) -> None:
        self._project = project
        self._history = history
        self._missing = sorted(path for path in wanted if not project.has(path))
        self._by_commit: dict[str, dict[str, Rename]] = {}

    def of(self, path: str) -> Rename | None:
        """The existing file that a missing one has become."""
        found = self._staged(path) or self._committed.get(path)
        return found if found and found.path in self._project.files else None

    def _staged(self, path: str) -> Rename | None:
        """A `git mv` that is not committed yet, as a pre-commit hook sees it."""
        index = self._project.index
        if index is None or path in index.staged or (blob := index.committed.get(path)) is None:
            return None
        added = [new for new in index.staged.keys() - index.committed.keys() if index.staged[new] == blob]
        gone = [old for old in index.committed.keys() - index.staged.keys() if index.committed[old] == blob]
        return Rename(added[0], len(gone) == 1 and blob != _EMPTY_BLOB) if len(added) == 1 else None

    @cached_property
    def _committed(self) -> dict[str, Rename]:
        # Each path as it was first asked for, with its latest name and the commit that removed that.
        trails = {
            path: (Rename(path, True), changes[0])
            for path in self._missing
            if (changes := self._history.changes(path)) and changes[0].is_removal
        }
        ends = {}
        for _ in range(MAX_HOPS):
            moved = {
                start: (Rename(step.path, step.is_certain and so_far.is_certain), removal)
                for start, (so_far, removal) in trails.items()
                if (step := self._renames_in(removal).get(so_far.path))
            }
            if not moved:
                break
            # The new name may have been given up in turn, and even reused for another file.
            later = History(self._project, {rename.path for rename, _ in moved.values()})
            trails = {}
            for start, (rename, when) in moved.items():
                removals = [c for c in later.changes(rename.path) if c.is_removal and c.depth < when.depth]
                if removals:
                    trails[start] = rename, removals[-1]
                else:
                    ends[start] = rename
        return ends

    def _renames_in(self, change: Change) -> dict[str, Rename]:
        import pygit2

        if change.commit not in self._by_commit and len(self._by_commit) < MAX_SEARCHES:
            self._by_commit[change.commit] = {}
            with contextlib.suppress(KeyError, ValueError, pygit2.GitError):
                self._by_commit[change.commit] = self._search(change.commit)
        return self._by_commit.get(change.commit, {})

    def _search(self, commit: str) -> dict[str, Rename]:
        import pygit2

        assert self._history.repository is not None  # or there would be no changes
        diff = self._history.repository.diff(f"{commit}^", commit)
        # Among files with the same content, or none, Git pairs old and new names by chance.
        removed = Counter(str(delta.old_file.id) for delta in diff.deltas if delta.status_char() == "D")
        added = Counter(str(delta.new_file.id) for delta in diff.deltas if delta.status_char() == "A")
        diff.find_similar(pygit2.enums.DiffFind.FIND_RENAMES, rename_threshold=LIKELY_SIMILARITY)
        return {
            delta.old_file.path: Rename(
                delta.new_file.path,
                delta.similarity >= CERTAIN_SIMILARITY
                and removed[str(delta.old_file.id)] == added[str(delta.new_file.id)] == 1
                and str(delta.old_file.id) != _EMPTY_BLOB,
            )
            for delta in diff.deltas
            if delta.status_char() == "R"
        }
