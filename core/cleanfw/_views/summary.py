"""A scan's findings in sections, whose sizes add up to what was scanned."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from cleanfw._model.findings import Finding
from cleanfw._model.vocabulary import Content, Verdict
from cleanfw._scanning.ledger import Ledger, has_files
from cleanfw._scanning.report import Report, examination_of

Standing = Verdict | Content
"""Where a finding is listed: under its verdict or, if it is manual-only, under its content."""
LEFT = (Content.VERIFIED, Content.UNVERIFIED, Content.CHANGED, Content.UNKNOWN)
TITLES: dict[Standing, str] = {
    Verdict.RECOMMENDED: "Recommended",
    Content.VERIFIED: "Nothing of yours found",
    Content.UNVERIFIED: "Not checked",
    Content.CHANGED: "Holds your changes",
    Content.UNKNOWN: "Unknown, maybe an only copy",
    Verdict.BLOCKED: "Blocked",
}
_SMALL = 10 << 20
_MANY = 6


class Row(NamedTuple):
    size: int
    """What removing just these would free."""
    members: Sequence[Finding]
    """The largest first. It speaks for the others."""


class Section(NamedTuple):
    standing: Standing
    findings: Sequence[Finding]
    size: int
    """What removing them would free, after the sections before it."""


def standing_of(finding: Finding) -> Standing:
    return finding.content if finding.verdict is Verdict.MANUAL_ONLY else finding.verdict


class Summary:
    def __init__(self, report: Report, findings: Sequence[Finding]) -> None:
        self.report = report
        self._ledger = Ledger(examination_of(report), findings)
        members: dict[Standing, list[Finding]] = {standing: [] for standing in TITLES}
        for finding in findings:
            members[standing_of(finding)].append(finding)
        sizes = self._ledger.increments(members.values())
        self.sections = {
            standing: Section(standing, members[standing], size.reclaimable)
            for standing, size in zip(members, sizes, strict=True)
        }
        self.recommended, self.blocked = self.sections[Verdict.RECOMMENDED], self.sections[Verdict.BLOCKED]
        self.left = [self.sections[content] for content in LEFT if members[content]]
        self.left_bytes = sum(section.size for section in self.left)
        self.total = report.scanned_bytes + sum(one.bytes for one in findings if not has_files(one))
        self.other = max(self.total - sum(section.size for section in self.sections.values()), 0)
        """Source, small files, what caches keep back, and what the filters leave out."""

    @cached_property
    def with_network(self) -> Row:
        """What asking a registry could add to the recommended."""
        waiting = [one for section in self.left for one in section.findings if one.needs_network]
        if not waiting:
            return Row(0, ())
        _, added = self._ledger.increments([self.recommended.findings, waiting])
        return Row(added.reclaimable, waiting)

    def rows(self, section: Section, *, folded: bool = True) -> list[Row]:
        """The largest first. The recommended are grouped by project, or else by producer.

        Of the others, those that lie in one folder for one reason share a row, if they are small or many.
        """
        groups: Iterable[Sequence[Finding]] = ([one] for one in section.findings)
        if folded and section.standing is Verdict.RECOMMENDED:
            groups = _grouped((one.project or one.adapter, one) for one in section.findings)
        elif folded:
            alike = _grouped(((one.path.parent, one.reason, one.category), one) for one in section.findings)
            groups = (group for findings in alike for group in _folded(findings))
        return sorted(map(self.row, groups), key=lambda row: (-row.size, row.members[0].path))

    def row(self, members: Sequence[Finding]) -> Row:
        ordered = sorted(members, key=lambda one: -one.reclaimable_bytes)
        return Row(self._ledger.size(members).reclaimable, ordered)


def _grouped(keyed: Iterable[tuple[Hashable, Finding]]) -> Iterable[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = defaultdict(list)
    for key, finding in keyed:
        groups[key].append(finding)
    return groups.values()


def _folded(alike: list[Finding]) -> list[list[Finding]]:
    large = [[one] for one in alike if one.bytes >= _SMALL]
    small = [one for one in alike if one.bytes < _SMALL]
    if len(large) >= _MANY:
        return [alike]
    return large + ([small] if len(small) > 2 else [[one] for one in small])
