"""When chosen paths changed, along the first parents of HEAD."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from cleanfw_docs.reading.project import Project

if TYPE_CHECKING:
    import pygit2

MAX_COMMITS = 100_000
MAX_RENAME_SEARCHES = 200
_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)
_DIRECTORY_MODE = b"40000"


@dataclass(frozen=True)
class Change:
    commit: str
    time: int


@dataclass
class _Wanted:
    """A tree of the paths to follow. Skipping all others is what makes the walk quick."""

    path: str | None = None
    children: dict[bytes, "_Wanted"] = field(default_factory=dict)


class History:
    """Empty where there is no Git. `gap` says why it is incomplete, if it is."""

    def __init__(self, project: Project, wanted: Iterable[str]) -> None:
        self.gap: str | None = None
        self.head_time = 0
        self.tags: list[str] = []
        self._changes: dict[str, list[Change]] = defaultdict(list)
        self._renames: dict[str, dict[str, str]] = {}
        self._oldest_seen: str | None = None
        self._repository: pygit2.Repository | None = None
        self._listing = lru_cache(maxsize=1024)(self._read_tree)
        if project.index is not None and project.index.committed:
            self._read(project, wanted)

    def changes(self, path: str) -> list[Change]:
        """Newest first. There are some exactly if the path was once tracked."""
        return self._changes.get(path, [])

    def last_changed(self, path: str) -> int | None:
        """None if the last change lies beyond the history that could be read."""
        changes = self.changes(path)
        return changes[0].time if changes and changes[0].commit != self._oldest_seen else None

    def renamed_to(self, path: str) -> str | None:
        """Where Git thinks the path went, in the commit that removed it."""
        changes = self.changes(path)
        if not changes:
            return None
        commit = changes[0].commit
        if commit not in self._renames and len(self._renames) < MAX_RENAME_SEARCHES:
            self._renames[commit] = self._find_renames(commit)
        return self._renames.get(commit, {}).get(path)

    def content_before(self, change: Change, path: str) -> bytes | None:
        """A file as it was just before a commit, or None if it was not there."""
        import pygit2

        assert self._repository is not None  # or there would be no changes
        try:
            found = self._repository.revparse_single(f"{change.commit}^:{path}")
        except (KeyError, ValueError, pygit2.GitError):
            return None
        return found.read_raw()

    def _find_renames(self, commit: str) -> dict[str, str]:
        import pygit2

        assert self._repository is not None
        try:
            diff = self._repository.diff(f"{commit}^", commit)
            diff.find_similar(pygit2.enums.DiffFind.FIND_RENAMES, rename_threshold=70)
            renames = [delta for delta in diff.deltas if delta.status_char() == "R"]
            return {delta.old_file.path: delta.new_file.path for delta in renames}
        except (KeyError, ValueError, pygit2.GitError):
            return {}

    def _read(self, project: Project, wanted: Iterable[str]) -> None:
        try:
            import pygit2
        except ImportError:
            self.gap = "pygit2 is not installed"
            return
        try:
            flags = pygit2.enums.RepositoryOpenFlag.NO_SEARCH
            self._repository = repository = pygit2.Repository(project.top, flags)
            names = (os.fsdecode(name) for name in repository.raw_listall_references())
            self.tags = [name[10:] for name in names if name.startswith("refs/tags/")]
            self._walk(repository.head.peel(pygit2.Commit), _as_tree(wanted))
            if repository.is_shallow:
                self.gap = "this is a shallow clone; `git fetch --unshallow` completes it"
        except (KeyError, ValueError, OSError, pygit2.GitError) as error:
            self.gap = f"pygit2 cannot read it: {error}"
        if self.gap is None:
            self._oldest_seen = None

    def _walk(self, commit: "pygit2.Commit", wanted: _Wanted) -> None:
        self.head_time = commit.commit_time
        for _ in range(MAX_COMMITS if wanted.children else 1):
            self._oldest_seen = str(commit.id)
            parent = next(iter(commit.parents), None)
            before = parent.tree_id.raw if parent else None
            for path in self._differences(before, commit.tree_id.raw, wanted):
                self._changes[path].append(Change(self._oldest_seen, commit.commit_time))
            if parent is None or not wanted.children:
                return
            commit = parent
        self.gap = f"only the last {MAX_COMMITS:,} commits were read"

    def _differences(self, old: bytes | None, new: bytes | None, wanted: _Wanted) -> Iterator[str]:
        # libgit2's own diff opens every subtree, changed or not, and is many times slower.
        before, after = self._listing(old), self._listing(new)
        subtrees: dict[bytes, list[bytes | None]] = {}
        for entry in before ^ after:
            mode, name, object_id = entry
            if name in wanted.children:
                pair = subtrees.setdefault(name, [None, None])
                if mode == _DIRECTORY_MODE:
                    pair[entry in after] = object_id
        for name, (old_tree, new_tree) in subtrees.items():
            child = wanted.children[name]
            if child.path is not None:
                yield child.path
            if child.children:
                yield from self._differences(old_tree, new_tree, child)

    def _read_tree(self, object_id: bytes | None) -> frozenset[tuple[bytes, bytes, bytes]]:
        if object_id is None or self._repository is None:
            return frozenset()
        return frozenset(_TREE_ENTRY.findall(self._repository.odb.read(object_id.hex())[1]))


def _as_tree(wanted: Iterable[str]) -> _Wanted:
    root = _Wanted()
    for path in filter(None, wanted):
        node = root
        for name in os.fsencode(path).split(b"/"):
            node = node.children.setdefault(name, _Wanted())
        node.path = path
    return root
