"""Ask `git` what is tracked and ignored, without running anything the repository configures.

pygit2 misreads negated ignore rules and cannot open every index, so it serves for history only.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cleanfw_docs import programs
from cleanfw_docs.errors import DocsError

SECONDS = 60
MAX_OUTPUT_BYTES = 256 << 20
_OPTIONS = ("--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=")
_INHERITED = (
    *("PATH", "HOME", "XDG_CONFIG_HOME", "SUDO_UID", "LD_PRELOAD"),  # Termux needs the last
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
)


@dataclass(frozen=True)
class Index:
    staged: dict[str, str]  # path: object id, which is empty during a merge conflict
    committed: dict[str, str]
    submodules: frozenset[str]
    sparse: frozenset[str]  # tracked, but left out of this checkout

    def state(self, path: str, data: bytes) -> str:
        """`clean` means that Git could give these very bytes back."""
        if path not in self.staged:
            return "untracked"
        staged = self.staged[path]
        algorithm = "sha1" if len(staged) == 40 else "sha256"
        # Hashing here, where `git status` would run the repository's clean filters.
        ids = (
            hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest()
            for form in (data, data.replace(b"\r\n", b"\n"))
        )
        return "clean" if staged == self.committed.get(path) and staged in ids else "modified"


def _ask(top: Path, *arguments: str, stdin: bytes = b"", fine: int = 0, git_dir: str = "") -> list[str]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
        "LC_ALL": "C",
        "GIT_ALLOW_PROTOCOL": "",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CEILING_DIRECTORIES": str(top.parent),
    }
    if git_dir:
        environment["GIT_DIR"] = git_dir
    outcome = programs.run(
        ("git", *_OPTIONS, "-c", "core.hooksPath=/dev/null", "--work-tree=.", *arguments),
        stdin=stdin,
        directory=top,
        seconds=SECONDS,
        max_bytes=MAX_OUTPUT_BYTES,
        environment=environment,
    )
    if outcome.status not in (0, fine):
        raise DocsError(f"git {arguments[0]} failed: {outcome.complaint}")
    return [os.fsdecode(record) for record in outcome.output.split(b"\0") if record]


def read_index(top: Path) -> Index:
    staged, committed, submodules, sparse = {}, {}, set(), set()
    for record in _ask(top, "ls-files", "-z", "-t", "--stage"):
        fields, _, path = record.partition("\t")
        tag, mode, object_id, stage = fields.split()
        staged[path] = object_id if stage == "0" else ""
        if mode == "160000":
            submodules.add(path)
        if tag == "S":
            sparse.add(path)
    if _ask(top, "rev-parse", "--quiet", "--verify", "HEAD", fine=1):
        for record in _ask(top, "ls-tree", "-r", "-z", "HEAD"):
            fields, _, path = record.partition("\t")
            committed[path] = fields.split()[2]
    return Index(staged, committed, frozenset(submodules), frozenset(sparse))


def untracked(top: Path) -> list[str]:
    """Files that are neither tracked nor ignored. A nested repository ends in a slash."""
    return _ask(top, "ls-files", "-z", "--others", "--exclude-standard")


def ignored(top: Path, paths: Iterable[str], git_dir: str = "") -> set[str]:
    """Those of `paths`, which need not exist, that an ignore rule covers."""
    # "./" keeps a name that starts with a colon from being read as pathspec magic.
    asked = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
    if not asked:
        return set()
    found = _ask(top, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, fine=1, git_dir=git_dir)
    return {path.removeprefix("./") for path in found}


def ignored_without_repository(top: Path, paths: Iterable[str]) -> set[str]:
    """The same for a tree that has only its `.gitignore` files, such as an unpacked release."""
    try:
        with tempfile.TemporaryDirectory(prefix="cleanfw-docs-") as empty:
            for name in ("objects", "refs"):
                Path(empty, name).mkdir()
            Path(empty, "HEAD").write_text("ref: refs/heads/main\n")
            return ignored(top, paths, empty)
    except (DocsError, OSError):  # `git` is optional here
        return set()
