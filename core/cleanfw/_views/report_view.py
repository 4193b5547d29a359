"""A scan's findings as text."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import click
from rich.cells import cell_len

from cleanfw._model.findings import Finding
from cleanfw._model.text import counted, printable
from cleanfw._model.units import format_size
from cleanfw._model.vocabulary import Recovery, Verdict
from cleanfw._views.layout import (
    COLOURS,
    age,
    bar,
    bold,
    dim,
    fit,
    padded,
    sentence,
    tilde,
    way_back,
    wrapped,
)

_SIZE, _AGE = 9, 8
_NARROW = 64


class Row(NamedTuple):
    size: int
    title: str
    last_used: datetime | None
    lead: Finding
    """The largest finding in it, which speaks for the others."""
    others: int = 0


class ReportView:
    def __init__(self, home: Path, columns: int) -> None:
        self._home, self._columns = home, columns
        self._bar = 10 if columns >= _NARROW else 4

    def grouped(self, findings: Sequence[Finding]) -> list[Row]:
        """A row for each project, and for each producer's items outside projects."""
        groups: dict[Path | str, list[Finding]] = defaultdict(list)
        for finding in findings:
            groups[finding.project or finding.adapter].append(finding)
        rows = []
        for key, members in groups.items():
            lead = max(members, key=lambda finding: finding.bytes)
            title = tilde(key, self._home) if isinstance(key, Path) else printable(key)
            used = max(filter(None, (member.last_used for member in members)), default=None)
            size = sum(member.bytes for member in members)
            rows.append(
                self.single(lead) if len(members) == 1 else Row(size, title, used, lead, len(members) - 1)
            )
        return sorted(rows, key=lambda row: (-row.size, row.title))

    def single(self, finding: Finding) -> Row:
        title = tilde(finding.path, self._home)
        if finding.packages:
            title = f"{finding.adapter}: {counted(len(finding.packages), 'unneeded package')}"
        return Row(finding.bytes, title, finding.last_used, finding)

    def detailed(self, rows: Sequence[Row], limit: int | None = None) -> list[str]:
        """Two lines a row: what and how large; then why, and how to get it back."""
        shown = rows[:limit]
        lines = []
        for row in shown:
            lines += [self._headline(row, rows[0].size), self._subline(row)]
        if rest := rows[len(shown) :]:
            items = counted(sum(row.others + 1 for row in rest), "more item")
            lines.append(dim(f"{format_size(sum(row.size for row in rest)):>{_SIZE}} in {items}"))
        return lines

    def brief(self, rows: Sequence[Row]) -> list[str]:
        """One line a row."""
        lines = []
        room, is_wide = self._columns - _SIZE - 1, self._columns >= _NARROW
        reasons = [sentence(row.lead.reason, self._home) if is_wide else row.lead.category for row in rows]
        spare = room - 2 - max(map(cell_len, reasons))
        name = min(max(cell_len(row.title) for row in rows), max(room // 2, spare))
        for row, reason in zip(rows, reasons, strict=True):
            title = padded(row.title, name, keep_end=True)
            lines.append(f"{format_size(row.size):>{_SIZE}} {title}  {dim(fit(reason, room - name - 2))}")
        return lines

    def _headline(self, row: Row, largest: int) -> str:
        room = self._columns - _SIZE - self._bar - _AGE - 3
        count = f" ({row.others + 1:,} items)" if row.others else ""
        title = padded(fit(row.title, room - len(count), keep_end=True) + count, room)
        gauge = bar(row.size, largest, self._bar, row.lead.verdict)
        return f"{format_size(row.size):>{_SIZE}} {gauge} {title} {age(row.last_used):>{_AGE}}"

    def _subline(self, row: Row) -> str:
        indent = _SIZE + 1 if self._columns >= _NARROW else 2
        room = self._columns - indent
        lead = row.lead
        reason = sentence(lead.reason, self._home)
        if lead.verdict is not Verdict.RECOMMENDED:
            return "\n".join(map(dim, wrapped(reason, self._columns, " " * indent)))
        back = way_back(lead.restore, lead.recovery)
        if lead.restore and cell_len(f"{reason}; {back}") > room:
            back = printable(lead.restore)
        back = fit(back, max(room - cell_len(reason) - 2, room * 3 // 5))
        return " " * indent + dim(f"{fit(reason, room - cell_len(back) - 2)}; {back}")

    def finding(self, finding: Finding) -> list[str]:
        """Everything about one finding."""
        size = format_size(finding.bytes)
        if finding.reclaimable_bytes != finding.bytes:
            size += f", of which {format_size(finding.reclaimable_bytes)} is not linked from elsewhere"
        has_way_back = finding.restore or finding.recovery is not Recovery.NONE
        fields = {
            "Because": sentence(finding.reason, self._home),
            "Kind": f"{finding.category}, from {printable(finding.adapter)}",
            "Owner": str(finding.ownership),
            "Size": size,
            "Last use": f"{finding.last_used.astimezone():%Y-%m-%d} ({age(finding.last_used)})"
            if finding.last_used
            else "",
            "Get back": way_back(finding.restore, finding.recovery) if has_way_back else "",
            "With it": ", ".join(tilde(path, self._home) for path in finding.companions),
            "Packages": printable(" ".join(finding.packages)),
            "Hazards": ", ".join(sorted(finding.hazards)),
        }
        verdict = click.style(str(finding.verdict), fg=COLOURS[finding.verdict], bold=True)
        lines = [bold(tilde(finding.path, self._home)), f"  {'Verdict':<9} {verdict}"]
        for label, value in fields.items():
            lines += wrapped(value, self._columns, f"  {label:<9} ") if value else []
        lines += ["", "Evidence"]
        for evidence in finding.evidence:
            lines += wrapped(sentence(evidence.detail, self._home), self._columns, "  - ")
            lines.append(
                dim(f"    {printable(evidence.adapter)}: {evidence.provenance}, {evidence.confidence}")
            )
        return lines
