"""Letting a repeated command finish what an interrupted one began."""

import os
from collections.abc import Iterable

from attrs import evolve

from cleanfw._cleaner import Cleaner
from cleanfw._cli import terminal
from cleanfw._disk import remnants
from cleanfw._model.findings import Finding
from cleanfw._removal.aside import holds_remnants
from cleanfw._removal.plan import Plan
from cleanfw._scanning.report import Report


def with_remnants(selected: Iterable[Finding], report: Report) -> list[Finding]:
    """A remnant has lost its age and its producer, so no filter would ever let it through."""
    left = (finding for finding in report.select() if finding.path.name.startswith(remnants.PREFIX))
    return list({finding.path: finding for finding in (*selected, *left)}.values())


def resumed(cleaner: Cleaner, planned: Plan) -> Plan:
    """If an earlier `apply` was cut short, what it left takes the place of the item that it had begun."""
    gone = {item.path for item in planned.items if not os.path.lexists(item.path)}
    if not any(map(holds_remnants, {path.parent for path in gone})):
        return planned
    with terminal.progress_line() as progress:
        report = cleaner.scan(filter(os.path.exists, planned.searched), progress=progress)
    left = cleaner.plan(report, with_remnants((), report)).items
    folders = {item.path.parent for item in left}
    waiting = (item for item in planned.items if not (item.path in gone and item.path.parent in folders))
    items = tuple({item.path: item for item in (*waiting, *left)}.values())
    total = sum(item.bytes for item in items if item.path not in gone)
    return evolve(planned, items=items, reclaimable_bytes=total)
