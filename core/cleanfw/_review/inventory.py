"""A report prepared for browsing, and what is selected from it."""

from collections.abc import Collection, Iterable, Iterator
from enum import Enum, auto
from pathlib import Path

from attrs import define, evolve

from cleanfw import Category, Cleaner, Content, Finding, Plan, RefusedError, Report, Verdict
from cleanfw._model.paths import nearest, parent
from cleanfw._scanning.ledger import has_files
from cleanfw._views.finding_view import title_of
from cleanfw._views.layout import sentence
from cleanfw._views.query import Query
from cleanfw._views.summary import Summary


class Way(Enum):
    """How a selected item goes."""

    DELETE = auto()
    TRASH = auto()
    PURGE = auto()
    """Deleted without proof: the user asked for that, or the trash cannot take it."""


@define(eq=False)
class Entry:
    finding: Finding
    path: str
    title: str
    words: str
    """What a search looks in."""
    outer: "Entry | None" = None
    kept: bool = False
    fits_trash: bool = True
    """False if it is there already, or cannot be moved. `Inventory.admit` has the last word."""

    @property
    def size(self) -> int:
        """What removing it alone would free."""
        return self.finding.reclaimable_bytes

    @property
    def way(self) -> Way:
        if self.finding.verdict is Verdict.RECOMMENDED:
            return Way.DELETE
        return Way.TRASH if self.fits_trash else Way.PURGE

    @property
    def may_hold_work(self) -> bool:
        return self.way is not Way.DELETE and self.finding.content in (Content.CHANGED, Content.UNKNOWN)

    @property
    def is_recommended(self) -> bool:
        return self.finding.verdict is Verdict.RECOMMENDED and not self.kept

    @property
    def is_barred(self) -> bool:
        """Whether it plainly cannot be selected. `Inventory.admit` has the last word."""
        return self.kept or self.finding.verdict is Verdict.BLOCKED or bool(self.finding.packages)

    @property
    def is_divisible(self) -> bool:
        """Whether no producer makes it one unit, so that what is in it may be picked singly."""
        return self.finding.category in (Category.UNCERTAIN_PURPOSE, Category.DOCUMENT)

    def ancestors(self) -> Iterator["Entry"]:
        outer = self.outer
        while outer:
            yield outer
            outer = outer.outer

    def lies_in(self, others: Collection["Entry"]) -> bool:
        return self.outer is not None and any(outer in others for outer in self.ancestors())


def _entry(finding: Finding, home: Path) -> Entry:
    title = title_of(finding, home)
    words = f"{title} {finding.adapter} {finding.category}".casefold()
    fits_trash = finding.category is not Category.TRASH and not finding.managed
    return Entry(finding, str(finding.path), title, words, kept=finding.kept, fits_trash=fits_trash)


class Inventory:
    """Building one takes time in proportion to the report, so it is done off the screen's thread."""

    def __init__(self, cleaner: Cleaner, report: Report, query: Query) -> None:
        self._cleaner, self.report = cleaner, report
        findings = query.select(report)
        entries = [_entry(finding, cleaner.home) for finding in findings]
        self.entries = sorted(entries, key=lambda entry: (-entry.size, entry.path))
        files = {entry.path: entry for entry in entries if has_files(entry.finding)}
        for path, entry in files.items():
            entry.outer = files.get(nearest(parent(path), files) or "") if path != "/" else None
        self.summary = Summary(report, findings)
        self.is_current = True
        """False once something in it is removed, since the summary still counts that."""
        self.selected: set[Entry] = set()

    def admit(self, entry: Entry) -> str:
        """Settle how this item would go. Returns why it cannot be selected, if so."""
        finding, home = entry.finding, self._cleaner.home
        if finding.verdict is Verdict.BLOCKED:
            return f"Blocked: {sentence(finding.reason, home)}"
        if entry.kept:
            return f"Kept: {sentence(finding.reason, home)}" if finding.kept else "Kept: on your keep list"
        if finding.packages:
            return f"Packages cannot go to the trash; use: cleanfw remove --packages {finding.adapter}"
        if entry.way is Way.DELETE or (entry.fits_trash and not self._refusal(finding, permanent=False)):
            return ""
        if problem := self._refusal(finding, permanent=True):
            return f"It{sentence(problem.removeprefix(entry.path), home)}"
        entry.fits_trash = False
        return ""

    def _refusal(self, finding: Finding, *, permanent: bool) -> str:
        try:
            self._cleaner.plan(self.report, (), picked=[finding], permanent=permanent)
        except RefusedError as refusal:
            return str(refusal)
        return ""

    def toggle_recommended(self, among: Iterable[Entry]) -> bool:
        """Select the recommended ones or, if all are selected, deselect them. False if there are none."""
        recommended = {entry for entry in among if entry.is_recommended}
        if recommended <= self.selected:
            self.selected -= recommended
        else:
            self.selected |= recommended
        return bool(recommended)

    def inherit(self, earlier: "Inventory") -> None:
        """Take over a selection, less what would now go in another way or not at all."""
        chosen = {_likeness(entry): entry.way for entry in earlier.selected}
        self.selected = {
            entry
            for entry in (self.entries if chosen else ())
            if (way := chosen.get(_likeness(entry))) and not self.admit(entry) and entry.way is way
        }

    def forget(self, paths: Collection[str]) -> None:
        """Drop what was removed, until the next scan gives the whole picture."""
        gone = {entry for entry in self.entries if entry.path in paths}
        self.entries = [entry for entry in self.entries if entry not in gone and not entry.lies_in(gone)]
        self.selected = self.selected.intersection(self.entries)
        self.is_current = False

    def mark_kept(self, kept: Entry) -> None:
        for entry in (kept, *kept.ancestors(), *(one for one in self.entries if one.lies_in((kept,)))):
            entry.kept = True
            self.selected.discard(entry)

    def at_risk(self, going: Collection[Entry]) -> list[Entry]:
        """The changed and the unknown among these and inside them, whether or not the filters show those."""
        paths = {entry.path for entry in going if entry.way is not Way.DELETE}
        inside = (one for one in self.report.findings if nearest(str(one.path), paths)) if paths else ()
        return [entry for one in inside if (entry := _entry(one, self._cleaner.home)).may_hold_work]

    def freed_by(self, chosen: Collection[Entry], *, for_good: bool = False) -> int:
        """What would really be freed. The trash frees nothing."""
        ways = by_way(chosen, for_good=for_good)
        return self.report.reclaimable_bytes(entry.finding for entry in ways[Way.DELETE] + ways[Way.PURGE])

    def plan(self, chosen: Collection[Entry], *, for_good: bool) -> Plan:
        ways = by_way(chosen, for_good=for_good)
        findings = {way: [entry.finding for entry in entries] for way, entries in ways.items()}
        plan = self._cleaner.plan(self.report, findings[Way.DELETE], picked=findings[Way.TRASH])
        if not findings[Way.PURGE]:
            return plan
        purge = self._cleaner.plan(self.report, (), picked=findings[Way.PURGE], permanent=True)
        freed = self.freed_by(chosen, for_good=for_good)
        return evolve(plan, items=plan.items + purge.items, reclaimable_bytes=freed)


def _likeness(entry: Entry) -> tuple[str, str, Content]:
    return entry.path, entry.finding.identity, entry.finding.content


def by_way(chosen: Collection[Entry], *, for_good: bool = False) -> dict[Way, list[Entry]]:
    """The chosen items by how they go. One inside another goes with that one, so it is left out."""
    ways: dict[Way, list[Entry]] = {way: [] for way in Way}
    for entry in chosen:
        if not entry.lies_in(chosen):
            ways[Way.PURGE if for_good and entry.way is Way.TRASH else entry.way].append(entry)
    return ways
