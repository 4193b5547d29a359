"""A scan's findings as text. Names are shortened to fit; reasons are wrapped, and never cut."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve

from cleanfw._model.statements import CORE
from cleanfw._model.text import counted, printable
from cleanfw._model.units import format_size
from cleanfw._model.vocabulary import Content, Verdict
from cleanfw._views.finding_view import title_of
from cleanfw._views.layout import (
    age,
    bar,
    bold,
    cell_len,
    dim,
    fit,
    padded,
    sentence,
    tilde,
    way_back,
    wrapped,
)
from cleanfw._views.query import Query
from cleanfw._views.summary import TITLES, Row, Section, Standing, Summary

_SIZE, _AGE = 9, 8
_NARROW = 64
_ALWAYS_SHOWN = 3  # rows, however low the terminal

Counts = dict[Standing, int]


class ReportView:
    """With `everything`, it lists each finding. Otherwise it shows as many rows as fit."""

    def __init__(self, summary: Summary, query: Query, home: Path, columns: int, *, everything: bool) -> None:
        self._summary, self._query, self._home = summary, query, home
        self._columns, self._everything, self._is_wide = columns, everything, columns >= _NARROW

    @cached_property
    def _rows(self) -> dict[Standing, list[Row]]:
        summary, everything = self._summary, self._everything
        return {
            section.standing: summary.rows(section, folded=not everything or section is summary.recommended)
            for section in (summary.recommended, *summary.left, *[summary.blocked] * everything)
        }

    def report(self, height: int) -> list[str]:
        """What is recommended, what is left, the totals, and the commands to go on with."""
        if self._everything:
            return self._report({standing: len(rows) for standing, rows in self._rows.items()})
        shown = dict.fromkeys(self._rows, 0)
        for count, standing in enumerate(self._turns()):
            more = {**shown, standing: shown[standing] + 1}
            if count >= _ALWAYS_SHOWN and len(self._report(more)) > height:
                break
            shown = more
        return self._report(shown)

    def recommended(self, height: int) -> list[str]:
        """Only the recommended rows, as `clean` shows them."""
        count = len(self._rows[Verdict.RECOMMENDED])
        if not self._everything:
            count = min(count, max((height - 2) // 2, _ALWAYS_SHOWN))
        return self._recommended(count)

    def _turns(self) -> list[Standing]:
        """The order in which sections get one more row: first each gets one, and then size decides."""

        def rank(standing: Standing, position: int, row: Row) -> tuple[int, int]:
            if standing is Verdict.RECOMMENDED and position < 2:
                return 0, position
            return (3 if position else 1 if standing is Content.CHANGED else 2), -row.size

        ranked = (
            (rank(standing, position, row), standing)
            for standing, rows in self._rows.items()
            for position, row in enumerate(rows)
        )
        return [standing for _, standing in sorted(ranked)]

    def _report(self, shown: Counts) -> list[str]:
        summary = self._summary
        lines = [*map(bold, wrapped(self._headline(), self._columns))]
        lines += self._recommended(shown[Verdict.RECOMMENDED])
        if summary.left:
            lines += ["", bold(f"Left for you to review: {format_size(summary.left_bytes)}")]
        for section in summary.left:
            lines += self._section(section, shown[section.standing])
        if self._everything and summary.blocked.findings:
            lines += ["", *self._section(summary.blocked, shown[Verdict.BLOCKED])]
        lines += ["", *wrapped(self._totals(), self._columns)]
        if summary.report.blind_spot:
            lines += map(dim, wrapped(f"Note: {summary.report.blind_spot}.", self._columns))
        is_partial = any(shown[standing] < len(rows) for standing, rows in self._rows.items())
        return lines + self._next_steps(is_partial)

    def _headline(self) -> str:
        section = self._summary.recommended
        if halted := self._summary.report.halted:
            return f"Nothing can be removed: {sentence(halted, self._home)}"
        if not section.findings:
            return f"Nothing{' that passes the filters' * self._query.is_filtered} is recommended."
        items = counted(len(section.findings), "recommended item")
        return f"Clean would free {format_size(section.size)}: {items}"

    def _recommended(self, count: int) -> list[str]:
        rows, lines = self._rows[Verdict.RECOMMENDED], []
        for row in rows[:count]:
            lines.append(self._gauged(row, rows[0].size))
            if self._everything and len(row.members) > 1:
                lines += [line for one in row.members for line in self._member(self._summary.row([one]))]
            else:
                lines += self._below(self._proof(row))
        if rest := rows[count:]:
            items = counted(sum(len(row.members) for row in rest), "more item")
            lines += self._remark(sum(row.size for row in rest), f"in {items}")
        return lines + self._shared(self._summary.recommended)

    def _section(self, section: Section, count: int) -> list[str]:
        rows, items = self._rows[section.standing], counted(len(section.findings), "item")
        hidden = sum(len(row.members) for row in rows[count:])
        heading = f"{TITLES[section.standing]}: {format_size(section.size)} in {items}"
        heading += f" ({hidden:,} not shown)" if hidden and count else " (not shown)" * bool(hidden)
        lines = wrapped(heading, self._columns, rest="  ")
        for row in rows[:count]:
            lines += self._with_reason(row)
        return lines + (self._shared(section) if count == len(rows) else [])

    def _shared(self, section: Section) -> list[str]:
        """The part of a section that no row frees alone."""
        shared = section.size - sum(row.size for row in self._rows[section.standing])
        if shared * 1000 <= section.size:
            return []
        return self._remark(shared, "shared, as with a package store; freed only when both sides go")

    def _remark(self, size: int, text: str) -> list[str]:
        return [*map(dim, wrapped(text, self._columns, f"{format_size(size):>{_SIZE}} "))]

    def _gauged(self, row: Row, largest: int) -> str:
        cells = 10 if self._is_wide else 4
        room = self._columns - _SIZE - cells - _AGE - 3
        used = max(filter(None, (member.last_used for member in row.members)), default=None)
        gauge, title = bar(row.size, largest, cells, Verdict.RECOMMENDED), self._title(row, room)
        return f"{format_size(row.size):>{_SIZE}} {gauge} {padded(title, room)} {age(used):>{_AGE}}"

    def _member(self, row: Row) -> list[str]:
        """One item of a group. Its size is set in, since the group's row has counted it."""
        start = f"{'':>{_SIZE if self._is_wide else 1}} {format_size(row.size):>{_SIZE + 1}} "
        return [
            start + self._title(row, self._columns - len(start)),
            *self._below(self._proof(row), len(start)),
        ]

    def _with_reason(self, row: Row) -> list[str]:
        lead = row.members[0]
        reason = sentence(lead.reason, self._home)
        if lead.next_step and (self._everything or not lead.needs_network):  # that has a line at the end
            reason += f"; to prove it, {printable(lead.next_step)}"
        line = f"{format_size(row.size):>{_SIZE}} {self._title(row, self._columns - _SIZE - 1)}"
        if cell_len(f"{line}  {reason}") <= self._columns:
            return [f"{line}  {dim(reason)}"]
        return [line, *self._below(reason)]

    def _proof(self, row: Row) -> str:
        """Why it can go and, if the line has room, how it comes back."""
        lead = row.members[0]
        reason, room = sentence(lead.reason, self._home), self._columns - self._indent
        whole = f"{reason}; {'get back: ' * bool(lead.restore)}{way_back(lead.restore, lead.recovery)}"
        return whole if self._everything or cell_len(whole) <= room else reason

    @property
    def _indent(self) -> int:
        return _SIZE + 1 if self._is_wide else 2

    def _below(self, text: str, indent: int = 0) -> list[str]:
        return [*map(dim, wrapped(text, self._columns, " " * (indent or self._indent)))]

    def _title(self, row: Row, room: int) -> str:
        lead = row.members[0]
        if len(row.members) == 1:
            return fit(title_of(lead, self._home), room, keep_end=True)
        if lead.verdict is Verdict.RECOMMENDED and lead.adapter == CORE and not lead.project:
            title = "interrupted removals"
        elif lead.verdict is Verdict.RECOMMENDED:
            title = tilde(lead.project, self._home) if lead.project else printable(lead.adapter)
        elif lead.name:
            title = printable(lead.adapter)
        else:
            title = tilde(os.path.join(lead.path.parent, "*"), self._home)
        count = f" ({len(row.members):,} items)"
        return fit(title, room - len(count), keep_end=True) + count

    def _totals(self) -> str:
        summary = self._summary
        rest = [(summary.blocked.size, "is blocked")]
        rest += [(summary.other, "is other files" + " or filtered out" * self._query.is_filtered)]
        parts = " and ".join(f"{format_size(size)} {what}" for size, what in rest if size)
        return f"Scanned {format_size(summary.total)}" + (f"; of the rest, {parts}." if parts else ".")

    def _next_steps(self, is_partial: bool) -> list[str]:
        summary = self._summary
        steps = []
        if summary.recommended.findings:
            steps.append((self._command("clean"), "asks, then deletes the recommended"))
        if summary.left:
            steps.append((self._command("review"), "lets you choose from what is left"))
        elif is_partial:
            steps.append((self._command("scan --all"), "lists every item"))
        return self._steps(steps + self._network_step("scan"))

    def after_clean(self) -> list[str]:
        """What a clean leaves, and the commands for it."""
        summary = self._summary
        left = f"lets you choose from the {format_size(summary.left_bytes)} that is left"
        return self._steps(
            [(self._command("review"), left)] * bool(summary.left) + self._network_step("clean")
        )

    def _network_step(self, start: str) -> list[tuple[str, str]]:
        size, waiting = self._summary.with_network
        if not waiting or self._query.allow_network:
            return []
        command = evolve(self._query, allow_network=True).command(start, self._summary.report, self._home)
        return [(command, f"may prove {format_size(size)} more, in {counted(len(waiting), 'item')}")]

    def _command(self, start: str) -> str:
        return self._query.command(start, self._summary.report, self._home)

    def _steps(self, steps: Sequence[tuple[str, str]]) -> list[str]:
        lines: list[str] = []
        widest = max((cell_len(command) for command, _ in steps), default=0)
        for command, effect in steps:
            line = f"{'  or:' if lines else 'Next:'} {bold(command)}"
            if 8 + widest + len(effect) <= self._columns:
                lines.append(f"{line}{' ' * (widest - cell_len(command))}  {dim(effect)}")
            else:  # the plain commands explain themselves, but a figure must not be lost
                lines += [line, *(self._below(effect, 6) if any(map(str.isdigit, effect)) else ())]
        return lines
