"""The lifecycle signal alone, which needs no Markdown to be parsed."""

from pathlib import Path

from cleanfw_docs.reading.history import History
from cleanfw_docs.reading.project import open_project
from cleanfw_docs.scanning import lifecycle, rulebook


def expired(rulebook_file: Path, now: float) -> dict[Path, str]:
    """What the rules of this one file prove expired, each with the reason."""
    project = open_project(rulebook_file.parent)
    book = rulebook.load(project)
    matched = lifecycle.matches(project, book)
    history = History(project, {path for members in matched.values() for path in members})
    return {
        project.top / path: signal.detail
        for path, signal in lifecycle.lifecycle(project, book, matched, history, now).items()
        if signal.served == "scanner-proven" and signal.rule.pattern.base == project.scope
    }
