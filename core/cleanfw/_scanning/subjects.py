"""Choosing what to judge: claimed items, candidates, ignored folders and whatever else is large."""

import stat
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from cleanfw._disk import tree
from cleanfw._disk.listing import LARGE
from cleanfw._model.facts import Candidate, Claim, Namespace, WorkTree
from cleanfw._model.paths import as_prefix, basename, lineage, nearest, parent, within
from cleanfw._model.ruling import Places
from cleanfw._model.statements import CORE, Repository, Root
from cleanfw._model.vcs import listed
from cleanfw._model.vocabulary import Category, Confidence, Provenance
from cleanfw._scanning.survey import Survey

_LOGS = (Category.LOG, Category.ROTATED_LOG)


def ignored_fact(path: str) -> Candidate:
    detail = "is ignored by Git, but no producer says what it is for"
    return Candidate(path, detail, provenance=Provenance.VCS_METADATA, confidence=Confidence.OBSERVED)


class Subjects:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.claims: dict[str, Claim] = {}
        self.whole: dict[str, str] = {}
        """Each path that is claimed indivisibly, or is a companion, and the item that it belongs to."""
        self.remnants: set[str] = set()
        self.candidates: dict[str, Category] = {}
        self.stated: set[str] = set()
        """The candidates that rest on more than a heuristic."""
        self._work_trees: dict[str, WorkTree] = {}
        self._repositories: set[str] = set()
        self._containers: set[str] = set()
        self._namespaces: set[str] = set()
        companions: dict[str, str] = {}
        for adapter, fact, trusted in survey.statements:
            if isinstance(fact, Claim):
                if fact.path not in self.claims or fact.category is Category.TRASH:
                    self.claims[fact.path] = fact
                if not (fact.divisible and trusted):
                    self.whole[fact.path] = fact.path
                for companion in fact.companions:
                    companions[companion] = min(fact.path, companions.get(companion, fact.path))
                if adapter == CORE:
                    self.remnants.add(fact.path)
            elif isinstance(fact, Candidate):
                self.candidates[fact.path] = fact.category
                if fact.confidence is not Confidence.HEURISTIC:
                    self.stated.add(fact.path)
            elif isinstance(fact, WorkTree) and trusted and fact.path != survey.context.user.home:
                self._work_trees[fact.path] = fact
            elif isinstance(fact, Repository):
                self._repositories.add(fact.path)
            elif isinstance(fact, Namespace):
                self._namespaces.add(fact.path)
            elif isinstance(fact, Root):
                self._containers.add(fact.path)
        self.whole |= companions

    def holder(self, path: str) -> str | None:
        """The other item whose content or companion `path` is."""
        if path in self.remnants:
            return None
        holders = [self.whole[step] for step in lineage(path) if step in self.whole]
        if remnant := next((holder for holder in holders if holder in self.remnants), None):
            return remnant
        return holders[-1] if holders and holders[-1] != path else None

    def enclosing(self, path: str) -> str:
        """The innermost finding at or around `path`, or else `path` itself."""
        if holder := self.holder(path):
            return holder
        if claimed := nearest(path, self.claims):
            return claimed
        # A folder that holds other findings is a place, so a file in it is judged on its own.
        steps = [step for step in lineage(path) if step in self.candidates or self._is_top_of_ignored(step)]
        if (
            not steps
            or self._is_log_folder(steps[0])
            or any(within(claimed, steps[0]) for claimed in self.claims)
        ):
            return path
        return steps[0]

    def around(self, path: str) -> list[str]:
        """What must be covered before `enclosing` can be trusted."""
        found = self.enclosing(path)
        return [found, *self.claims[found].companions] if found in self.claims else [found]

    def is_ignored(self, directory: str) -> bool:
        work_tree = self._work_trees.get(nearest(directory, self._repositories) or "")
        if work_tree is None or work_tree.path == directory or "/.git/" in as_prefix(directory):
            return False
        return not listed(work_tree.tracked, work_tree, directory) and not listed(
            work_tree.untracked, work_tree, directory
        )

    def _is_top_of_ignored(self, path: str) -> bool:
        status = self._survey.tree.status(path)
        is_directory = status is not None and stat.S_ISDIR(status.st_mode)
        return is_directory and self.is_ignored(path) and not self.is_ignored(parent(path))

    def loose_candidates(self, scope: Collection[str]) -> list[str]:
        taken = self.claims.keys() | self.whole.keys()
        loose = (path for path in self.candidates if nearest(path, scope) and not nearest(path, taken))
        return [path for path in loose if not self._is_log_folder(path)]

    def is_only_a_place(self, path: str) -> bool:
        """Whether a program expects this folder to stay: it holds its logs, or the trash's items."""
        if path in self.claims or not self._survey.tree.has_directory(path):
            return False
        held = (self.claims[item] for part, item in self.whole.items() if parent(part) == path)
        return self._is_log_folder(path) or any(claim.category is Category.TRASH for claim in held)

    def _is_log_folder(self, path: str) -> bool:
        if not (logged := self._log_bytes.get(path)):
            return False
        allocated = tree.size(self._survey.tree.rows_of([path])).allocated
        return basename(path).lower() in ("log", "logs") or 2 * logged >= allocated

    def leftovers(self, scope: Collection[str], places: Places) -> Iterator[tuple[str, bool]]:
        """What no adapter spoke of, if it is large or an ignored folder, and whether it is the latter."""
        walked = self._survey.tree
        taken = self.claims.keys() | self.whole.keys() | self.candidates.keys()
        opened = self._opened(scope, places)
        pending = [
            prefix[:-1]
            for prefix in walked.rows.keys() - opened
            if prefix[: prefix.rfind("/", 0, -1) + 1] in opened
        ]
        while pending:
            path = pending.pop()
            if not nearest(path, scope) or nearest(path, taken):
                continue
            rows = walked.rows_of([path])
            ignored = self.is_ignored(path) and tree.file_count(rows) > 0
            if not ignored and not tree.may_reach(rows, LARGE):
                continue
            if self._is_log_folder(path):
                # Programs expect their log folder to exist, so only what is in it is offered.
                opened.add(path + "/")
                pending += [below[:-1] for below in walked.directories(path) if parent(below[:-1]) == path]
            elif ignored or tree.size(rows).allocated >= LARGE:
                yield path, ignored
        for path in self._survey.seen.large:
            if as_prefix(parent(path)) in opened and nearest(path, scope) and not nearest(path, taken):
                yield path, False
        for path in scope:
            if not walked.has_directory(path) and not nearest(path, taken):
                yield path, False

    def _opened(self, scope: Iterable[str], places: Places) -> set[str]:
        """The directories that hold things of several kinds, and so are never one finding."""
        user = self._survey.context.user
        folders = [path for path in self.candidates if self._survey.tree.has_directory(path)]
        inner = {
            *scope,
            user.home,
            *map(user.xdg, ("cache", "config", "data", "state")),
            *places.document_roots,
            *self._repositories,
            *(self._containers - self._namespaces),
            *map(parent, (*self.claims, *self.whole, *folders, *self._namespaces)),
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
    def _log_bytes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for path, category in self.candidates.items():
            if category in _LOGS and (status := self._survey.tree.status(path)):
                for step in lineage(parent(path)):
                    sizes[step] += status.st_blocks * 512
        return sizes
