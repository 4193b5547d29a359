"""The main screen: looking through an inventory and selecting from it. It changes nothing on disk."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve
from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Static

from cleanfw import Category
from cleanfw._disk.listing import LARGE
from cleanfw._model.units import format_size
from cleanfw._review import dialogs, keys, rows, wording
from cleanfw._review.background import Background
from cleanfw._review.inventory import Entry, Inventory, Way
from cleanfw._review.rows import Fold, Member, More, Remainder, View
from cleanfw._review.search_line import MAX_LENGTH, SearchLine, edited
from cleanfw._review.table import Table
from cleanfw._views.layout import sentence
from cleanfw._views.summary import TITLES

_SIDE_BY_SIDE = 130
_SETTLE = 0.05  # while a key is held down, nothing slow is started
_CHOICES = {"sort": rows.SORTS, "grouping": rows.GROUPINGS, "filter": rows.FILTERS, "content": rows.CONTENTS}


class Level(NamedTuple):
    """The list as it was when a folder in it was opened."""

    folder: Entry
    inventory: Inventory
    view: View


class Browser(Screen[None]):
    def __init__(self, home: Path, background: Background, inventory: Inventory) -> None:
        super().__init__()
        self._home, self._background = home, background
        self.inventory: Inventory | None = inventory
        self.scanning: int | None = None
        """How many entries the running scan has seen."""
        self.levels: list[Level] = []
        self.table = Table()
        self._view = View()
        self._matches: Sequence[Entry] = ()
        self._search = SearchLine(id="search")
        self._top, self._pane, self._notice, self._total, self._keys = (
            Static(id=name) for name in ("top", "pane", "notice", "total", "keys")
        )

    def compose(self) -> ComposeResult:
        yield self._top
        with Container(id="body"):
            yield self.table
            yield self._pane
        yield from (self._notice, self._search, self._total, self._keys)

    def on_mount(self) -> None:
        self._notice.display = self._search.display = False
        self.set_interval(0.2, self._tick)
        self.rearrange(from_top=True)
        self._tell_if_halted()

    def on_resize(self) -> None:
        self.set_class(self.size.width >= _SIDE_BY_SIDE, "-wide")
        always = (("?", "help"), ("q", "quit"))
        self._keys.update(wording.hints(keys.HINTS + keys.MORE_HINTS, self.size.width, always))
        self._draw_top()
        self._show_total()
        self.call_after_refresh(self._describe)

    @property
    def entry(self) -> Entry | None:
        row = self.table.current
        return row.entry if isinstance(row, Member) else None

    @property
    def dialog_width(self) -> int:
        return max(min(self.app.size.width, dialogs.MAX_WIDTH) - dialogs.MARGIN, 20)

    def present(self, inventory: Inventory) -> None:
        if self.inventory:
            inventory.inherit(self.inventory)
        is_first, self.inventory = self.inventory is None, inventory
        self.rearrange(from_top=is_first and not self.table.rows)
        self._tell_if_halted()

    def _tell_if_halted(self) -> None:
        if self.inventory and (halted := self.inventory.report.halted):
            self.tell(f"Nothing can be removed: {sentence(halted, self._home)}")

    def tell(self, notice: str) -> None:
        """Show a sentence, which is safe to print, until the next move."""
        self._notice.update(Text(notice))
        self._notice.display = bool(notice)

    def rearrange(self, *, from_top: bool = False) -> None:
        inventory, view, table = self.inventory, self._view, self.table
        if inventory is None:
            table.present((), (), 0, "Scanning. This changes nothing.")
        else:
            self._matches = rows.matching(inventory.entries, view, inventory.selected)
            is_whole, summary = view.is_whole, inventory.summary
            sections = summary.sections.values() if is_whole and inventory.is_current else ()
            totals = {TITLES[section.standing]: section.size for section in sections}
            arranged = rows.arrange(self._matches, view, self._home, totals)
            arranged += [Remainder(summary.other)] * (is_whole and bool(arranged))
            cursor = rows.first_item(arranged) or 0 if from_top else rows.position(arranged, table.current)
            empty = "Nothing to review here." if is_whole else "Nothing matches. Esc shows everything."
            if is_whole and self.levels:
                empty = f"Nothing here reaches {format_size(LARGE)}. ← goes back."
            table.present(arranged, inventory.selected, table.cursor if cursor is None else cursor, empty)
        self._draw_top()
        self._show_total()

    def _tick(self) -> None:
        if self.scanning is not None:
            self._draw_top(layout=False)

    def _draw_top(self, *, layout: bool = True) -> None:
        folder = self.levels[-1].folder.title if self.levels else ""
        heading = wording.heading(self.inventory, self._view, self.scanning, folder, self.size.width or 80)
        self._top.update(heading, layout=layout)

    def _change_view(self, **changes: Any) -> None:
        self._view = evolve(self._view, **changes)
        self.rearrange(from_top="opened" not in changes)

    @work(exclusive=True, group="total")
    async def _show_total(self) -> None:
        inventory = self.inventory
        chosen = frozenset(inventory.selected if inventory else ())
        self._total.update(wording.selection(chosen, None, self.size.width))
        if inventory and chosen:
            await asyncio.sleep(_SETTLE)
            freed = await self._background.call(lambda: inventory.freed_by(chosen))
            self._total.update(wording.selection(chosen, freed, self.size.width))

    async def _contents(self, entry: Entry, inventory: Inventory) -> wording.Contents:
        return await self._background.call(lambda: inventory.report.contents(entry.finding))

    @work(exclusive=True, group="pane")
    async def _describe(self) -> None:
        row, inventory = self.table.current, self.inventory
        width, tall = max(self._pane.size.width, 20), self.size.width >= _SIDE_BY_SIDE
        self._pane.update(wording.pane(row, self._home, (), width, tall=tall))
        if isinstance(row, Member) and inventory:
            await asyncio.sleep(_SETTLE)
            if contents := await self._contents(row.entry, inventory):
                self._pane.update(wording.pane(row, self._home, contents, width, tall=tall))

    def on_table_moved(self) -> None:
        self._describe()

    async def on_key(self, event: events.Key) -> None:
        # Not bindings and an Input: keys that arrive in a burst, as over ssh, would overtake the change of
        # focus, and a search for "run" would scan again and undo.
        if not self.is_active:
            return
        self.tell("")
        if self._search.is_typing and self._edit_search(event):
            return
        key = keys.ALIASES.get(event.key, event.key)
        if key in keys.MOVES:
            await self.table.run_action(keys.MOVES[key])
        elif key in keys.ACTIONS:
            await self.run_action(keys.ACTIONS[key])

    def on_paste(self, event: events.Paste) -> None:
        if self._search.is_typing:
            self._set_search(self._view.search + " ".join(event.text.split()))

    def on_table_ticked(self) -> None:
        self.tell("")
        self._toggle()

    def action_select(self) -> None:
        if not self._toggle() or isinstance(self.table.current, rows.Group):
            return
        following = rows.first_item(self.table.rows, self.table.cursor + 1)
        self.table.move_to(self.table.cursor if following is None else following)
        if isinstance(self.table.current, More):  # so that a run of Space goes on through the group
            self.action_fold(True)

    def _toggle(self) -> bool:
        """Select or deselect what the cursor is on. False if that cannot be done."""
        inventory, entry, row = self.inventory, self.entry, self.table.current
        if inventory is None:
            return False
        if entry is None:
            holder = rows.holder_of(row)
            members = holder.members if holder else ()
            if isinstance(row, More) or (holder and not holder.is_open and not members[0].is_recommended):
                self.action_fold(True)
                return False
            done = self._toggle_recommended(members)
        elif entry.lies_in(inventory.selected):
            self.tell("It goes with the selected folder around it.")
            done = True
        elif entry in inventory.selected:
            inventory.selected.remove(entry)
            done = True
        elif objection := inventory.admit(entry):
            self.tell(objection)
            done = False
        else:
            inventory.selected.add(entry)
            done = True
            if entry.way is Way.PURGE:
                is_trashed = entry.finding.category is Category.TRASH
                why = "is in the trash already" if is_trashed else "cannot go to the trash"
                self.tell(f"That {why}, so it would be deleted for good.")
        self._selection_changed()
        return done

    def action_jump(self, step: int) -> None:
        self.table.move_to(rows.next_group(self.table.rows, self.table.cursor, step))

    def action_select_all(self) -> None:
        self._toggle_recommended(self._matches)
        self._selection_changed()

    def action_select_none(self) -> None:
        if self.inventory:
            self.inventory.selected.clear()
        self._selection_changed()

    def _toggle_recommended(self, among: Sequence[Entry]) -> bool:
        if self.inventory and self.inventory.toggle_recommended(among):
            return True
        self.tell("Nothing here is recommended. Select other items one by one, with Space.")
        return False

    def _selection_changed(self) -> None:
        self.table.refresh()
        self._show_total()

    async def action_enter(self) -> None:
        row = self.table.current
        if isinstance(row, Member) and self.inventory:
            contents = await self._contents(row.entry, self.inventory)
            body = wording.in_full(row.entry, self._home, contents, self.dialog_width)
            if self.is_active:
                self.app.push_screen(dialogs.Dialog("Details", body))
        elif holder := rows.holder_of(row):
            self.action_fold(not holder.is_open if isinstance(holder, Fold) else bool(holder.hidden))

    async def action_right(self) -> None:
        entry = self.entry
        is_folder = entry and os.path.isdir(entry.path) and not os.path.islink(entry.path)
        if not (self.inventory and entry and entry.is_divisible and is_folder):
            self.action_fold(True)
            return
        self.levels.append(Level(entry, self.inventory, self._view))
        await self._go_to(None, View(sort=self._view.sort, grouping="none"))

    async def action_left(self) -> None:
        if self.levels:
            await self.action_leave()
        else:
            self.action_fold(False)

    async def action_leave(self) -> None:
        if self.levels and self.inventory and self.inventory.selected:
            self.tell("First remove what is selected here (d), or deselect it (n).")
        elif self.levels:
            folder, inventory, view = self.levels.pop()
            await self._go_to(inventory, view)
            self.table.move_to(rows.position(self.table.rows, Member(folder)) or 0)

    async def _go_to(self, inventory: Inventory | None, view: View) -> None:
        self.inventory, self._view, self._matches = inventory, view, ()
        await self.run_action("app.scan")
        self._search.show(self._view.search)
        self.rearrange(from_top=True)

    def action_fold(self, opened: bool) -> None:
        holder = rows.holder_of(self.table.current)
        if isinstance(holder, Fold) and not opened and not holder.is_open:
            holder = holder.group
        if holder:
            if not opened:
                self.table.cursor = rows.position(self.table.rows, holder) or 0
            self._change_view(opened={**self._view.opened, holder.key: opened})

    def action_cycle(self, setting: str) -> None:
        self._change_view(**{setting: rows.following(_CHOICES[setting], getattr(self._view, setting))})
        view = self._view
        content = "" if view.content == rows.CONTENTS[0] else f" that is {wording.content_word(view.content)}"
        self.tell(f"Showing {view.filter}{content}, by {view.sort}, grouped by {view.grouping}.")

    def action_search(self) -> None:
        self._search.is_typing = True
        self._search.show(self._view.search)

    def _edit_search(self, event: events.Key) -> bool:
        """False if the key is one for the list, which also ends the typing."""
        if (search := edited(self._view.search, event)) is not None:
            self._set_search(search)
        elif event.key in ("enter", "escape", "tab", *keys.MOVES):
            self._search.is_typing = False
            self._search.show(self._view.search)
            return event.key == "enter"
        return True

    def _set_search(self, search: str) -> None:
        self._change_view(search=search[:MAX_LENGTH])
        self._search.show(self._view.search)

    def action_clear(self) -> None:
        self._view = evolve(self._view, search="", filter=rows.FILTERS[0], content=rows.CONTENTS[0])
        self._search.show(self._view.search)
        self.rearrange()

    def action_warnings(self) -> None:
        report = self.inventory.report if self.inventory else None
        notes = [*report.warnings, *filter(None, [report.blind_spot])] if report else []
        lines = [f"- {sentence(note, self._home)}" for note in notes[: wording.LISTED]]
        self.app.push_screen(dialogs.Dialog("Warnings", Text("\n".join(lines) or "There are none.")))

    def action_help(self) -> None:
        hints = (("↑ ↓", "scroll"), ("Esc", "close"))
        answers = {"enter": "", "question_mark": ""}
        self.app.push_screen(dialogs.Dialog("Help", wording.help_text(), keys=hints, answers=answers))
