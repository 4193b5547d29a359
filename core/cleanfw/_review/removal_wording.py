"""What the review says before and after a removal."""

from collections.abc import Collection, Mapping, Sequence
from heapq import nsmallest
from pathlib import Path

from rich.text import Text

from cleanfw import Content, Run, Status, printable
from cleanfw._model.text import counted
from cleanfw._model.units import format_size
from cleanfw._removal.outcomes import moves_of
from cleanfw._review.inventory import Entry, Way
from cleanfw._review.wording import LISTED
from cleanfw._views import run_view
from cleanfw._views.layout import fit, sentence, wrapped

_NEWLINE = Text("\n")
_DANGER = "bold indian_red1"


def confirmation(
    ways: Mapping[Way, Sequence[Entry]], at_risk: Sequence[Entry], freed: int, home: Path, width: int
) -> tuple[Text, Text]:
    """The items by how they go, and a summary that stays in sight while those scroll.

    What would be lost for good and may be the user's work, which is `at_risk`, comes first.
    """
    named = {entry.path for entry in at_risk}
    unproven = [entry for entry in ways[Way.PURGE] if entry.path not in named]
    sections = [
        *_risks(at_risk),
        (unproven, "To delete for good; not proven", "bold yellow"),
        (ways[Way.TRASH], "To move to the trash; u brings it back", "bold yellow"),
        (ways[Way.DELETE], "To delete for good; proven disposable", "bold green"),
    ]
    summary = []
    if deleted := len(ways[Way.DELETE]) + len(ways[Way.PURGE]):
        summary.append(Text(f"Delete {counted(deleted, 'item')} for good, freeing {format_size(freed)}."))
    if ways[Way.PURGE]:
        summary.append(Text(f"{_tally_of_risks(at_risk)}This cannot be undone.", _DANGER))
    if trashed := ways[Way.TRASH]:
        size = format_size(sum(entry.size for entry in trashed))
        summary.append(Text(f"Move {counted(len(trashed), 'item')} ({size}) to the trash."))
    return _listing(sections, home, width), Text("\n", "bold").join(summary)


def _risks(at_risk: Sequence[Entry]) -> list[tuple[Sequence[Entry], str, str]]:
    titles = {Content.CHANGED: "Holds your changes", Content.UNKNOWN: "Unknown, maybe an only copy"}
    return [
        ([entry for entry in at_risk if entry.finding.content is content], title, _DANGER)
        for content, title in titles.items()
    ]


def _tally_of_risks(at_risk: Sequence[Entry]) -> str:
    changed = sum(entry.finding.content is Content.CHANGED for entry in at_risk)
    unknown = len(at_risk) - changed
    text = f"{counted(changed, 'item holds', 'items hold')} your changes. " * bool(changed)
    return text + f"{counted(unknown, 'item')} may be the only copy. " * bool(unknown)


def _listing(sections: Sequence[tuple[Collection[Entry], str, str]], home: Path, width: int) -> Text:
    lines: list[Text] = []
    for entries, title, style in sections:
        if not entries:
            continue
        lines += [Text()] * bool(lines) + [Text(title, style)]
        for entry in nsmallest(LISTED, entries, key=lambda one: (-one.size, one.path)):
            lines.append(Text(f"{format_size(entry.size):>9} {fit(entry.title, width - 10, keep_end=True)}"))
            if entry.way is not Way.DELETE:
                reason = wrapped(sentence(entry.finding.reason, home), width, " " * (10 if width > 60 else 2))
                lines += [Text(line, "dim") for line in reason]
        if len(entries) > LISTED:
            lines.append(Text(f"{'':>9} and {len(entries) - LISTED:,} more", "dim"))
    return _NEWLINE.join(lines)


def results(run: Run, at_risk: Sequence[Entry], home: Path, width: int) -> tuple[Text, Text]:
    """Each outcome, problems first, and the sum of them. `at_risk` is what freeing the trashed would lose."""
    ordered = sorted(run.outcomes, key=lambda outcome: (outcome.ok, -outcome.bytes))
    lines = [Text(f"warning: {printable(warning)}", "yellow") for warning in run.warnings]
    lines += [_listing(_risks(at_risk), home, width), Text()] if at_risk else []
    lines += map(Text.from_ansi, run_view.outcomes(ordered[:LISTED], home, width))
    if len(ordered) > LISTED:
        lines.append(Text(f"and {len(ordered) - LISTED:,} more: cleanfw history {run.id}", "dim"))
    summary = Text(tally(run), "bold")
    if has_trashed(run):
        summary.append("\nThat frees nothing yet. D deletes it from the trash for good.", "not bold")
        summary.append(f"\n{_tally_of_risks(at_risk)}".rstrip(), _DANGER)
    if run_view.has_receipts(run):
        summary.append("\nTo rebuild a project's part: cleanfw restore PROJECT", "not bold")
    return _NEWLINE.join(lines), summary


def earlier_run(run: Run, home: Path, width: int) -> tuple[Text, Text]:
    """What undoing a run from before this review would restore, and the question."""
    trashed = nsmallest(LISTED, filter(moves_of, run.outcomes), key=lambda outcome: -outcome.bytes)
    question = f"Restore what went to the trash on {run.started.astimezone():%d %b, %H:%M}?"
    return _NEWLINE.join(map(Text.from_ansi, run_view.outcomes(trashed, home, width))), Text(question, "bold")


def tally(run: Run) -> str:
    text = "stopped; " * run.cancelled + run_view.tally(run)
    return f"{text[0].upper()}{text[1:]}."


def has_trashed(run: Run) -> bool:
    return any(outcome.status is Status.TRASHED for outcome in run.outcomes)
