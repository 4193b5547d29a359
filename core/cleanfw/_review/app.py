"""The review's steps that touch the disk: scan, remove, undo and keep."""

import asyncio
import os
import signal
from collections.abc import Callable, Sequence
from threading import Event, Lock
from typing import ClassVar

from attrs import evolve
from rich.text import Text
from textual import work
from textual.app import App
from textual.binding import Binding, BindingType

from cleanfw import CancelledError, Cleaner, CleanfwError, Progress, Run, Status
from cleanfw._model.text import counted
from cleanfw._removal.undo import can_undo
from cleanfw._review import dialogs, wording
from cleanfw._review.background import Background
from cleanfw._review.browser import Browser
from cleanfw._review.inventory import Entry, Inventory, Way, by_way
from cleanfw._views.layout import fit, quoted, sentence, tilde

INTERRUPTED = 130
_RUNS_SEARCHED = 50


class Review(App[None]):
    """When it has ended, `runs` says what it did, and `failure` why it could not start.

    `refresh` brings the cleaner's settings up to date before each scan and removal.
    """

    TITLE = "cleanfw review"
    CSS_PATH = "review.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", f"quit({INTERRUPTED})", priority=True)]

    def __init__(
        self,
        cleaner: Cleaner,
        paths: Sequence[str] | None = None,
        *,
        allow_network: bool = False,
        refresh: Callable[[Cleaner], None] = lambda _: None,
    ) -> None:
        super().__init__()
        self._cleaner, self._paths, self._allow_network = cleaner, paths, allow_network
        self._refresh_settings = refresh
        self._background = Background()
        self._stop_scan, self._one_scan = Event(), Lock()
        self._working: dialogs.Working | None = None
        self._is_busy = False
        self._leave_with: int | None = None
        self._scope: list[str] | None = None
        self.browser = Browser(cleaner.home, self._background)
        self.runs: list[Run] = []
        self.failure: Exception | None = None

    def get_default_screen(self) -> Browser:
        return self.browser

    def on_mount(self) -> None:
        if not self.is_headless:  # dying on the spot would leave the terminal unusable
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(
                    number, self.call_next, self.action_quit, INTERRUPTED
                )
        self.action_scan()

    def on_unmount(self) -> None:
        self._stop_scan.set()
        if self._working:
            self._working.stop_asked.set()
        self._background.wait(10 if self._working else 0.5)

    async def action_quit(self, status: int = 0) -> None:
        if self._working:  # leave at the next safe point, so that the result is told
            self._working.stop_asked.set()
            self._leave_with = status
        else:
            self.exit(return_code=status)

    def action_scan(self) -> None:
        self._stop_scan.set()
        self._stop_scan = Event()
        self.browser.scanning = 0
        self._scan(self._stop_scan)

    @work(exclusive=True, group="scan")
    async def _scan(self, stop: Event) -> None:
        browser = self.browser
        # A path that was named may since have been removed, or restored.
        scope = [browser.levels[-1].folder.path] if browser.levels else self._scope
        paths = self._paths if scope is None else list(filter(os.path.lexists, scope))

        def count(progress: Progress) -> None:
            if not stop.is_set():
                browser.scanning = progress.done

        def scan() -> Inventory:
            with self._one_scan:  # one that was stopped may take a while to notice
                report = self._cleaner.scan(
                    paths,
                    search_home=True,
                    allow_network=self._allow_network,
                    progress=count,
                    cancel=stop.is_set,
                )
            return Inventory(self._cleaner, report)

        try:
            self._refresh_settings(self._cleaner)
            inventory = await self._background.call(scan)
        except CancelledError:
            return
        except (CleanfwError, OSError) as error:
            browser.scanning = None
            browser.rearrange()
            browser.tell(f"The scan failed: {sentence(str(error), self._cleaner.home)}")
            if browser.inventory is None and not browser.levels:
                self.failure = error
                self.exit()
            return
        if self._paths is not None and self._scope is None:
            self._scope = list(map(str, inventory.report.paths))
        browser.scanning = None
        browser.present(inventory)

    def action_keep(self) -> None:
        browser = self.browser
        if (entry := browser.entry) is None or browser.inventory is None or entry.finding.packages:
            browser.tell("Move to a file or folder to keep it.")
        elif entry.kept:
            browser.tell("It is kept already.")
        else:
            try:
                self._cleaner.keep(entry.path)
            except CleanfwError as error:
                browser.tell(sentence(str(error), self._cleaner.home))
                return
            browser.inventory.mark_kept(entry)
            browser.rearrange()
            path = quoted(entry.path, self._cleaner.home)
            browser.tell(f"Kept. To take it back: cleanfw config keep --remove {path}")
            self.action_scan()

    def action_remove(self) -> None:
        inventory, entry = self.browser.inventory, self.browser.entry
        if inventory is None or self._is_busy:
            return
        if not inventory.selected and entry is None:
            self.browser.tell("Select something first: move to it and press Space.")
        elif not inventory.selected and entry and (objection := inventory.objection(entry)):
            self.browser.tell(objection)
        else:
            self._is_busy = True
            self._flow(inventory, frozenset(inventory.selected or filter(None, [entry])))

    def action_undo(self) -> None:
        if not self._is_busy:
            self._is_busy = True
            self._flow(None, frozenset())

    @work(group="flow")
    async def _flow(self, inventory: Inventory | None, chosen: frozenset[Entry]) -> None:
        """Remove what is chosen from the inventory or, without one, undo."""
        try:
            await (self._remove(inventory, chosen) if inventory else self._undo())
        except (CleanfwError, OSError) as error:
            text = sentence(str(error), self._cleaner.home)
            self.browser.tell(f"{text[:1].upper()}{text[1:]}")
        finally:
            self._is_busy = False

    async def _remove(self, inventory: Inventory, chosen: frozenset[Entry]) -> None:
        browser, home = self.browser, self._cleaner.home
        browser.tell("Making the plan…")
        plan = await self._background.call(lambda: inventory.plan(chosen))
        if browser.levels:  # links into an item may come from outside the opened folder
            plan = evolve(plan, searched=browser.levels[0].inventory.report.paths)
        browser.tell("")
        listing = wording.confirmation(chosen, plan.reclaimable_bytes, home, browser.dialog_width)
        if not await self.push_screen_wait(dialogs.question("Remove these?", *listing)):
            return
        if purged := len(by_way(chosen)[Way.PURGE]):
            warning = f"{counted(purged, 'item')} in the trash may be the only copy. This cannot be undone."
            if not await self.push_screen_wait(dialogs.question("Delete for good?", Text(warning))):
                return
        self._refresh_settings(self._cleaner)
        working = dialogs.Working("Removing", self._shorten, can_stop=True)
        run = await self._carry_out(
            working,
            lambda: self._cleaner.apply(
                plan,
                allow_network=self._allow_network,
                progress=working.note,
                cancel=working.stop_asked.is_set,
            ),
        )
        if await self._conclude(run):
            await self._undo()

    async def _undo(self) -> None:
        run = await self._background.call(self._latest_to_undo)
        if run is None:
            self.browser.tell("Nothing that cleanfw put in the trash lately is still there.")
            return
        if run not in self.runs:
            listing = wording.earlier_run(run, self._cleaner.home, self.browser.dialog_width)
            if not await self.push_screen_wait(dialogs.question("Undo", *listing)):
                return
        working = dialogs.Working("Restoring", self._shorten, can_stop=False)
        await self._conclude(await self._carry_out(working, lambda: self._cleaner.undo(run.id)))

    def _latest_to_undo(self) -> Run | None:
        ours = next(filter(can_undo, reversed(self.runs)), None)
        return ours or next(filter(can_undo, self._cleaner.history(limit=_RUNS_SEARCHED)), None)

    async def _carry_out(self, working: dialogs.Working, change: Callable[[], Run]) -> Run:
        self._stop_scan.set()
        self.workers.cancel_group(self, "scan")
        self._working = working
        await self.push_screen(working)
        try:
            self.runs.append(await self._background.call(change))
            return self.runs[-1]
        finally:
            self._working = None
            if self._leave_with is not None:
                self.exit(return_code=self._leave_with)
            elif self.is_running:
                await self.pop_screen()
                self.action_scan()

    async def _conclude(self, run: Run) -> bool:
        """Show the results. True if the user wants them undone."""
        browser = self.browser
        if self._leave_with is not None:
            return False
        if browser.inventory:
            gone = (Status.DELETED, Status.TRASHED)
            browser.inventory.forget({str(one.path) for one in run.outcomes if one.status in gone})
            browser.rearrange()
        undoable = wording.has_trashed(run)
        dialog = dialogs.Dialog(
            "Done" if run.ok else "Not all done",
            *wording.results(run, self._cleaner.home, browser.dialog_width),
            keys=[("Enter", "back to the list"), *[("u", "undo")] * undoable, ("q", "quit")],
            answers={"enter": "", "q": "quit", **({"u": "undo"} if undoable else {})},
        )
        answer = await self.push_screen_wait(dialog)
        if answer == "quit":
            self.exit()
        return answer == "undo"

    def _shorten(self, path: str) -> str:
        return fit(tilde(path, self._cleaner.home), self.browser.dialog_width, keep_end=True)
