"""Finding what nobody claims and is still worth a line: candidates, ignored folders, and large things."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from functools import cached_property

from cleanfw._disk import tree
from cleanfw._disk.listing import LARGE
from cleanfw._model.facts import Candidate, Namespace, WorkTree
from cleanfw._model.paths import as_prefix, basename, lineage, nearest, parent
from cleanfw._model.statements import Repository, Root
from cleanfw._model.vcs import listed
from cleanfw._scanning.snapshot import Snapshot


class Leftovers:
    def __init__(self, snapshot: Snapshot, claimed: Set[str], candidates: Mapping[str, Candidate]) -> None:
        self._snapshot, self._tree = snapshot, snapshot.tree
        self._claimed, self._candidates = claimed, candidates
        self._repositories = {repository.path for repository in snapshot.facts.of(Repository)}
        self._work_trees = {
            work_tree.path: work_tree
            for _, work_tree, trusted in snapshot.facts.stated(WorkTree)
            if trusted and work_tree.path != snapshot.context.user.home
        }
        rules = [
            rule
            for one in snapshot.registry.loaded.values()
            for rule in one.adapter.name_rules
            if rule.folders
        ]
        self._expected_names = {name.lower() for rule in rules for name in rule.folders}
        self._expected_content = {rule.category for rule in rules}

    def paths(self) -> list[str]:
        scope = self._snapshot.scope
        loose = (
            path for path in self._candidates if nearest(path, scope) and not nearest(path, self._claimed)
        )
        candidates = (path for path in loose if not self.is_expected(path))
        return [path for path in (*candidates, *self._unspoken()) if self._tree.status(path)]

    def is_ignored(self, directory: str) -> bool:
        work_tree = self._work_tree(directory)
        if work_tree is None or work_tree.path == directory or "/.git/" in as_prefix(directory):
            return False
        return not any(
            listed(names, work_tree, directory) for names in (work_tree.tracked, work_tree.untracked)
        )

    def is_ignored_folder(self, path: str) -> bool:
        return self._tree.has_directory(path) and self.is_ignored(path)

    def is_tracked(self, path: str) -> bool:
        work_tree = self._work_tree(path)
        return work_tree is not None and bool(listed(work_tree.tracked, work_tree, path))

    def is_expected(self, path: str) -> bool:
        """Whether a program expects this folder to exist, as it does the one that it writes its logs in."""
        if not (written := self._expected_bytes.get(path)):
            return False
        allocated = tree.size(self._tree.rows_of([path])).allocated
        return basename(path).lower() in self._expected_names or 2 * written >= allocated

    def _work_tree(self, path: str) -> WorkTree | None:
        return self._work_trees.get(nearest(path, self._repositories) or "")

    def _unspoken(self) -> Iterator[str]:
        """What no adapter spoke of, if it is large or an ignored folder."""
        walked, scope = self._tree, self._snapshot.scope
        taken = {*self._claimed, *self._candidates}
        opened = self._opened()
        pending = [path for path in walked.tops_outside(opened) if as_prefix(parent(path)) in opened]
        while pending:
            path = pending.pop()
            if not nearest(path, scope) or nearest(path, taken):
                continue
            rows = walked.rows_of([path])
            ignored = self.is_ignored(path) and tree.file_count(rows) > 0
            if not ignored and not tree.may_reach(rows, LARGE):
                continue
            if self.is_expected(path):
                opened.add(path + "/")
                pending += [below[:-1] for below in walked.directories(path) if parent(below[:-1]) == path]
            elif ignored or tree.size(rows).allocated >= LARGE:
                yield path
        for path in self._snapshot.walked.large:
            if as_prefix(parent(path)) in opened and nearest(path, scope) and not nearest(path, taken):
                yield path
        for path in scope:
            if (
                not walked.has_directory(path)
                and not nearest(path, taken)
                and not nearest(path, self._snapshot.wishes.excluded)
            ):
                yield path

    def _opened(self) -> set[str]:
        """The directories that hold things of several kinds, and so are never one finding."""
        snapshot, user = self._snapshot, self._snapshot.context.user
        folders = [path for path in self._candidates if self._tree.has_directory(path)]
        spaces = {space.path for space in snapshot.facts.of(Namespace)}
        inner = {
            *snapshot.scope,
            user.home,
            *map(user.xdg, ("cache", "config", "data", "state")),
            *snapshot.places.document_roots,
            *self._repositories,
            *({root.path for root in snapshot.facts.of(Root)} - spaces),
            *map(parent, (*self._claimed, *folders, *spaces, *snapshot.wishes.excluded)),
        }
        for work_tree in self._work_trees.values():
            top = as_prefix(work_tree.path)
            inner.update(
                top + folder for folder in {name.rpartition("/")[0] for name in work_tree.tracked} if folder
            )
        opened: set[str] = set()
        for path in inner:
            while (prefix := path.rstrip("/") + "/") not in opened:
                opened.add(prefix)
                path = path.rpartition("/")[0]
        return opened

    @cached_property
    def _expected_bytes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for path, candidate in self._candidates.items():
            if candidate.category in self._expected_content and (status := self._tree.status(path)):
                for step in lineage(parent(path)):
                    sizes[step] += status.st_blocks * 512
        return sizes
