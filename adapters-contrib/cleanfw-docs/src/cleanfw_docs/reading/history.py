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
_ID_BYTES = 20
_DIRECTORY_MODE = b"40000"
_MODE_ENDINGS = (_DIRECTORY_MODE, b"00644", b"00664", b"00755", b"20000", b"60000")


@dataclass(frozen=True)
class Change:
    commit: str
    time: int
    depth: int  # how many commits lie between it and HEAD
    is_removal: bool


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
        self._oldest_seen: str | None = None
        self.repository: pygit2.Repository | None = None
        if project.index is not None and project.index.committed:
            self._read(project, wanted)

    def changes(self, path: str) -> list[Change]:
        """Newest first. There are some exactly if the path was once tracked."""
        return self._changes.get(path, [])

    def last_changed(self, path: str) -> int | None:
        """None if the last change lies beyond the history that could be read."""
        changes = self.changes(path)
        return changes[0].time if changes and changes[0].commit != self._oldest_seen else None

    def subject(self, change: Change) -> str:
        """The first line of the commit's message."""
        import pygit2

        assert self.repository is not None  # or there would be no changes
        message = self.repository[change.commit].peel(pygit2.Commit).raw_message
        return message.decode(errors="replace").strip().partition("\n")[0]

    def content_before(self, change: Change, path: str) -> bytes | None:
        """A file as it was just before a commit, or None if it was not there."""
        import pygit2

        assert self.repository is not None  # or there would be no changes
        try:
            found = self.repository.revparse_single(f"{change.commit}^:{path}")
        except (KeyError, ValueError, pygit2.GitError):
            return None
        return found.read_raw()

    def _read(self, project: Project, wanted: Iterable[str]) -> None:
        try:
            import pygit2
        except ImportError:
            self.gap = "pygit2 is not installed"
            return
        try:
            flags = pygit2.enums.RepositoryOpenFlag.NO_SEARCH
            self.repository = repository = pygit2.Repository(project.top, flags)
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
        for depth in range(MAX_COMMITS):
            self._oldest_seen = str(commit.id)
            parent = next(iter(commit.parents), None)
            for path, is_gone in self._differences(parent.tree_id.raw if parent else None, wanted):
                self._changes[path].append(Change(self._oldest_seen, commit.commit_time, depth, is_gone))
            if parent is None or not wanted.children:
                return
            commit = parent
        self.gap = f"only the last {MAX_COMMITS:,} commits were read"

    def _differences(self, tree: bytes | None, wanted: _Wanted) -> Iterator[tuple[str, bool]]:
        """What differs between this tree and the one last shown, and whether that one lacked it."""
        # libgit2's own diff opens every subtree, changed or not, and is many times slower.
        assert self.repository is not None
        data = self.repository.odb.read(tree.hex())[1] if tree else b""
        for key, child in wanted.children.items():
            entry = _entry(data, key)
            if entry != child.entry:
                was_absent, child.entry = not child.entry, entry
                if child.path is not None:
                    yield child.path, was_absent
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
