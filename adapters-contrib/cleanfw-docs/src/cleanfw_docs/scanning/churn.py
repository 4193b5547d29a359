"""`edit_recency_vs_churn`: a doc that stood still while the code it describes moved on."""

import posixpath
import re
from collections.abc import Iterator

from cleanfw_docs.reading import paths
from cleanfw_docs.reading.history import History
from cleanfw_docs.scanning.library import Doc
from cleanfw_docs.scanning.links import Links
from cleanfw_docs.scanning.signals import Name, Signal, Weight

QUIET_DAYS = 180
BUSY_COMMITS = 10
DAY = 86_400
# Source files only: directories, manifests and version files change all the time, harmlessly.
CODE = frozenset(
    [
        ".c",
        ".cc",
        ".cpp",
        ".cs",
        ".dart",
        ".ex",
        ".fish",
        ".go",
        ".h",
        ".hpp",
        ".hs",
        ".java",
        ".js",
        ".jsx",
        ".kt",
        ".lua",
        ".mjs",
        ".php",
        ".proto",
        ".py",
        ".rb",
        ".rs",
        ".scala",
        ".sh",
        ".sql",
        ".swift",
        ".ts",
        ".tsx",
        ".vue",
        ".zig",
    ]
)


def code_referenced(doc: Doc, links: Links) -> dict[str, int]:
    """Each source file that the doc refers to, with the first line that does."""
    return {
        path: link.reference.line
        for link in reversed(links.of(doc))
        if (path := link.resolution.path) and posixpath.splitext(path)[1] in CODE
        if not re.fullmatch("_*(version|about)_*", paths.stem(path))
    }


def edit_recency_vs_churn(doc: Doc, links: Links, history: History) -> Iterator[Signal]:
    edited = history.last_changed(doc.path)
    if edited is None or (days := (history.head_time - edited) // DAY) < QUIET_DAYS:
        return
    lines = code_referenced(doc, links)
    since = {
        path: {change.commit for change in history.changes(path) if change.time > edited} for path in lines
    }
    commits = len(set().union(*since.values()))
    if commits >= BUSY_COMMITS:
        busiest = max(sorted(since), key=lambda path: len(since[path]))
        yield Signal(
            Name.EDIT_RECENCY_VS_CHURN,
            f"unchanged for {days} days, while code that it refers to had {commits} commits"
            f" ({len(since[busiest])} in {busiest})",
            lines[busiest],
            Weight.ADVICE,
            "Read it against the code.",
        )
