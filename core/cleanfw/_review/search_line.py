"""The line on which a search is typed. It never has the focus: the list hands it the keys."""

from rich.text import Text
from textual import events
from textual.widgets import Static

from cleanfw import printable
from cleanfw._views.layout import fit

MAX_LENGTH = 500


def edited(search: str, event: events.Key) -> str | None:
    """The search after this key. None if the key is not one that edits."""
    shortened = {"backspace": search[:-1], "ctrl+w": search.rstrip().rpartition(" ")[0], "ctrl+u": ""}
    if event.key in shortened:
        return shortened[event.key]
    return search + event.character if event.is_printable and event.character else None


class SearchLine(Static):
    is_typing = False

    def show(self, search: str) -> None:
        typed = fit(printable(search), max(self.screen.size.width - 24, 8), keep_end=True)
        caret = [(" ", "reverse"), ("  Enter or Esc", "dim")] if self.is_typing else [("  Esc clears", "dim")]
        self.update(Text.assemble(("Search: ", "bold"), typed, *caret))
        self.display = self.is_typing or bool(typed)
