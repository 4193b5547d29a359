"""The boxes that open over the list."""

from collections.abc import Callable, Mapping
from threading import Event

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import ProgressBar, Static

from cleanfw import Progress
from cleanfw._review import wording

MARGIN = 6
"""The columns that a dialog's border, padding and scrollbar take."""
MAX_WIDTH = 100
_STAGES = {"scanning": "Looking for links into the items", "proving": "Proving again", "removing": "Removing"}


class Dialog(ModalScreen[str]):
    """Text that scrolls, and keys that answer. Esc and q always answer with nothing."""

    def __init__(
        self,
        title: str,
        body: Text,
        summary: Text | None = None,
        *,
        keys: wording.Hints = (("Esc", "close"),),
        answers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._body, self._summary, self._keys = title, body, summary, keys
        self._answers = {"escape": "", "q": "", **({"enter": ""} if answers is None else answers)}

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Text(self._heading)
            with VerticalScroll():
                yield Static(self._body)
            if self._summary:
                yield Static(self._summary, classes="summary")
            yield Static(wording.hints(self._keys, MAX_WIDTH), classes="answers")

    def on_mount(self) -> None:
        self.call_after_refresh(self.on_resize)

    def on_resize(self) -> None:
        # However long the text, the summary and the keys must stay on the screen.
        fixed = sum(widget.outer_size.height for widget in self.query(".summary, .answers"))
        self.query_one(VerticalScroll).styles.max_height = max(self.size.height - fixed - 2, 1)

    def on_key(self, event: events.Key) -> None:
        if event.key in self._answers:
            event.stop()
            if self.is_active:
                self.dismiss(self._answers[event.key])
        elif event.key in ("j", "k"):
            self.query_one(VerticalScroll).scroll_relative(y=1 if event.key == "j" else -1, animate=False)


def question(title: str, body: Text, summary: Text | None = None) -> Dialog:
    """Only y agrees, so that a key pressed twice does not."""
    keys = (("y", "yes"), ("n", "no, go back"))
    return Dialog(title, body, summary, keys=keys, answers={"y": "yes", "Y": "yes", "n": "", "N": ""})


class Working(ModalScreen[None]):
    """Shows how a removal or an undo goes. The work runs in another thread, and is polled."""

    def __init__(self, title: str, shorten: Callable[[str], str], *, can_stop: bool) -> None:
        super().__init__()
        self._heading, self._shorten, self._can_stop = title, shorten, can_stop
        self._latest: Progress | None = None
        self.stop_asked = Event()

    def note(self, progress: Progress) -> None:
        self._latest = progress

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Text(self._heading)
            yield Static(id="stage")
            yield ProgressBar(show_eta=False)
            yield Static(wording.hints([("Esc", "stop")] * self._can_stop, MAX_WIDTH), classes="answers")

    def on_mount(self) -> None:
        self.set_interval(0.1, self._draw)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("escape", "q") and self._can_stop:
            self.stop_asked.set()

    def _draw(self) -> None:
        if (progress := self._latest) is None or not self.is_active:
            return
        count = f"{progress.done + 1:,} of {progress.total:,}" if progress.total else f"{progress.done:,}"
        stage = "Stopping" if self.stop_asked.is_set() else _STAGES[progress.stage]
        self.query_one("#stage", Static).update(Text(f"{stage}: {count}\n{self._shorten(progress.path)}"))
        self.query_one(ProgressBar).update(total=progress.total, progress=progress.done)
