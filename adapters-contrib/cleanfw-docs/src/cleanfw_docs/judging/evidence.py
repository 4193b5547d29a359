"""What a judge needs to tell whether planned work has shipped, since it cannot look at the project."""

import posixpath
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import Change, History
from cleanfw_docs.scanning import progress
from cleanfw_docs.scanning.churn import CODE
from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.scan import Scan

MAX_FILES = 40
MAX_COMMITS = 10
MAX_CHARACTERS = 200  # of a path or a commit's subject
# Plans also write `login.py` and `src/login.py:10-20`, which are not checked as references.
_FILE_IN_BACKTICKS = re.compile(r"`((?:[\w.@+-]+/)*[\w.@+-]+\.\w+)(?::[\w,:-]+)?`")


def named_files(scan: Scan, path: str) -> list[str]:
    """The project paths that a doc, or the docs in a directory, name. They need not exist."""
    project = scan.project
    found: dict[str, None] = {}
    for doc in _docs(scan, path):
        for link in scan.links.of(doc):
            found[link.resolution.path or "".join(link.resolution.tried[:1])] = None
        for written in _FILE_IN_BACKTICKS.findall(doc.text.content):
            resolution = scan.links.resolver.resolve(doc, written, "code")
            if resolution.path or resolution.tried:
                found[resolution.path or resolution.tried[0]] = None
            elif posixpath.splitext(written)[1] in CODE:
                same = scan.files_by_name.get(posixpath.basename(written), [])
                same = [file for file in same if f"/{file}".endswith(f"/{written}")]
                if len(same) < 2:
                    found[same[0] if same else paths.join("", written) or ""] = None
    usable = (name for name in found if name not in ("", ".") and len(name) <= MAX_CHARACTERS)
    # A directory is always there and always changing, which shows nothing.
    return [name for name in usable if not paths.within(name, path) and name not in project.directories]


def _docs(scan: Scan, path: str) -> list[Doc]:
    if doc := scan.library.get(path):
        return [doc]
    return [doc for doc in scan.library.checked if paths.within(doc.path, path)]


class Evidence:
    def __init__(self, scan: Scan, subjects: Sequence[str]) -> None:
        self._scan = scan
        self._named = {path: named_files(scan, path) for path in subjects}
        files = (file for named in self._named.values() for file in named[:MAX_FILES])
        self._history = History(scan.project, {*subjects, *files})

    def of(self, path: str) -> dict[str, object]:
        history, named = self._history, self._named[path][:MAX_FILES]
        own = history.changes(path)
        # The commit that added the doc counts, since a plan is often committed with its work.
        since = {
            file: [c for c in history.changes(file) if own and c.depth <= own[-1].depth] for file in named
        }
        related = {change.depth: change for changes in since.values() for change in changes}
        tasks = [progress.tasks(doc.page) for doc in _docs(self._scan, path)]
        return {
            "history_is_complete": history.repository is not None and history.gap is None,
            "project_last_commit": _day(history.head_time) if history.head_time else None,
            "first_committed": _day(own[-1].time) if own else None,
            "commits": [self._commit(change) for change in own[:MAX_COMMITS]],
            "tasks": {"checked": sum(len(t.checked) for t in tasks), "open": sum(len(t.open) for t in tasks)},
            "named_files": [
                {
                    "path": file,
                    "exists": self._scan.project.has(file),
                    "was_ever_committed": bool(history.changes(file)),
                    "commits_since_doc": len(since[file]),
                }
                for file in named
            ],
            "named_files_left_out": len(self._named[path]) - len(named),
            # The work that a plan describes mostly follows it closely, so these are the earliest.
            "commits_to_named_files": [
                self._commit(related[depth]) for depth in sorted(related, reverse=True)[:MAX_COMMITS]
            ],
        }

    def _commit(self, change: Change) -> dict[str, str | None]:
        subject = self._history.subject(change)[:MAX_CHARACTERS]
        return {"id": change.commit[:10], "date": _day(change.time), "subject": subject}


def _day(time: int) -> str | None:
    try:
        return datetime.fromtimestamp(time, UTC).date().isoformat()
    except (ValueError, OverflowError):  # a commit may claim any time
        return None
