"""The list. It draws only the lines on the screen, so its length does not matter."""

from collections.abc import Collection, Sequence

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from cleanfw._model.text import counted
from cleanfw._model.units import format_size
from cleanfw._review.inventory import Entry
from cleanfw._review.rows import Fold, Group, Member, More, Row
from cleanfw._review.wording import state_of
from cleanfw._views.layout import age, fit, padded

_WIDE = 70
_MARK = 4
_EIGHTHS = " ▏▎▍▌▋▊▉"


def _bar(size: int, largest: int, cells: int) -> str:
    eighths = min(max(round(8 * cells * size / largest), 1), 8 * cells) if size and largest else 0
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).ljust(cells)[:cells]


class Table(ScrollView, can_focus=False):
    class Moved(Message):
        """The cursor is on another row, or the rows have changed."""

    class Ticked(Message):
        """The box of the row under the cursor was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self._selected: Collection[Entry] = ()
        self._largest = 0
        self._placeholder = ""

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def present(
        self, rows: Sequence[Row], selected: Collection[Entry], cursor: int, placeholder: str
    ) -> None:
        self.rows, self._selected, self._placeholder = rows, selected, placeholder
        sizes = (
            row.entry.size if isinstance(row, Member) else row.bytes
            for row in rows
            if not isinstance(row, More)
        )
        self._largest = max(sizes, default=0)
        self.virtual_size = Size(0, len(rows))
        self.move_to(cursor)
        self.call_after_refresh(self._reveal)  # once the new length has been laid out

    def move_to(self, index: int) -> None:
        self.cursor = max(min(index, len(self.rows) - 1), 0)
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def _reveal(self) -> None:
        above = min(self.cursor, self.size.height != 1)  # so that a group's first item brings its heading
        self.scroll_to_region(
            Region(0, self.cursor - above, 1, 1 + above), animate=False, immediate=True, force=True
        )

    def action_step(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(self.size.height - 1, 1))

    def action_end(self, direction: int) -> None:
        self.action_step(direction * len(self.rows))

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := offset.y + self.scroll_offset.y) < len(self.rows):
            self.move_to(index)
            if offset.x < _MARK:
                self.post_message(self.Ticked())

    def render_line(self, y: int) -> Strip:
        index, width, base = y + self.scroll_offset.y, self.scrollable_content_region.width, self.rich_style
        cells: list[tuple[str, str]] = []
        if index < len(self.rows):
            cells = self._cells(self.rows[index], width)
        elif y == 1 and not self.rows:
            cells = [(f"  {fit(self._placeholder, width - 2)}", "")]
        if self.rows and index == self.cursor:
            # Reversed rather than coloured, so that it shows without colours too.
            segments = [Segment(text, base + Style(reverse=True)) for text, _ in cells]
        else:
            segments = [Segment(text, base + Style.parse(style)) for text, style in cells]
        return Strip(segments).adjust_cell_length(width, base)

    def _cells(self, row: Row, width: int) -> list[tuple[str, str]]:
        """A row as pieces of text, each with its style."""
        is_wide = width >= _WIDE
        bar_cells = 0 if not is_wide else 6 if width < 100 else 14
        room = max(width - _MARK - 10 - (bar_cells + 22 if is_wide else 10), 4)
        mark, size, state, used, colour, style = "", None, "", "", "grey62", "dim"
        if isinstance(row, Member):
            entry = row.entry
            mark, size, used, style = self._mark(entry), entry.size, age(entry.finding.last_used), ""
            state, colour = state_of(entry, short=not is_wide)
            title = entry.title.removeprefix(f"{row.group.title}/") if row.group else entry.title
            indent = " " * (is_wide * bool(row.group) + bool(row.fold))
            name = indent + fit(title, room - len(indent), keep_end=True)
        elif isinstance(row, Fold):
            mark, size, style = self._arrow(row), row.bytes, ""
            state, colour = state_of(row.members[0], short=not is_wide)
            name = " " * (is_wide * bool(row.group)) + row.title
        elif isinstance(row, Group):
            count, room = f" ({len(row.members):,})", room + 10  # it has no state to show
            mark, size, style = self._arrow(row), row.bytes, "bold"
            name = fit(row.title, room - len(count), keep_end=True) + count
        elif isinstance(row, More):
            name = f"{' ' * is_wide}{counted(row.group.hidden, 'more item')} (Enter)"
        else:
            size, name = row.bytes, "everything else"
        return [
            (mark.ljust(_MARK), "bold" if "x" in mark else ""),
            (f"{'' if size is None else format_size(size):>9} ", style),
            (_bar(size or 0, self._largest, bar_cells) + " " if is_wide else "", colour),
            (padded(name, room), style),
            (f" {state:<{11 if is_wide else 9}}", colour),
            (f" {used:>8}" if is_wide else "", "dim"),
        ]

    def _arrow(self, holder: Group | Fold) -> str:
        picked = bool(self._selected) and any(entry in self._selected for entry in holder.members)
        return f"{' ' * isinstance(holder, Fold)}{'▾' if holder.is_open else '▸'}{'*' * picked}"

    def _mark(self, entry: Entry) -> str:
        if entry.lies_in(self._selected):
            return "(x)"
        return "[x]" if entry in self._selected else " - " if entry.is_barred else "[ ]"
