"""The files of a project: a Git work tree, or else a plain directory."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cleanfw_docs.errors import DocsError
from cleanfw_docs.reading import git, paths

MAX_FILES = 1_000_000
MAX_DIRECTORY_FILES = 10_000
VCS_NAMES = frozenset({".git", ".hg", ".svn", ".jj", ".bzr"})
_NOT_OURS = VCS_NAMES | {"pyvenv.cfg", "CACHEDIR.TAG"}


@dataclass(frozen=True)
class Project:
    top: Path
    scope: str  # what the user named: only this is reported on and written to
    files: frozenset[str]
    foreign: frozenset[str]  # submodules and other directories whose content is not known
    index: git.Index | None
    warnings: tuple[str, ...] = ()

    @cached_property
    def directories(self) -> frozenset[str]:
        parents = {path.rpartition("/")[0] for path in self.files | self.foreign}
        return frozenset(parents.union(*map(paths.ancestors, parents), self.foreign, [""]))

    def has(self, path: str) -> bool:
        return path in self.files or path in self.directories

    def git_state(self, path: str, data: bytes) -> str:
        return self.index.state(path, data) if self.index else "unknown"

    def is_opaque(self, path: str) -> bool:
        """Whether the path lies behind a symlink or in a directory that is not the project's."""
        return any(parent in self.foreign or parent in self.files for parent in paths.ancestors(path))

    def ignored(self, wanted: Iterable[str]) -> set[str]:
        """Those that Git would ignore, as a file or as a directory."""
        askable = {path for path in wanted if path and not self.is_opaque(path)}
        forms = [*askable, *(path + "/" for path in askable if path not in self.files)]
        ask = git.ignored if self.index else git.ignored_without_repository
        return {path.rstrip("/") for path in ask(self.top, forms)}

    def contents(self, path: str) -> list[str]:
        """The file itself, or every file now in the directory, ignored ones too."""
        if not (self.top / path).is_dir():
            return [path]
        found, pending = [], [path]
        while pending:
            directory = pending.pop()
            for entry in list(os.scandir(self.top / directory)):
                inner = f"{directory}/{entry.name}"
                if entry.name in VCS_NAMES:
                    raise DocsError(f"{directory} holds a repository")
                if entry.is_dir(follow_symlinks=False):
                    pending.append(inner)
                elif entry.is_file(follow_symlinks=False):
                    found.append(inner)
                else:
                    raise DocsError(f"{inner} is a symlink or a special file")
            if len(found) + len(pending) > MAX_DIRECTORY_FILES:
                raise DocsError(f"{path} holds more than {MAX_DIRECTORY_FILES:,} files")
        return sorted(found)


def open_project(root: Path) -> Project:
    root = Path(os.path.realpath(os.path.expanduser(root)))
    if not root.exists():
        raise DocsError(f"{root} does not exist; name a project directory")
    if not root.is_dir() and not paths.is_markdown(root.name):
        raise DocsError(f"{root} is neither a directory nor a Markdown file")
    directory = root if root.is_dir() else root.parent
    os.scandir(directory).close()  # an unreadable root is an error, not an empty project
    top = next((up for up in (directory, *directory.parents) if (up / ".git").exists()), None)
    warnings = []
    if top is not None:
        try:
            index = git.read_index(top)
            # A directory with nothing tracked is no part of, say, a dotfiles repository above it.
            inner = _scope(directory, top)
            if not inner or any(paths.within(path, inner) for path in index.staged):
                return _work_tree(top, _scope(root, top), index)
        except DocsError as error:
            warnings.append(f"Git's state is unknown, so history is not used ({error})")
            directory = top
    foreign: set[str] = set()
    files = frozenset(_walk(directory, foreign, warnings))
    if ".gitignore" in files:
        files -= git.ignored_without_repository(directory, files)
    scope = _scope(root, directory)
    return Project(directory, scope, files, frozenset(foreign), None, tuple(warnings))


def _scope(root: Path, top: Path) -> str:
    return "" if root == top else root.relative_to(top).as_posix()


def _work_tree(top: Path, scope: str, index: git.Index) -> Project:
    listed = [*index.staged, *git.untracked(top)]
    _check_count(len(listed), top)
    foreign = index.submodules | {path[:-1] for path in listed if path.endswith("/")}
    files = frozenset(
        path
        for path in listed
        if path.rstrip("/") not in foreign and (path in index.sparse or os.path.lexists(f"{top}/{path}"))
    )
    return Project(top, scope, files, foreign, index)


def _walk(top: Path, foreign: set[str], warnings: list[str]) -> Iterator[str]:
    pending, count = [""], 0
    while pending:
        directory = pending.pop()
        try:
            entries = list(os.scandir(top / directory))
        except OSError as error:
            warnings.append(f"{directory} was not read: {error.strerror}")
            foreign.add(directory)
            continue
        if directory and any(entry.name in _NOT_OURS for entry in entries):
            foreign.add(directory)
            continue
        count += len(entries)
        _check_count(count, top)
        for entry in entries:
            path = f"{directory}/{entry.name}" if directory else entry.name
            if entry.name in VCS_NAMES or entry.name == "node_modules":
                foreign.add(path)
            elif entry.is_dir(follow_symlinks=False):
                pending.append(path)
            else:
                yield path


def _check_count(count: int, top: Path) -> None:
    if count > MAX_FILES:
        raise DocsError(f"{top} holds more than {MAX_FILES:,} files; name a single project")
