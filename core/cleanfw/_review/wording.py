"""What the review says. Everything is built as `Text`, never as markup, so a file name stays a name."""

import time
from collections.abc import Collection, Sequence
from heapq import nsmallest
from pathlib import Path

from rich.text import Text

from cleanfw import Run, Status, Verdict, printable
from cleanfw._model.text import counted
from cleanfw._model.units import format_size
from cleanfw._removal.outcomes import moves_of
from cleanfw._review.inventory import Entry, Inventory, Way, by_way
from cleanfw._review.rows import Group, Member, Row, View, group_of
from cleanfw._views import run_view
from cleanfw._views.layout import age, fit, sentence, way_back
from cleanfw._views.report_view import ReportView

COLOURS = {Verdict.RECOMMENDED: "green", Verdict.MANUAL_ONLY: "yellow", Verdict.BLOCKED: "indian_red1"}
LISTED = 300
"""The most items of one kind that a dialog lists."""
_NEWLINE = Text("\n")

Contents = Sequence[tuple[Path, int]]
Hints = Sequence[tuple[str, str]]

_KEYS = (
    ("↑ ↓ j k", "move; also PgUp, PgDn, Home, End"),
    ("← →", "close or open a group or folder"),
    ("Enter", "evidence, and what is inside"),
    ("Space", "select or deselect"),
    ("a", "all recommended in this view"),
    ("n", "deselect everything"),
    ("d", "remove the selection; asks first"),
    ("u", "undo: restore from the trash"),
    ("K", "add to the keep list"),
    ("/", "search; Esc clears it"),
    ("f", "filter by verdict, or selected"),
    ("s", "sort by size, age or name"),
    ("g", "group by project, producer, none"),
    ("r", "scan again"),
    ("w", "the scan's warnings"),
    ("q", "quit"),
)
_MEANINGS = {
    Verdict.RECOMMENDED: "its producer proves it disposable. It is deleted for good.",
    Verdict.MANUAL_ONLY: "not proven, so you choose. It goes to the trash, and u brings it back.",
    Verdict.BLOCKED: "never removed. The pane says why.",
}


def help_text() -> Text:
    lines = [Text.assemble((f"{key:<8} ", "bold"), meaning) for key, meaning in _KEYS]
    lines.append(Text())
    lines += [Text.assemble((verdict, COLOURS[verdict]), f": {text}") for verdict, text in _MEANINGS.items()]
    lines.append(Text("(x) marks what goes with a selected folder around it."))
    return _NEWLINE.join(lines)


def hints(keys: Hints, width: int, always: Hints = ()) -> Text:
    """As many of `keys` as fit before `always`."""
    shown = list(keys)
    while shown and sum(len(key) + len(label) + 3 for key, label in (*shown, *always)) - 2 > width:
        shown.pop()
    return Text("  ").join(Text.assemble((key, "bold cyan"), f" {label}") for key, label in (*shown, *always))


def heading(inventory: Inventory | None, view: View, scanning: int | None, folder: str, width: int) -> Text:
    """The state of the scan and of the view; the opened folder, if any; then where the scanned space is."""
    # The count stands still while the findings are judged, so something else must move.
    spinner = "|/-\\"[int(time.monotonic() * 5) % 4]
    notes = [f"{spinner} scanning: {scanning:,} entries"] if scanning is not None else []
    if inventory:
        warnings = len(inventory.report.warnings)
        notes = notes or [f"{format_size(inventory.scanned_bytes)} scanned"]
        notes += [f"{counted(warnings, 'warning')} (w)"] * bool(warnings)
        notes += [f"only {view.filter}"] * (view.filter != "all")
        notes += [f"by {view.sort}", "ungrouped" if view.grouping == "none" else f"per {view.grouping}"]
    while len(notes) > 1 and len(" · ".join(notes)) > width - 9:
        notes.pop()
    first = Text.assemble(("cleanfw  ", "bold"), " · ".join(notes))
    lines = [first]
    if folder:
        lines.append(Text.assemble((fit(folder, width - 8, keep_end=True), "bold"), ("  ← back", "dim")))
    if not inventory:
        return _NEWLINE.join(lines)
    parts = [(size, str(verdict), COLOURS[verdict]) for verdict, size in inventory.totals.items()]
    totals = (
        Text(f"{format_size(size)} {word}", style)
        for size, word, style in (*parts, (inventory.remainder, "other", "dim"))
    )
    lines.append(Text())
    for total in totals:
        if len(lines[-1]) + 2 + len(total) > width:
            lines.append(Text())
        lines[-1] = Text("  ").join([lines[-1], total]) if lines[-1] else total
    return _NEWLINE.join(lines)


def selection(chosen: Collection[Entry], freed: int | None, width: int) -> Text:
    """The running total. `freed` is None while it is being worked out."""
    if not chosen:
        return Text("Nothing is selected.", "dim")
    text = f"{len(chosen):,} selected: frees {'…' if freed is None else format_size(freed)}"
    trashed = [entry for entry in chosen if entry.way is Way.TRASH and not entry.lies_in(chosen)]
    if trashed:
        text += f", {format_size(sum(entry.finding.bytes for entry in trashed))} to trash"
    step = ". Press d to go on."
    return Text(text + step * (len(text + step) <= width), "bold")


def pane(row: Row | None, home: Path, contents: Contents, width: int, *, tall: bool) -> Text:
    """What the row under the cursor is. Unless `tall`, in a few lines."""
    if isinstance(row, Member):
        return (
            in_full(row.entry, home, contents, width) if tall else _in_brief(row.entry, home, contents, width)
        )
    if group := group_of(row):
        return _about_group(group, width)
    if row is None:
        return Text()
    explanation = (
        "Source code, repositories, settings and small files: what no adapter knows and is too small, "
        "or too mixed, to list. It is never removed."
    )
    return Text.assemble(("Everything else that was scanned\n", "bold"), explanation)


def _about_group(group: Group, width: int) -> Text:
    lines = [Text(fit(group.title, width, keep_end=True), "bold")]
    for verdict in Verdict:
        if count := sum(entry.finding.verdict is verdict for entry in group.members):
            lines.append(Text(f"{count:,} {verdict}", COLOURS[verdict]))
    lines.append(Text("Space selects the recommended. → opens, ← folds.", "dim"))
    return _NEWLINE.join(lines)


def _fate(entry: Entry) -> tuple[str, str]:
    """A label and a sentence about what removing it would mean."""
    finding = entry.finding
    if finding.packages:
        return "Remove:", f"cleanfw remove --packages {printable(finding.adapter)}"
    if entry.is_barred:
        return "Remove:", "not while it is kept" if entry.kept else "not while it is blocked"
    if entry.way is Way.PURGE:
        return "Remove:", "for good; u restores what cleanfw trashed"
    if entry.way is Way.TRASH:
        return "Remove:", "to the trash; u brings it back"
    return "Get back:", way_back(finding.restore, finding.recovery)


def _in_brief(entry: Entry, home: Path, contents: Contents, width: int) -> Text:
    finding = entry.finding
    inside = ", ".join(f"{printable(path.name)} {format_size(size)}" for path, size in contents[:8])
    inside = printable(" ".join(finding.packages[:40])) or inside
    kind = f" · {finding.category} · used {age(finding.last_used)} · {printable(finding.adapter)}"
    reason = fit(sentence(finding.reason, home), 2 * width - 24)
    label, fate = _fate(entry)
    lead = "Inside (→ opens): " if entry.is_divisible else "Inside: "
    lines = [
        Text(fit(entry.title, width, keep_end=True), "bold"),
        Text.assemble((finding.verdict, COLOURS[finding.verdict]), fit(kind, width - len(finding.verdict))),
        Text.assemble(("Why: ", "dim"), reason),
        Text.assemble((f"{label} ", "dim"), fit(fate, width - len(label) - 1)),
        *[Text.assemble((lead, "dim"), fit(inside, width - len(lead)))] * bool(inside),
    ]
    return _NEWLINE.join(lines)


def in_full(entry: Entry, home: Path, contents: Contents, width: int) -> Text:
    """What `explain` prints, and what is inside."""
    lines = [Text.from_ansi(line) for line in ReportView(home, width).finding(entry.finding)]
    lines += [Text(), Text(" ".join(_fate(entry)))] if entry.way is not Way.DELETE else []
    if contents:
        lines += [Text(), Text("Inside (→ in the list opens it)" if entry.is_divisible else "Inside")]
        lines += [Text(f"{format_size(size):>11} {printable(path.name)}") for path, size in contents[:LISTED]]
        lines += [Text(f"{'':>11} and more", "dim")] * (len(contents) > LISTED)
    return _NEWLINE.join(lines)


def confirmation(chosen: Collection[Entry], freed: int, home: Path, width: int) -> tuple[Text, Text]:
    """The items by how they go, and a summary that stays in sight while those scroll."""
    ways = by_way(chosen)
    sections = (
        (Way.PURGE, "To delete for good from the trash; not proven", "bold indian_red1"),
        (Way.TRASH, "To move to the trash; u brings it back", "bold yellow"),
        (Way.DELETE, "To delete for good; proven disposable", "bold green"),
    )
    lines: list[Text] = []
    for way, title, style in sections:
        if not (entries := ways[way]):
            continue
        lines += [Text()] * bool(lines) + [Text(title, style)]
        for entry in nsmallest(LISTED, entries, key=lambda one: (-one.finding.bytes, one.path)):
            name = fit(entry.title, width - 10, keep_end=True)
            lines.append(Text(f"{format_size(entry.finding.bytes):>9} {name}"))
            if way is not Way.DELETE:
                lines.append(Text(f"{'':>9} {fit(sentence(entry.finding.reason, home), width - 10)}", "dim"))
        if len(entries) > LISTED:
            lines.append(Text(f"{'':>9} and {len(entries) - LISTED:,} more", "dim"))
    summary = []
    if deleted := len(ways[Way.DELETE]) + len(ways[Way.PURGE]):
        summary.append(f"Delete {counted(deleted, 'item')} for good, freeing {format_size(freed)}.")
    if trashed := ways[Way.TRASH]:
        size = format_size(sum(entry.finding.bytes for entry in trashed))
        summary.append(f"Move {counted(len(trashed), 'item')} ({size}) to the trash.")
    return _NEWLINE.join(lines), Text("\n".join(summary), "bold")


def results(run: Run, home: Path, width: int) -> tuple[Text, Text]:
    """Each outcome, problems first, and the sum of them."""
    ordered = sorted(run.outcomes, key=lambda outcome: (outcome.ok, -outcome.bytes))
    lines = [Text(f"warning: {printable(warning)}", "yellow") for warning in run.warnings]
    lines += map(Text.from_ansi, run_view.outcomes(ordered[:LISTED], home, width))
    if len(ordered) > LISTED:
        lines.append(Text(f"and {len(ordered) - LISTED:,} more: cleanfw history {run.id}", "dim"))
    summary = Text(tally(run), "bold")
    if has_trashed(run):
        summary.append("\nThe trash holds that space until you delete it there too.", "not bold")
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
