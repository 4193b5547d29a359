"""When chosen paths changed, along the first parents of HEAD."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cleanfw_docs.reading.project import Project

if TYPE_CHECKING:
    import pygit2

MAX_COMMITS = 100_000
MAX_RENAME_SEARCHES = 200
_ID_BYTES = 20
_DIRECTORY_MODE = b"40000"
_MODE_ENDINGS = (_DIRECTORY_MODE, b"00644", b"00664", b"00755", b"20000", b"60000")


@dataclass(frozen=True)
class Change:
    commit: str
    time: int


@dataclass
class _Wanted:
    """A tree of the paths to follow. Skipping all others is what makes the walk quick."""

    path: str | None = None
    entry: bytes = b""  # in the commit that the walk has reached; empty if it has no such path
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
        list(self._differences(commit.tree_id.raw, wanted))  # start from HEAD
        for _ in range(MAX_COMMITS):
            self._oldest_seen = str(commit.id)
            parent = next(iter(commit.parents), None)
            for path in self._differences(parent.tree_id.raw if parent else None, wanted):
                self._changes[path].append(Change(self._oldest_seen, commit.commit_time))
            if parent is None or not wanted.children:
                return
            commit = parent
        self.gap = f"only the last {MAX_COMMITS:,} commits were read"

    def _differences(self, tree: bytes | None, wanted: _Wanted) -> Iterator[str]:
        """What differs between this tree and the one that `wanted` was last shown."""
        # libgit2's own diff opens every subtree, changed or not, and is many times slower.
        assert self._repository is not None
        data = self._repository.odb.read(tree.hex())[1] if tree else b""
        for key, child in wanted.children.items():
            entry = _entry(data, key)
            if entry != child.entry:
                child.entry = entry
                if child.path is not None:
                    yield child.path
                if child.children:
                    is_tree = entry.startswith(_DIRECTORY_MODE)
                    yield from self._differences(entry[-_ID_BYTES:] if is_tree else None, child)


def _entry(tree: bytes, key: bytes) -> bytes:
    """A raw tree is a run of entries: an octal mode, a space, a name, a NUL and an object id."""
    position = tree.find(key)
    while position >= 0:
        if tree.endswith(_MODE_ENDINGS, 0, position):  # and not the first words of a longer name
            return tree[position - 5 : position + len(key) + _ID_BYTES]
        position = tree.find(key, position + 1)
    return b""


def _as_tree(wanted: Iterable[str]) -> _Wanted:
    root = _Wanted()
    for path in filter(None, wanted):
        node = root
        for name in os.fsencode(path).split(b"/"):
            node = node.children.setdefault(b" %b\0" % name, _Wanted())
        node.path = path
    return root
