"""Linked worktrees that are finished: the repository has everything in them that is not ignored."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from cleanfw import Category, Claim, Content, Fact, Host, IncompleteError, Provenance, Receipt, Step, Unproven
from cleanfw.kit import repository
from cleanfw_adapters.general.git.asking import Git

if TYPE_CHECKING:
    import pygit2

MAX_BRANCHES = 500
_MAX_NAMED = 20
_HELD = (
    "locked",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
)


def finished(git: Git, administration: Path, host: Host) -> list[Fact]:
    """The facts that offer a work tree with no untracked file, if it is a finished worktree."""
    if not host.is_file(administration / "commondir") or any(
        host.stat(administration / name) for name in _HELD
    ):
        return []
    try:
        with repository(git.top) as repo:
            # After a move, libgit2 still looks at the old place.
            if os.path.realpath(repo.workdir or "") != str(git.top) or repo.head_is_unborn:
                return []
            other = _other_branch(repo)
            if not other or repo.status(untracked_files="no"):
                return []
            commit = str(repo.head.target)
            checkout = commit if repo.head_is_detached else repo.head.shorthand
        ignored = git.ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    except IncompleteError:
        return []  # it stays blocked, like any work tree
    common = administration.parents[1]
    # Git still lists a worktree whose folder went, and wants --force to make it again.
    step = Step(("git", "worktree", "add", "--force", git.top, checkout))
    claim = Claim(
        git.top,
        f"a worktree with no changes, whose commit is on {other}",
        category=Category.WORKTREE,
        identity=f"{administration.name} {commit}",
        receipt=Receipt(common.parent if common.name == ".git" else common, (step,)),
        encloses=True,
        provenance=Provenance.VCS_METADATA,
    )
    return [claim, *_ignored(git.top, ignored.split("\0")[:-1])]


def _other_branch(repo: "pygit2.Repository") -> str:
    """A branch that holds the commit, other than the one that is checked out."""
    commit, own = repo.head.target, repo.head.name
    names = sorted(name for name in repo.references if name.startswith(("refs/heads/", "refs/remotes/")))
    names.sort(key=lambda name: not name.endswith(("/main", "/master")))
    for name in islice((name for name in names if name != own), MAX_BRANCHES):
        branch = repo.references[name]
        tip = branch.target  # text, if the branch only stands for another
        if not isinstance(tip, str) and (tip == commit or repo.descendant_of(tip, commit)):
            return branch.shorthand
    return ""


def _ignored(top: Path, names: list[str]) -> Iterator[Unproven]:
    """Ignored files are in no commit: think of `.env`. Files come first, as folders are mostly a tool's."""
    names = sorted(
        (name for name in names if "__pycache__/" not in name), key=lambda name: name.endswith("/")
    )
    if not names:
        yield Unproven(top, "only you know whether you are done with it", content=Content.VERIFIED)
        return
    more = f" and {len(names) - _MAX_NAMED:,} more" if names[_MAX_NAMED:] else ""
    content = Content.UNVERIFIED if names[0].endswith("/") else Content.CHANGED
    detail = f"holds what Git ignores: {', '.join(names[:_MAX_NAMED])}{more}"
    yield Unproven(top, detail, content=content, provenance=Provenance.VCS_METADATA)
