"""What a run did, as text."""

from collections.abc import Sequence
from pathlib import Path

import click

from cleanfw._model.text import counted, printable
from cleanfw._model.units import format_size
from cleanfw._model.vocabulary import Category
from cleanfw._removal.history import UNWRITTEN
from cleanfw._removal.outcomes import Outcome, Run, Status, packages_of
from cleanfw._views.layout import bold, dim, sentence, tilde, wrapped

_PROBLEMS_SHOWN = 20
_DIFFERENCES_SHOWN = 10


def tally(run: Run) -> str:
    """One sentence, such as: deleted 3 items, freed 1.2 GiB; 1 skipped."""
    having = {status: [outcome for outcome in run.outcomes if outcome.status is status] for status in Status}
    parts = []
    if packages := sum(len(packages_of(outcome)) for outcome in having[Status.DELETED]):
        parts.append(f"removed {counted(packages, 'package')}, freed {format_size(run.freed_bytes)}")
    elif having[Status.DELETED] or run.freed_bytes:
        parts.append(
            f"deleted {counted(len(having[Status.DELETED]), 'item')}, freed {format_size(run.freed_bytes)}"
        )
    if trashed := having[Status.TRASHED]:
        size = format_size(sum(outcome.bytes for outcome in trashed))
        parts.append(f"moved {counted(len(trashed), 'item')} ({size}) to the trash")
    if having[Status.RESTORED]:
        parts.append(f"restored {counted(len(having[Status.RESTORED]), 'item')}")
    words = {Status.PARTIAL: "only partly done", Status.SKIPPED: "skipped", Status.FAILED: "failed"}
    parts += [f"{len(having[status]):,} {word}" for status, word in words.items() if having[status]]
    return "; ".join(parts) or "nothing was removed"


def has_receipts(run: Run) -> bool:
    return any(outcome.receipt and outcome.status is Status.DELETED for outcome in run.outcomes)


def result(run: Run, home: Path, columns: int) -> list[str]:
    problems = [outcome for outcome in run.outcomes if not outcome.ok]
    lines = outcomes(problems[:_PROBLEMS_SHOWN], home, columns)
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"... and {len(problems) - _PROBLEMS_SHOWN:,} more: cleanfw history {run.id}")
    text = tally(run)
    lines += map(bold, wrapped(f"{text[0].upper()}{text[1:]}.", columns))
    if any(outcome.status is Status.TRASHED for outcome in run.outcomes):
        # If the history lacks this run, `undo` would restore an earlier one.
        is_lacking = any(warning.startswith(UNWRITTEN) for warning in run.warnings)
        way = ", use a file manager or trash-restore." if is_lacking else ": cleanfw undo"
        lines += wrapped(f"That frees nothing until the trash is emptied. To bring it back{way}", columns)
    if has_receipts(run):
        lines += wrapped("To rebuild a project's part of it: cleanfw restore PROJECT", columns)
    return lines


def outcomes(shown: Sequence[Outcome], home: Path, columns: int, *, evidence: int = 0) -> list[str]:
    """With `evidence`, up to that many of each item's proofs, and the way to get it back."""
    lines = []
    for outcome in shown:
        status = click.style(f"{outcome.status:<8}", fg="green" if outcome.ok else "yellow")
        size = outcome.freed_bytes if outcome.status in (Status.DELETED, Status.PARTIAL) else outcome.bytes
        name, notes = tilde(outcome.path, home), []
        if outcome.name:
            notes += [f"at {name}"] if evidence > 1 or not outcome.ok else []
            name = sentence(outcome.name, home) + " (in the trash)" * (outcome.category is Category.TRASH)
        if packages := packages_of(outcome):
            name = f"{printable(outcome.adapter)}: {counted(len(packages), 'package')}"
            notes.append(printable(" ".join(packages)))
        lines.append(f"{status} {format_size(size):>9}  {name}")
        notes += [sentence(outcome.reason, home)] if outcome.reason else []
        if different := outcome.differences:
            listed = different if evidence > 1 else different[:_DIFFERENCES_SHOWN]
            notes += [f"different: {printable(phrase)}" for phrase in listed]
            notes += [f"... and {len(different) - len(listed):,} more: cleanfw history RUN"] * (
                listed != different
            )
        if evidence and outcome.ok:
            notes += [f"evidence: {sentence(one.detail, home)}" for one in outcome.evidence[:evidence]]
            if outcome.status is Status.DELETED and outcome.restore:
                notes.append(f"get back: {printable(outcome.restore)}")
        lines += [dim(line) for note in notes for line in wrapped(note, columns, "  ", "    ")]
    return lines
