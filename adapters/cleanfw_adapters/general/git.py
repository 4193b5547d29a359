"""Git work trees: what is tracked, and what is untracked without being ignored.

`git` itself answers, because no library matches its ignore rules. The flags and the environment keep it from
writing to the repository, fetching, or running any program that the repository configures.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from cleanfw import Adapter, Command, Fact, Gap, Host, IncompleteError, Provenance, UnavailableError, WorkTree

_TIMEOUT = 30.0
_MAX_INDEX = 1 << 30
_FLAGS = (
    *("--no-pager", "--no-optional-locks"),
    *("-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "advice.sparseIndexExpanded=false"),
)
_PASSED_ON = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "SUDO_UID")
_MAY_REDIRECT = re.compile(rb"worktree|include|bare(?!\s*=\s*false)", re.IGNORECASE)
_TRACKED = re.compile(r"\0[^?] ([^\0]*)")
_UNTRACKED = re.compile(r"\0\? ([^\0]*)")
_HARMLESS = re.compile(r"$|hint:|warning: [\w.]+ is deprecated")
_SUBMODULE = re.compile(r"\x00160000 [^\t]*\t([^\0]*)")
_SUBMODULE_MODE = (0o160000).to_bytes(4, "big")


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Protects what Git tracks, and says what it ignores",
        markers=(".git",),
        nested=False,
        commands={"git ls-files": (), "git rev-parse": ()},
        requires=("git",),
        variables=_PASSED_ON,
    )


def cleanfw_inspect(root: Path, host: Host) -> Iterator[Fact]:
    try:
        yield _work_tree(root.parent, host)
    except IncompleteError as error:
        if _only_gathers_worktrees(root.parent, host):
            yield WorkTree(root.parent, "a bare repository tracks nothing here", tracked=(), untracked=())
            return
        detail = f"Git's state cannot be established: {error}"
        unavailable = isinstance(error, UnavailableError)
        yield Gap(root.parent, detail, provenance=Provenance.VCS_METADATA, unavailable=unavailable)


def _only_gathers_worktrees(top: Path, host: Host) -> bool:
    """Whether `.git` names a bare repository, as in a folder whose subfolders are its linked worktrees."""
    try:
        answer = _git(top, host, "rev-parse", "--is-bare-repository", "--absolute-git-dir")
    except IncompleteError:
        return False
    return answer.startswith("true\n") and not host.stat(answer[len("true\n") : -1] + "/index")


def _work_tree(top: Path, host: Host) -> WorkTree:
    # In a dotfiles repository only tracked files count, and listing the others would walk the whole home.
    others = () if top == host.home else ("--others", "--exclude-standard")
    last_used, may_have_submodules = _check_index(top, _administration(top, host), host)
    # Each name follows a tag: "?" if it is untracked, and a letter if it is in the index.
    listing = "\0" + _git(top, host, "ls-files", "-z", "-t", "--cached", *others)
    staged = "\0" + _git(top, host, "ls-files", "-z", "--stage") if may_have_submodules else ""
    return WorkTree(
        top,
        "Git's index and ignore rules",
        tracked=_TRACKED.findall(listing),
        untracked=[name.rstrip("/") for name in _UNTRACKED.findall(listing)],
        submodules=tuple(_SUBMODULE.findall(staged)),
        last_used=last_used,
    )


def _git(top: Path, host: Host, *arguments: str, may_fail: bool = False) -> str:
    env = {name: host.environ[name] for name in _PASSED_ON if name in host.environ}
    env |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
    env["GIT_CEILING_DIRECTORIES"] = str(top.parent)
    output = host.run(Command(("git", *_FLAGS, "-C", top, *arguments), env=env, timeout=_TIMEOUT))
    # Git only warns of an ignore file that it cannot read, and then calls the wrong things ignored.
    said = [line for line in output.stderr.decode(errors="replace").splitlines() if not _HARMLESS.match(line)]
    if said or (output.status and not may_fail):
        raise IncompleteError(said[0] if said else output.complaint)
    return os.fsdecode(output.stdout)


def _administration(top: Path, host: Host) -> Path:
    """The directory that holds the index, provided that `top` really is the top of its work tree."""
    plain = top / ".git"
    config = host.head(plain / "config", 1 << 16) if host.is_dir(plain) else b""
    # A colon would split the ceiling, and a damaged repository could then resolve to an outer one.
    if 0 < len(config) < 1 << 16 and not _MAY_REDIRECT.search(config) and ":" not in str(top):
        return plain
    answer = _git(top, host, "rev-parse", "--show-toplevel", "--absolute-git-dir")
    if not answer.startswith(f"{top}\n"):
        raise IncompleteError("its work tree is configured to be elsewhere")
    return Path(answer[len(f"{top}\n") : -1])


def _check_index(top: Path, administration: Path, host: Host) -> tuple[float, bool]:
    """The index's mtime, and whether a submodule's mode occurs in it.

    Git reads a missing or damaged index without complaint, as if files were ignored.
    """
    index = administration / "index"
    status = host.stat(index)
    if status is None:
        if _git(top, host, "rev-parse", "--quiet", "--verify", "HEAD", may_fail=True):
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
