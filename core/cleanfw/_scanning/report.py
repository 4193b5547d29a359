"""The result of a scan, and ways to choose from it."""

import os
from collections.abc import Collection, Iterable
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from cleanfw._disk.tree import size
from cleanfw._model.errors import InputError
from cleanfw._model.findings import Finding
from cleanfw._model.limits import CAUTION
from cleanfw._model.paths import as_prefix, nearest
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Recovery, Verdict
from cleanfw._scanning.examination import Examination
from cleanfw._scanning.gaps import blind_spot
from cleanfw._scanning.items import Item
from cleanfw._scanning.ledger import Ledger
from cleanfw._scanning.warnings import warnings_of
from cleanfw._system.disks import Disks, free_bytes

SCHEMA = 1
MAX_CONTENTS = 100_000
# How much longer something must have lain unused before it goes first: a download costs more than a rebuild.
_COST = {Recovery.REBUILD: 1, Recovery.DOWNLOAD: 3, Recovery.NONE: 6}


class Report:
    """What `Cleaner.scan` found. Recommended findings never overlap; the others may."""

    def __init__(self, examination: Examination) -> None:
        self._examination, snapshot = examination, examination.snapshot
        ordered = sorted(
            examination.items.values(), key=lambda i: (CAUTION[i.finding.verdict], -i.finding.bytes, i.path)
        )
        self.findings: tuple[Finding, ...] = tuple(item.finding for item in ordered)
        """Recommended first, then manual-only, then blocked; the largest of each first."""
        self.warnings: tuple[str, ...] = tuple(warnings_of(snapshot))
        self.entries: int = snapshot.walked.entries
        self.blind_spot: str = blind_spot(snapshot.context, snapshot.processes)
        """Why the observation of processes is incomplete, if it is."""
        self.halted: str = examination.halted
        """Why nothing at all can be removed, if so."""

    @property
    def paths(self) -> tuple[Path, ...]:
        """The scope of the scan."""
        return tuple(map(Path, self._examination.scope))

    @property
    def scanned_bytes(self) -> int:
        """All the space in the scope, whether or not it is in a finding."""
        return size(self._examination.tree.rows_of(self._examination.scope)).allocated

    def reclaimable_bytes(self, findings: Iterable[Finding]) -> int:
        """What removing these together would free, given shared inodes and cache entries that must stay."""
        return self._examination.reclaimable(map(self._examination.item, findings))

    def contents(self, finding: Finding) -> list[tuple[Path, int]]:
        """What lies directly in a finding, each with its size, largest first; at most 100,000 of them.

        It is empty for a file, and for a folder that can no longer be read.
        """
        item, tree = self._examination.item(finding), self._examination.tree
        if item.managed or not tree.has_directory(item.path) or os.path.islink(item.path):
            return []
        try:
            with os.scandir(item.path) as entries:
                paths = [as_prefix(item.path) + entry.name for entry in islice(entries, MAX_CONTENTS)]
        except OSError:
            return []
        ordered = sorted((-size(tree.rows_of([path])).allocated, path) for path in paths)
        return [(Path(path), -negated) for negated, path in ordered]

    def totals(self, findings: Iterable[Finding] | None = None) -> dict[Verdict, int]:
        """Space by verdict, each inode once. Where findings nest, the inner one has the bytes."""
        shown = self.findings if findings is None else tuple(findings)
        # A file that is linked from several findings counts for the most cautious verdict.
        verdicts = sorted(Verdict, key=CAUTION.__getitem__, reverse=True)
        groups = ([one for one in shown if one.verdict is verdict] for verdict in verdicts)
        sizes = dict(zip(verdicts, Ledger(self._examination, shown).increments(groups), strict=True))
        return {verdict: sizes[verdict].allocated for verdict in Verdict}

    def select(
        self,
        *,
        verdicts: Collection[Verdict] = (Verdict.RECOMMENDED,),
        older_than: timedelta | None = None,
        only: Collection[str] = (),
        skip: Collection[str] = (),
    ) -> list[Finding]:
        """The findings that pass every filter. `only` and `skip` name adapters."""
        only, skip = self._adapters_named(only), self._adapters_named(skip)
        cutoff = (
            None if older_than is None else self._examination.snapshot.started - older_than.total_seconds()
        )
        passed = [
            finding
            for finding in self.findings
            if finding.verdict in verdicts
            and (not only or finding.adapter in only)
            and finding.adapter not in skip
            and (
                cutoff is None or (finding.last_used is not None and finding.last_used.timestamp() <= cutoff)
            )
        ]
        return self._without_needed(passed) if Verdict.RECOMMENDED in verdicts else passed

    def _without_needed(self, findings: list[Finding]) -> list[Finding]:
        """Without those that are recommended only because something goes first which is not among them."""
        items = [self._examination.item(finding) for finding in findings]
        while True:
            parts = {part for item in items for part in item.parts}
            free = [
                item
                for item in items
                if not item.is_recommended or all(nearest(by, parts) for by in item.needed_by)
            ]
            if len(free) == len(items):
                return [item.finding for item in items]
            items = free

    def _adapters_named(self, typed: Collection[str]) -> set[str]:
        known = {*self._examination.snapshot.registry.loaded, "core"}
        names = set()
        for name in [typed] if isinstance(typed, str) else typed:
            # People write node_modules for the adapter node-modules.
            alike = {name} & known or {one for one in known if _plain(one) == _plain(name)}
            if not alike:
                from difflib import get_close_matches

                close = sorted(one for one in known if name and name in one) or get_close_matches(name, known)
                hint = f"did you mean {close[0]!r}? For all," if close else "for their names,"
                raise InputError(f"no active adapter is named {name!r}; {hint} see: cleanfw adapters list")
            names |= alike
        return names

    def enough_to_free(self, findings: Iterable[Finding], target: int) -> list[Finding]:
        """As few of `findings` as leave `target` bytes free on each file system that holds any.

        What has lain unused longest, and is cheapest to get back, is taken first.
        """
        examination, now = self._examination, self._examination.snapshot.started

        def rank(finding: Finding) -> tuple[float, int]:
            unused = now - (finding.last_used.timestamp() if finding.last_used else now)
            return -(max(unused, 0) + 3600) / _COST[finding.recovery], -finding.bytes

        ranked = map(examination.item, sorted(findings, key=rank))
        chosen: list[Item] = []
        for items in Disks().grouped(ranked, lambda item: item.path).values():
            missing = target - free_bytes(items[0].path)
            low, high = 0, len(items)
            while low < high:  # shared inodes make sizes depend on what else goes, so each prefix is measured
                middle = (low + high) // 2
                low, high = (
                    (low, middle)
                    if examination.reclaimable(items[:middle]) >= missing
                    else (middle + 1, high)
                )
            chosen += items[:low]
        return self._without_needed([item.finding for item in chosen])

    def to_json(self, findings: Iterable[Finding] | None = None) -> dict[str, Any]:
        """The report as `scan --json` prints it, with all its findings or only the given ones."""
        shown = self.findings if findings is None else tuple(findings)
        totals = self.totals(shown)
        return {
            "schema": SCHEMA,
            "paths": [replaced(path) for path in self._examination.scope],
            "entries": self.entries,
            "totals": {
                "scanned_bytes": self.scanned_bytes,
                "reclaimable_bytes": self.reclaimable_bytes(
                    f for f in shown if f.verdict is Verdict.RECOMMENDED
                ),
                "recommended_bytes": totals[Verdict.RECOMMENDED],
                "manual_only_bytes": totals[Verdict.MANUAL_ONLY],
                "blocked_bytes": totals[Verdict.BLOCKED],
            },
            "process_observation": "incomplete" if self.blind_spot else "complete",
            "findings": [finding.to_json() for finding in shown],
            "warnings": [replaced(warning) for warning in self.warnings],
        }


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")


def examination_of(report: Report) -> Examination:
    return report._examination
