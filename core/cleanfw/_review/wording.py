"""What the review says. Everything is built as `Text`, never as markup, so a file name stays a name."""

import time
from collections.abc import Collection, Sequence
from pathlib import Path

from rich.text import Text

from cleanfw import Category, Content, Verdict, printable
from cleanfw._model.text import counted
from cleanfw._model.units import format_size
from cleanfw._review.inventory import Entry, Inventory, Way
from cleanfw._review.rows import CONTENTS, Fold, Group, Member, Row, View, holder_of
from cleanfw._views.finding_view import CONTENTS as CONTENT_TEXTS
from cleanfw._views.finding_view import details, shared_note
from cleanfw._views.layout import age, fit, sentence, way_back
from cleanfw._views.summary import Standing, standing_of

COLOURS = {Verdict.RECOMMENDED: "green", Verdict.MANUAL_ONLY: "yellow", Verdict.BLOCKED: "indian_red1"}
LISTED = 300
"""The most items of one kind that a dialog lists."""
_NEWLINE = Text("\n")

Contents = Sequence[tuple[Path, int]]
Hints = Sequence[tuple[str, str]]

_KEYS = (
    ("↑ ↓ j k", "move; also PgUp, PgDn, Home, End"),
    ("Tab", "go to the next group"),
    ("← →", "close or open a group or folder"),
    ("Enter", "evidence, and what is inside"),
    ("Space", "select or deselect, and move on"),
    ("a", "all recommended in this view"),
    ("n", "deselect everything"),
    ("d", "remove; the unproven is trashed"),
    ("D", "delete for good; both ask first"),
    ("u", "undo: restore from the trash"),
    ("K", "add to the keep list"),
    ("/", "search; Esc clears it"),
    ("f", "filter by verdict, or selected"),
    ("c", "filter by content"),
    ("s", "sort by size, age or name"),
    ("g", "group in another way"),
    ("r", "scan again"),
    ("w", "the scan's warnings"),
    ("q", "quit"),
)
_STATES: dict[Standing, tuple[str, str, str]] = {
    Verdict.RECOMMENDED: ("recommended", "green", "proven disposable (or: proven)"),
    Content.VERIFIED: ("intact", "yellow", "nothing of yours found, but held back"),
    Content.UNVERIFIED: ("unchecked", "yellow", "there was nothing to compare it with"),
    Content.CHANGED: ("changed", "bold magenta", "holds your changes"),
    Content.UNKNOWN: ("unknown", "dark_orange", "no program accounts for it"),
    Verdict.BLOCKED: ("blocked", "indian_red1", "never removed; the pane says why"),
}


def state_of(entry: Entry, *, short: bool = False) -> tuple[str, str]:
    """A word for the list, and its colour."""
    finding = entry.finding
    if entry.kept and finding.verdict is not Verdict.BLOCKED:
        return "kept", "cyan"
    word, colour, _ = _STATES[standing_of(finding)]
    if finding.category is Category.TRASH and finding.verdict is Verdict.MANUAL_ONLY:
        return "in trash", colour  # or what was just trashed would look as if it had stayed
    return "proven" if short and entry.is_recommended else word, colour


def content_word(content: str) -> str:
    return _STATES[Content(content)][0]


def help_text() -> Text:
    lines = [Text.assemble((f"{key:<8} ", "bold"), meaning) for key, meaning in _KEYS]
    lines.append(Text())
    lines += [Text.assemble((word, colour), f": {text}") for word, colour, text in _STATES.values()]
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
        notes = notes or [f"{format_size(inventory.summary.total)} scanned"]
        notes += [f"{counted(warnings, 'warning')} (w)"] * bool(warnings)
        notes += [f"only {view.filter}"] * (view.filter != "all")
        notes += [f"only {content_word(view.content)}"] if view.content != CONTENTS[0] else []
        notes += [f"by {view.sort}", "ungrouped" if view.grouping == "none" else f"per {view.grouping}"]
    while len(notes) > 1 and len(" · ".join(notes)) > width - 9:
        notes.pop()
    first = Text.assemble(("cleanfw  ", "bold"), " · ".join(notes))
    lines = [first]
    if folder:
        lines.append(Text.assemble((fit(folder, width - 8, keep_end=True), "bold"), ("  ← back", "dim")))
    if not inventory:
        return _NEWLINE.join(lines)
    summary = inventory.summary
    parts = (
        (summary.recommended.size, "recommended", COLOURS[Verdict.RECOMMENDED]),
        (summary.left_bytes, "to review", COLOURS[Verdict.MANUAL_ONLY]),
        (summary.blocked.size, "blocked", COLOURS[Verdict.BLOCKED]),
        (summary.other, "other", "dim"),
    )
    totals = (Text(f"{format_size(size)} {word}", style) for size, word, style in parts if size)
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
        text += f", {format_size(sum(entry.size for entry in trashed))} to trash"
    step = ". Press d, or D to delete for good." if trashed else ". Press d to go on."
    return Text(text + step * (len(text + step) <= width), "bold")


def pane(row: Row | None, home: Path, contents: Contents, width: int, *, tall: bool) -> Text:
    """What the row under the cursor is. Unless `tall`, in a few lines."""
    if isinstance(row, Member):
        return (
            in_full(row.entry, home, contents, width) if tall else _in_brief(row.entry, home, contents, width)
        )
    if group := holder_of(row):
        return _about_group(group, width)
    if row is None:
        return Text()
    explanation = (
        "Source code, repositories, settings and small files: what no adapter knows and is too small, "
        "or too mixed, to list; and what your filters leave out. It is never removed."
    )
    return Text.assemble(("Everything else that was scanned\n", "bold"), explanation)


def _about_group(group: Group | Fold, width: int) -> Text:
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
        return "Remove:", "for good; " + (
            "u restores what cleanfw trashed"
            if finding.category is Category.TRASH
            else "it cannot go to the trash"
        )
    if entry.way is Way.TRASH:
        return "Remove:", "d trashes it; D deletes it for good"
    return "Get back:", way_back(finding.restore, finding.recovery)


def _in_brief(entry: Entry, home: Path, contents: Contents, width: int) -> Text:
    finding = entry.finding
    inside = ", ".join(f"{printable(path.name)} {format_size(size)}" for path, size in contents[:8])
    inside = printable(" ".join(finding.packages[:40])) or inside
    word, colour = state_of(entry)
    content = f" · {CONTENT_TEXTS[finding.content]}" * (finding.verdict is Verdict.MANUAL_ONLY)
    kind = f"{content} · {finding.category.replace('-', ' ')} · used {age(finding.last_used)}"
    reason = sentence(finding.reason, home)
    reason += f"; to prove it, {printable(finding.next_step)}" * bool(finding.next_step)
    label, fate = _fate(entry)
    lead = "Inside (→ opens): " if entry.is_divisible else "Inside: "
    word = finding.verdict if content else word
    lines = [
        Text(fit(entry.title, width, keep_end=True), "bold"),
        Text.assemble((word, colour), fit(kind, width - len(word))),
        Text.assemble(("Why: ", "dim"), reason),
        *[Text(shared_note(finding))] * bool(shared_note(finding)),
        Text.assemble((f"{label} ", "dim"), fit(fate, width - len(label) - 1)),
        *[Text.assemble((lead, "dim"), fit(inside, width - len(lead)))] * bool(inside),
    ]
    return _NEWLINE.join(lines)


def in_full(entry: Entry, home: Path, contents: Contents, width: int) -> Text:
    """What `explain` prints, and what is inside."""
    lines = [Text.from_ansi(line) for line in details(entry.finding, home, width)]
    lines += [Text(), Text(" ".join(_fate(entry)))] if entry.way is not Way.DELETE else []
    if contents:
        lines += [Text(), Text("Inside (→ in the list opens it)" if entry.is_divisible else "Inside")]
        lines += [Text(f"{format_size(size):>11} {printable(path.name)}") for path, size in contents[:LISTED]]
        lines += [Text(f"{'':>11} and more", "dim")] * (len(contents) > LISTED)
    return _NEWLINE.join(lines)
