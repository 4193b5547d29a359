"""The result of a scan, and ways to choose from it."""

import os
from collections.abc import Collection, Iterable
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from attrs import frozen

from cleanfw._disk.tree import Tree, size
from cleanfw._model.errors import InputError
from cleanfw._model.findings import Finding
from cleanfw._model.paths import as_prefix, nearest, outermost, parent
from cleanfw._model.ruling import CAUTION
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Recovery, Verdict
from cleanfw._scanning.items import Item, needed_by, size_of
from cleanfw._scanning.surroundings import Surroundings
from cleanfw._system.disks import Disks, free_bytes

SCHEMA = 1
MAX_CONTENTS = 100_000
# How much longer something must have lain unused before it goes first: a download costs more than a rebuild.
_COST = {Recovery.REBUILD: 1, Recovery.DOWNLOAD: 3, Recovery.NONE: 6}


@frozen
class Workings:
    """What a plan needs from the scan behind a report."""

    items: dict[str, Item]
    tree: Tree
    surroundings: Surroundings
    scope: tuple[str, ...]
    adapters: frozenset[str]
    time: float

    def item(self, finding: Finding) -> Item:
        item = self.items.get(str(finding.path))
        if item is None:
            raise InputError(f"{finding.path} is not a finding of this report")
        return item

    def reclaimable(self, items: Iterable[Item]) -> int:
        by_path = {item.path: item for item in items}
        tops = [by_path[path] for path in outermost(by_path)]
        needed = needed_by(self.surroundings.needs, by_path)
        files = size_of(self.tree, (item for item in tops if not item.packages), needed).reclaimable
        return files + sum(item.finding.bytes for item in tops if item.packages)

    def repeated(self, findings: Iterable[Finding], verdict: Verdict) -> int:
        """The space that the findings with this verdict count more than once, through hard links."""
        linked = {
            str(one.path): one
            for one in findings
            if one.verdict is verdict and one.reclaimable_bytes < one.bytes
        }
        tops = [self.item(linked[path]) for path in outermost(linked)]
        if len(tops) < 2:
            return 0
        needed: set[str] = set()
        if verdict is Verdict.RECOMMENDED:
            leaving = (path for path, item in self.items.items() if item.finding.verdict is verdict)
            needed = needed_by(self.surroundings.needs, leaving)
        return sum(item.finding.bytes for item in tops) - size_of(self.tree, tops, needed).allocated


class Report:
    """What `Cleaner.scan` found. Recommended findings never overlap; the others may."""

    def __init__(
        self, workings: Workings, warnings: list[str], entries: int, blind_spot: str, halted: str
    ) -> None:
        self._workings = workings
        ordered = sorted(
            workings.items.values(), key=lambda i: (CAUTION[i.finding.verdict], -i.finding.bytes, i.path)
        )
        self.findings: tuple[Finding, ...] = tuple(item.finding for item in ordered)
        """Recommended first, then manual-only, then blocked; the largest of each first."""
        self.warnings: tuple[str, ...] = tuple(warnings)
        self.entries: int = entries
        self.blind_spot: str = blind_spot
        """Why the observation of processes is incomplete, if it is."""
        self.halted: str = halted
        """Why nothing at all can be removed, if so."""

    @property
    def paths(self) -> tuple[Path, ...]:
        """The scope of the scan."""
        return tuple(map(Path, self._workings.scope))

    @property
    def scanned_bytes(self) -> int:
        """All the space in the scope, whether or not it is in a finding."""
        return size(self._workings.tree.rows_of(self._workings.scope)).allocated

    def reclaimable_bytes(self, findings: Iterable[Finding]) -> int:
        """What removing these together would free, given shared inodes and cache entries that must stay."""
        return self._workings.reclaimable(map(self._workings.item, findings))

    def contents(self, finding: Finding) -> list[tuple[Path, int]]:
        """What lies directly in a finding, each with its size, largest first; at most 100,000 of them.

        It is empty for a file, and for a folder that can no longer be read.
        """
        item, tree = self._workings.item(finding), self._workings.tree
        if item.packages or not tree.has_directory(item.path) or os.path.islink(item.path):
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
        items = {str(finding.path): finding for finding in (self.findings if findings is None else findings)}
        own = {path: finding.bytes for path, finding in items.items()}
        for path, finding in items.items():
            if not finding.packages and (outer := nearest(parent(path), items)) and outer != path:
                own[outer] -= finding.bytes
        totals = dict.fromkeys(Verdict, 0)
        for path, finding in items.items():
            totals[finding.verdict] += max(own[path], 0)
        repeated = self._workings.repeated
        return {
            verdict: max(total - repeated(items.values(), verdict), 0) for verdict, total in totals.items()
        }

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
        cutoff = None if older_than is None else self._workings.time - older_than.total_seconds()
        return [
            finding
            for finding in self.findings
            if finding.verdict in verdicts
            and (not only or finding.adapter in only)
            and finding.adapter not in skip
            and (
                cutoff is None or (finding.last_used is not None and finding.last_used.timestamp() <= cutoff)
            )
        ]

    def _adapters_named(self, typed: Collection[str]) -> set[str]:
        known = {*self._workings.adapters, "core"}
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
        workings = self._workings

        def rank(finding: Finding) -> tuple[float, int]:
            unused = workings.time - (finding.last_used.timestamp() if finding.last_used else workings.time)
            return -(max(unused, 0) + 3600) / _COST[finding.recovery], -finding.bytes

        ranked = map(workings.item, sorted(findings, key=rank))
        chosen: list[Item] = []
        for items in Disks().grouped(ranked, lambda item: item.path).values():
            missing = target - free_bytes(items[0].path)
            low, high = 0, len(items)
            while low < high:  # shared inodes make sizes depend on what else goes, so each prefix is measured
                middle = (low + high) // 2
                low, high = (
                    (low, middle) if workings.reclaimable(items[:middle]) >= missing else (middle + 1, high)
                )
            chosen += items[:low]
        return [item.finding for item in chosen]

    def to_json(self, findings: Iterable[Finding] | None = None) -> dict[str, Any]:
        """The report as `scan --json` prints it, with all its findings or only the given ones."""
        shown = self.findings if findings is None else tuple(findings)
        totals = self.totals(shown)
        return {
            "schema": SCHEMA,
            "paths": [replaced(path) for path in self._workings.scope],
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


def workings_of(report: Report) -> Workings:
    return report._workings
