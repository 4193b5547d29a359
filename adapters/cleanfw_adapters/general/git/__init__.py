"""Git work trees: what is tracked, and what is untracked without being ignored.

`git` itself answers, because no library matches its ignore rules.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Fact, Gap, Host, IncompleteError, Provenance, UnavailableError, WorkTree
from cleanfw_adapters.general.git.asking import VARIABLES, Git
from cleanfw_adapters.general.git.worktrees import finished

_MAX_INDEX = 1 << 30
_MAY_REDIRECT = re.compile(rb"worktree|include|bare(?!\s*=\s*false)", re.IGNORECASE)
_TRACKED = re.compile(r"\0[^?] ([^\0]*)")
_UNTRACKED = re.compile(r"\0\? ([^\0]*)")
_UNWATCHED = re.compile(r"\0[^H]")
_SUBMODULE = re.compile(r"\x00160000 [^\t]*\t([^\0]*)")
_SUBMODULE_MODE = (0o160000).to_bytes(4, "big")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Protects what Git tracks, and lists finished worktrees",
        markers=(".git",),
        nested=False,
        commands={"git ls-files": (), "git rev-parse": ()},
        requires=("git",),
        variables=VARIABLES,
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    git = Git(root.parent, host)
    try:
        yield from _work_tree(git, host)
    except IncompleteError as error:
        if _only_gathers_worktrees(git, host):
            yield WorkTree(git.top, "a bare repository tracks nothing here", tracked=(), untracked=())
            return
        detail = f"Git's state cannot be established: {error}"
        unavailable = isinstance(error, UnavailableError)
        yield Gap(git.top, detail, provenance=Provenance.VCS_METADATA, unavailable=unavailable)


def _only_gathers_worktrees(git: Git, host: Host) -> bool:
    """Whether `.git` names a bare repository, as in a folder whose subfolders are its linked worktrees."""
    try:
        answer = git.ask("rev-parse", "--is-bare-repository", "--absolute-git-dir")
    except IncompleteError:
        return False
    return answer.startswith("true\n") and not host.stat(answer[len("true\n") : -1] + "/index")


def _work_tree(git: Git, host: Host) -> Iterator[Fact]:
    # In a dotfiles repository only tracked files count, and listing the others would walk the whole home.
    others = () if git.top == host.home else ("--others", "--exclude-standard")
    administration = _administration(git, host)
    last_used, may_have_submodules = _check_index(git, administration, host)
    # Each name follows a tag: "?" if it is untracked, "H" if Git would notice an edit, or another letter.
    listing = "\0" + git.ask("ls-files", "-z", "-v", "--cached", *others)
    staged = "\0" + git.ask("ls-files", "-z", "--stage") if may_have_submodules else ""
    may_be_finished = others and host.is_file(git.top / ".git") and not _UNWATCHED.search(listing)
    offer = finished(git, administration, host) if may_be_finished else []
    yield WorkTree(
        git.top,
        "Git's index and ignore rules",
        tracked=_TRACKED.findall(listing),
        untracked=[name.rstrip("/") for name in _UNTRACKED.findall(listing)],
        submodules=tuple(_SUBMODULE.findall(staged)),
        last_used=last_used,
        finished=bool(offer) and not git.doubts,
    )
    yield from [Gap(*doubt, provenance=Provenance.VCS_METADATA) for doubt in git.doubts.items()] or offer


def _administration(git: Git, host: Host) -> Path:
    """The directory that holds the index, provided that `top` really is the top of its work tree."""
    top, plain = git.top, git.top / ".git"
    config = host.head(plain / "config", 1 << 16) if host.is_dir(plain) else b""
    # A colon would split the ceiling, and a damaged repository could then resolve to an outer one.
    if 0 < len(config) < 1 << 16 and not _MAY_REDIRECT.search(config) and ":" not in str(top):
        return plain
    answer = git.ask("rev-parse", "--show-toplevel", "--absolute-git-dir")
    if not answer.startswith(f"{top}\n"):
        raise IncompleteError("its work tree is configured to be elsewhere")
    return Path(answer[len(f"{top}\n") : -1])


def _check_index(git: Git, administration: Path, host: Host) -> tuple[float, bool]:
    """The index's mtime, and whether a submodule's mode occurs in it.

    Git reads a missing or damaged index without complaint, as if files were ignored.
    """
    index = administration / "index"
    status = host.stat(index)
    if status is None:
        if git.ask("rev-parse", "--quiet", "--verify", "HEAD", may_fail=True):
            raise IncompleteError("it has commits but no index; git reset rebuilds one")
        return 0.0, False
    shared = [entry.path for entry in host.entries(administration) if entry.name.startswith("sharedindex.")]
    has_mode = False
    for path in (str(index), *shared):
        content = host.read(path, _MAX_INDEX)
        if not _is_intact(content):
            raise IncompleteError("its index is damaged; git fsck says more")
        has_mode |= _SUBMODULE_MODE in content or b"sdir" in content  # a sparse index can hide one
    return status.st_mtime, has_mode


def _is_intact(index: bytes) -> bool:
    if len(index) < 32:
        return False
    unchecked = bytes(20)  # feature.manyFiles writes no checksum
    sha1 = hashlib.sha1(memoryview(index)[:-20], usedforsecurity=False).digest()
    if index.endswith((unchecked, sha1)):
        return True
    return index.endswith(hashlib.sha256(memoryview(index)[:-32]).digest())
