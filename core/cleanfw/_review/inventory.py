"""A report prepared for browsing, and what is selected from it."""

from collections.abc import Collection, Iterable, Iterator
from enum import Enum, auto
from pathlib import Path

from attrs import define

from cleanfw import Category, Cleaner, Finding, Plan, RefusedError, Report, Verdict
from cleanfw._model.paths import nearest, parent
from cleanfw._model.text import counted, printable
from cleanfw._views.layout import quoted, sentence, tilde


class Way(Enum):
    """How a selected item goes."""

    DELETE = auto()
    TRASH = auto()
    PURGE = auto()
    """Deleted without proof, because it is in the trash already."""


@define(eq=False)
class Entry:
    finding: Finding
    path: str
    title: str
    words: str
    """What a search looks in."""
    outer: "Entry | None" = None
    kept: bool = False

    @property
    def way(self) -> Way:
        if self.finding.verdict is Verdict.RECOMMENDED:
            return Way.DELETE
        return Way.PURGE if self.finding.category is Category.TRASH else Way.TRASH

    @property
    def is_recommended(self) -> bool:
        return self.finding.verdict is Verdict.RECOMMENDED and not self.kept

    @property
    def is_barred(self) -> bool:
        """Whether it plainly cannot be selected. `Inventory.objection` has the last word."""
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
    title = tilde(finding.path, home)
    if finding.packages:
        title = f"{printable(finding.adapter)}: {counted(len(finding.packages), 'unneeded package')}"
    words = f"{title} {finding.adapter} {finding.category}".casefold()
    return Entry(finding, str(finding.path), title, words, kept=finding.kept)


class Inventory:
    """Building one takes time in proportion to the report, so it is done off the screen's thread."""

    def __init__(self, cleaner: Cleaner, report: Report) -> None:
        self._cleaner, self.report = cleaner, report
        entries = [_entry(finding, cleaner.home) for finding in report.findings]
        self.entries = sorted(entries, key=lambda entry: (-entry.finding.bytes, entry.path))
        files = {entry.path: entry for entry in entries if not entry.finding.packages}
        for path, entry in files.items():
            entry.outer = files.get(nearest(parent(path), files) or "") if path != "/" else None
        self.scanned_bytes = report.scanned_bytes
        self.totals = report.totals()
        # A set of packages lies all over the system, not in the scanned space.
        packages = sum(entry.finding.bytes for entry in entries if entry.finding.packages)
        self.remainder = max(self.scanned_bytes - sum(self.totals.values()) + packages, 0)
        self.selected: set[Entry] = set()

    def objection(self, entry: Entry) -> str:
        """Why this item cannot be selected, if so."""
        finding, home = entry.finding, self._cleaner.home
        if finding.verdict is Verdict.BLOCKED:
            return f"Blocked: {sentence(finding.reason, home)}"
        if entry.kept:
            return f"Kept: {sentence(finding.reason, home)}" if finding.kept else "Kept: on your keep list"
        if finding.packages:
            return f"Packages cannot go to the trash; use: cleanfw remove --packages {finding.adapter}"
        if entry.way is Way.DELETE:
            return ""
        problem = self._refusal(finding, permanent=entry.way is Way.PURGE)
        if problem and not self._refusal(finding, permanent=True):
            return f"It cannot go to the trash; use: cleanfw remove --permanent {quoted(finding.path, home)}"
        return problem and f"It{sentence(problem.removeprefix(entry.path), home)}"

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
        chosen = {(entry.path, entry.way, entry.finding.identity) for entry in earlier.selected}
        self.selected = {
            entry
            for entry in (self.entries if chosen else ())
            if (entry.path, entry.way, entry.finding.identity) in chosen and not entry.is_barred
        }

    def forget(self, paths: Collection[str]) -> None:
        """Drop what was removed, until the next scan gives the whole picture."""
        gone = {entry for entry in self.entries if entry.path in paths}
        self.entries = [entry for entry in self.entries if entry not in gone and not entry.lies_in(gone)]
        self.selected = self.selected.intersection(self.entries)

    def mark_kept(self, kept: Entry) -> None:
        for entry in (kept, *kept.ancestors(), *(one for one in self.entries if one.lies_in((kept,)))):
            entry.kept = True
            self.selected.discard(entry)

    def freed_by(self, chosen: Collection[Entry]) -> int:
        """What would really be freed. The trash frees nothing."""
        ways = by_way(chosen)
        return self.report.reclaimable_bytes(entry.finding for entry in ways[Way.DELETE] + ways[Way.PURGE])

    def plan(self, chosen: Collection[Entry]) -> Plan:
        findings = {way: [entry.finding for entry in entries] for way, entries in by_way(chosen).items()}
        plan = self._cleaner.plan(self.report, findings[Way.DELETE], picked=findings[Way.TRASH])
        if not findings[Way.PURGE]:
            return plan
        purge = self._cleaner.plan(self.report, (), picked=findings[Way.PURGE], permanent=True)
        return Plan(
            items=plan.items + purge.items, searched=plan.searched, reclaimable_bytes=self.freed_by(chosen)
        )


def by_way(chosen: Collection[Entry]) -> dict[Way, list[Entry]]:
    """The chosen items by how they go. One inside another goes with that one, so it is left out."""
    ways: dict[Way, list[Entry]] = {way: [] for way in Way}
    for entry in chosen:
        if not entry.lies_in(chosen):
            ways[entry.way].append(entry)
    return ways
