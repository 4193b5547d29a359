"""The default judge: remedies that follow from the signals alone."""

import posixpath
from collections.abc import Iterator

from cleanfw_docs.judging.proposals import Edit, Proposal
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.text import Span, Text
from cleanfw_docs.scanning.lifecycle import Lifecycle
from cleanfw_docs.scanning.scan import Scan
from cleanfw_docs.scanning.signals import BrokenReference, Candidate, Completed, Duplicate, Superseded


def propose(candidate: Candidate, scan: Scan) -> Iterator[Proposal]:
    """Most sweeping first: where two overlap, the assembler keeps the earlier."""
    path = candidate.path
    doc = scan.library.get(path)
    whole = (1, doc.text.line_count) if doc and doc.text.line_count else None
    names = frozenset(signal.name for signal in candidate.signals)

    def proposal(subtype: str, op: str, edit: Edit, lines: tuple[int, int] | None) -> Proposal:
        return Proposal(path, subtype, names, op, edit, lines, confidence="high")

    lifecycle = candidate.first(Lifecycle)
    if lifecycle and lifecycle.served == "scanner-proven":
        if lifecycle.rule.extract:
            edit = Edit(Kind.EXTRACT_THEN_DELETE, extraction_dest="repo-durable")
            yield proposal("orphaned", "Extract what is worth keeping, then delete it.", edit, whole)
        else:
            yield proposal("orphaned", "Delete it.", Edit(Kind.DELETE), whole)
    if doc is None:
        return
    # A doc that the rulebook still holds stays where the rulebook expects it.
    if lifecycle is None:
        if (duplicate := candidate.first(Duplicate)) and not scan.will_expire(duplicate.original):
            op = f"Remove it, and point its links at {duplicate.original}."
            yield proposal("duplicated", op, Edit(Kind.DEDUPE, canonical_ref=duplicate.original), whole)
        if candidate.first(Superseded):
            archived = _archive_path(path, scan)
            op = f"Move it to {archived}, and update the links."
            yield proposal("superseded", op, Edit(Kind.MOVE_TO_ARCHIVE, dest_path=archived), whole)
    for signal in candidate.signals:
        if isinstance(signal, BrokenReference) and signal.repair and signal.reference.span:
            edit = _replacement(doc.text, signal.reference.span, signal.repair)
            yield proposal("contradicted", signal.hint, edit, (signal.line, signal.line))
    if candidate.first(Completed) and not doc.page.front.get("hygiene"):
        edit = Edit(Kind.INSERT_FRONTMATTER, key="hygiene", value="frozen")
        yield proposal("completed-in-place", "Mark it `hygiene: frozen`.", edit, None)


def _replacement(text: Text, target: Span, repair: str) -> Edit:
    number = text.line_at(target.start)
    line, start = text.lines[number - 1], text.span(number, number).start
    written = text.at(target)
    if line.count(written) == 1:
        return Edit(Kind.REPLACE_TEXT, match=written, replacement=repair)
    # A match must be unique in its anchor, which the whole line always is.
    repaired = line[: target.start - start] + repair + line[target.end - start :]
    return Edit(Kind.REPLACE_TEXT, match=line, replacement=repaired)


def _archive_path(path: str, scan: Scan) -> str:
    """In the nearest `archive/` that exists, else in a new one beside the doc."""
    project = scan.project
    homes = [up for up in paths.ancestors(path) if paths.within(up, project.scope)]
    home = next(
        (up for up in homes if posixpath.join(up, "archive") in project.directories),
        posixpath.dirname(path),
    )
    return posixpath.join(home, "archive", paths.below(path, home))
