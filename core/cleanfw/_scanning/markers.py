"""What becomes of the names that the walk met: hits for adapters, and the facts that the core states."""

import os
import stat
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress

from attrs import evolve

from cleanfw._disk import remnants
from cleanfw._disk.names import BARE_MARKER, Globs, NameTable
from cleanfw._disk.tree import Tree
from cleanfw._disk.walked import Walked
from cleanfw._model.catalogues import BARE_GIT, GIT, KEEP_MARKER, VCS_MARKERS
from cleanfw._model.facts import Candidate, Claim, Fact, Keep
from cleanfw._model.limits import Places
from cleanfw._model.paths import basename, nearest, parent
from cleanfw._model.places import is_installed_software
from cleanfw._model.statements import CORE, Repository, Statement
from cleanfw._model.vocabulary import Category, Provenance
from cleanfw._plugins.calls import Target
from cleanfw._plugins.registry import Registry
from cleanfw._scanning.hits import Hit
from cleanfw._scanning.remnants import remnant_facts
from cleanfw._scanning.wishes import Wishes, keep_fact
from cleanfw._system.files import read_bounded

_MAX_GIT_FILE = 8192
# These names are also ordinary words, so each counts only as a folder that holds its system's own files.
_HOLDS = {"CVS": "Root", "RCS": "*,v", "SCCS": "s.*", "BitKeeper": "etc", ".tf": "*", "_darcs": "*"}


class Markers:
    def __init__(self, registry: Registry, wishes: Wishes, tree: Tree) -> None:
        self._registry, self._wishes, self._tree = registry, wishes, tree
        adapters = registry.loaded.values()
        self._listeners: dict[str, list[str]] = defaultdict(list)
        for loaded in adapters:
            for marker in loaded.adapter.markers if "cleanfw_inspect" in loaded.hooks else ():
                self._listeners[marker].append(loaded.name)
        self.found: dict[str, list[str]] = {name: [] for one in adapters for name in one.adapter.finds}
        self._rules = [(one, rule, Globs(rule.globs)) for one in adapters for rule in one.adapter.name_rules]
        globs = [glob for _, rule, _ in self._rules for glob in rule.globs]
        self.table = NameTable([*self._listeners, *self.found], [*globs, *wishes.keep.last_names])
        self._met: set[str] = set()
        self._matched: set[str] = set()
        self._worktrees: list[str] = []

    def take(self, walked: Walked) -> tuple[list[Hit], list[tuple[str, Statement]]]:
        """The hits, and the core's statements by their marker, for the names that are new in `walked`."""
        hits, facts = [], []
        markers, walked.markers = walked.markers, []
        for path, is_directory in markers:
            name = basename(path)
            if path in self._met or (name == ".git" and (_is_empty if is_directory else _is_fence)(path)):
                continue
            self._met.add(path)
            if name in self.found:
                self.found[name].append(path)
            if fact := _marker_fact(path, is_directory):
                facts.append((path, fact))
                if isinstance(fact, Repository) and fact.linked_to:
                    self._note_worktree(fact)
            for adapter in self._listeners.get(name, ()):
                nested = self._registry.loaded[adapter].adapter.nested
                hits.append(
                    Hit(adapter, Target(path, is_marker=True), path if is_directory else parent(path), nested)
                )
        matches, walked.matches = set(walked.matches) - self._matched, []
        self._matched |= matches
        for path in sorted(matches):
            if basename(path).startswith(remnants.PREFIX):
                facts += [("", fact) for fact in remnant_facts(path, self._tree)]
            if pattern := self._wishes.keep.covering(path):
                facts.append(("", keep_fact(path, pattern)))
        return hits, [(marker, Statement(CORE, fact)) for marker, fact in facts]

    def places(self) -> Places:
        places = self._wishes.places
        return evolve(places, project_roots=(*places.project_roots, *self._worktrees))

    def guesses(self, claimed: Container[str]) -> Iterator[Statement]:
        """What the adapters' name rules say of the files that lie in no item."""
        for path in sorted(path for path in self._matched if not nearest(parent(path), claimed)):
            for loaded, rule, globs in self._rules:
                if (
                    globs.match(basename(path))
                    and (status := self._tree.status(path))
                    and stat.S_ISREG(status.st_mode)
                ):
                    guess = Candidate(
                        path, rule.detail, category=rule.category, provenance=Provenance.NAME_HEURISTIC
                    )
                    yield Statement(loaded.name, guess, loaded.trusted)

    @staticmethod
    def standing(stated: Mapping[str, list[Statement]]) -> list[Statement]:
        """The statements, without those that arose from an item of the trash which has a marker's name."""
        trashed = {
            fact.path
            for statements in stated.values()
            for _, fact, trusted in statements
            if trusted and isinstance(fact, Claim) and fact.category is Category.TRASH
        }
        return [one for marker, statements in stated.items() if marker not in trashed for one in statements]

    def _note_worktree(self, worktree: Repository) -> None:
        places = self._wishes.places
        if is_installed_software(worktree.path, places) and not is_installed_software(
            worktree.linked_to, places
        ):
            self._worktrees.append(worktree.path)


def _is_empty(git: str) -> bool:
    if not os.path.lexists(f"{git}/HEAD"):
        with suppress(OSError), os.scandir(git) as entries:
            return next(entries, None) is None
    return False


def _is_fence(git: str) -> bool:
    """An empty file, by which a tagged cache keeps its builds from finding a repository around it."""
    with suppress(OSError):
        return not os.lstat(git).st_size and os.path.isfile(f"{parent(parent(git))}/CACHEDIR.TAG")
    return False


def _marker_fact(path: str, is_directory: bool) -> Fact | None:
    directory, name = parent(path), basename(path)
    if name == KEEP_MARKER:
        return Keep(directory, f"is kept by {path}", provenance=Provenance.OPERATOR_CONFIGURATION)
    if name == BARE_MARKER:
        is_bare = not is_directory and all(
            os.path.isdir(f"{directory}/{part}") for part in ("objects", "refs")
        )
        return Repository(directory, "has Git's layout", vcs=BARE_GIT) if is_bare else None
    if name not in VCS_MARKERS or (name in _HOLDS and not _holds(path, _HOLDS[name])):
        return None
    linked_to = _worktree_record(path) if VCS_MARKERS[name] == GIT and not is_directory else ""
    return Repository(directory, f"holds {name}", vcs=VCS_MARKERS[name], linked_to=linked_to)


def _holds(folder: str, pattern: str) -> bool:
    from glob import iglob

    is_closed = os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK)
    return is_closed or any(iglob(pattern, root_dir=folder, include_hidden=True))


def _worktree_record(git_file: str) -> str:
    """Where a `.git` file says that its linked worktree is recorded. A submodule's does not."""
    try:
        text = os.fsdecode(read_bounded(git_file, _MAX_GIT_FILE))
    except (OSError, ValueError):
        return ""
    record = os.path.normpath(os.path.join(parent(git_file), text.removeprefix("gitdir: ").rstrip("\r\n")))
    return record if basename(parent(record)) == "worktrees" else ""
