"""Questions about a repository's history and changes. libgit2 answers, so no configured program runs."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from cleanfw._model.errors import IncompleteError, UnavailableError
from cleanfw._model.facts import StrPath
from cleanfw._plugins.host import Host
from cleanfw.kit._comparison import Differences, compare
from cleanfw.kit._manifests import Manifest, Original

if TYPE_CHECKING:
    import pygit2

MAX_COMMITS = 20_000
MAX_VERSIONS = 200


@contextmanager
def repository(path: StrPath) -> Iterator["pygit2.Repository"]:
    """The repository at or above `path`. What pygit2 cannot answer inside becomes an `IncompleteError`."""
    try:
        import pygit2
    except ImportError:
        raise UnavailableError("Git's history cannot be read without pygit2") from None
    try:
        opened = pygit2.Repository(os.fspath(path))
        try:
            yield opened
        finally:
            opened.free()
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise IncompleteError(f"Git's history cannot be read: {error}") from None


def committed_versions(file: StrPath, *, depth: int = MAX_COMMITS) -> Iterator[bytes]:
    """Each content that `file` has had in a commit: from `HEAD` backwards, then on the other branches.

    Each of the two searches looks at `depth` commits.
    """
    with repository(os.path.dirname(file)) as repo:
        if repo.head_is_unborn:
            return
        name = os.path.relpath(file, repo.workdir)
        seen: set[object] = set()
        others = repo.walk(None)
        others.hide(repo.head.target)
        for branch in repo.branches.local:
            others.push(repo.branches.local[branch].target)
        for commits in (repo.walk(repo.head.target), others):
            for commit in islice(commits, depth):
                if name in commit.tree and (blob := commit.tree[name]).id not in seen:
                    seen.add(blob.id)
                    yield blob.read_raw()
                    if len(seen) >= MAX_VERSIONS:
                        return


def compare_checkout(top: StrPath, host: Host, *, installed: int) -> Differences:
    """How the files of a producer's Git checkout differ from its commit. No ignore rule hides one."""

    def committed() -> Manifest:
        with repository(top) as repo:
            if os.path.realpath(repo.workdir or "") != os.fspath(top):
                raise IncompleteError(f"{top} is not the top of a Git checkout")
            return dict(_committed(repo, repo.revparse_single("HEAD^{tree}"), os.fspath(top), ""))

    return compare(top, committed, host, installed=installed, skip=lambda name: f"/{name}".endswith("/.git"))


def _committed(
    repo: "pygit2.Repository", tree: "pygit2.Object", top: str, prefix: str
) -> Iterator[tuple[str, Original]]:
    for entry in tree:  # type: ignore[attr-defined]
        name = prefix + entry.name
        if entry.type_str == "tree":
            yield from _committed(repo, entry, top, f"{name}/")
        elif entry.type_str == "blob":
            link = os.fsdecode(entry.data) if stat.S_ISLNK(entry.filemode) else None
            yield name, Original(str(entry.id), "git", link=link)
        elif os.path.lexists(marker := f"{top}/{name}/.git"):
            with repository(f"{top}/{name}") as inner:
                yield from _committed(inner, inner.revparse_single(f"{entry.id}^{{tree}}"), top, f"{name}/")
            if not os.path.isdir(marker):
                yield f"{name}/.git", Original("")
