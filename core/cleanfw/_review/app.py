"""The review's steps that touch the disk: scan, remove, undo and keep."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from threading import Event, Lock
from typing import ClassVar

from attrs import evolve
from rich.text import Text
from textual import work
from textual.app import App
from textual.binding import Binding, BindingType

from cleanfw import CancelledError, Cleaner, CleanfwError, Plan, Progress, RefusedError, Report, Run, Status
from cleanfw._model.paths import nearest
from cleanfw._model.text import counted
from cleanfw._removal.outcomes import moves_of
from cleanfw._removal.undo import can_undo
from cleanfw._review import dialogs, removal_wording
from cleanfw._review.background import Background
from cleanfw._review.browser import Browser
from cleanfw._review.inventory import Entry, Inventory, Way, by_way
from cleanfw._views.finding_view import title_of
from cleanfw._views.layout import fit, quoted, sentence, tilde
from cleanfw._views.query import Query

INTERRUPTED = 130
_RUNS_SEARCHED = 50


class Review(App[None]):
    """Opens on the `report` that `query` gave. When it has ended, `runs` says what it did.

    `refresh` brings the cleaner's settings up to date before each scan and removal.
    """

    TITLE = "cleanfw review"
    CSS_PATH = "review.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", f"quit({INTERRUPTED})", priority=True)]

    def __init__(
        self,
        cleaner: Cleaner,
        query: Query,
        report: Report,
        *,
        refresh: Callable[[Cleaner], None] = lambda _: None,
    ) -> None:
        super().__init__()
        self._cleaner = cleaner
        self._query = evolve(query, paths=list(map(str, report.paths))) if query.paths else query
        self._refresh_settings = refresh
        self._background = Background()
        self._stop_scan, self._one_scan = Event(), Lock()
        self._working: dialogs.Working | None = None
        self._titles: dict[str, str] = {}
        self._is_busy = False
        self._leave_with: int | None = None
        self.browser = Browser(cleaner.home, self._background, Inventory(cleaner, report, query))
        self.runs: list[Run] = []

    def get_default_screen(self) -> Browser:
        return self.browser

    def on_mount(self) -> None:
        if not self.is_headless:  # dying on the spot would leave the terminal unusable
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(
                    number, self.call_next, self.action_quit, INTERRUPTED
                )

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
        scope = [browser.levels[-1].folder.path] if browser.levels else self._query.paths
        query = evolve(self._query, paths=None if scope is None else list(filter(os.path.lexists, scope)))
        is_top = not browser.levels  # opening a folder must be quick, and removal searches the home anyway

        def count(progress: Progress) -> None:
            if not stop.is_set():
                browser.scanning = progress.done

        def scan() -> Inventory:
            with self._one_scan:  # one that was stopped may take a while to notice
                report = query.scan(self._cleaner, search_home=is_top, progress=count, cancel=stop.is_set)
            return Inventory(self._cleaner, report, query)

        try:
            self._refresh_settings(self._cleaner)
            inventory = await self._background.call(scan)
        except CancelledError:
            return
        except (CleanfwError, OSError) as error:
            browser.scanning = None
            browser.rearrange()
            browser.tell(f"The scan failed: {sentence(str(error), self._cleaner.home)}")
            return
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

    def action_remove(self, for_good: bool) -> None:
        inventory, entry = self.browser.inventory, self.browser.entry
        if inventory is None:
            return
        if not inventory.selected and entry is None:
            self.browser.tell("Select something first: move to it and press Space.")
        elif not inventory.selected and entry and (objection := inventory.admit(entry)):
            self.browser.tell(objection)
        else:
            chosen = frozenset(inventory.selected or filter(None, [entry]))
            self._begin(lambda: self._remove(inventory, chosen, for_good))

    def action_undo(self) -> None:
        self._begin(self._undo)

    def _begin(self, flow: Callable[[], Awaitable[None]]) -> None:
        if not self._is_busy:
            self._is_busy = True
            self._follow(flow)

    @work(group="flow")
    async def _follow(self, flow: Callable[[], Awaitable[None]]) -> None:
        try:
            await flow()
        except CancelledError:
            self.browser.tell("Stopped.")
        except (CleanfwError, OSError) as error:
            text = sentence(str(error), self._cleaner.home)
            self.browser.tell(f"{text[:1].upper()}{text[1:]}")
        finally:
            self._is_busy = False

    async def _remove(self, inventory: Inventory, chosen: frozenset[Entry], for_good: bool) -> None:
        browser, home = self.browser, self._cleaner.home
        browser.tell("Making the plan…")
        plan = await self._background.call(lambda: inventory.plan(chosen, for_good=for_good))
        if browser.levels:  # links into an item may come from outside the opened folder
            plan = evolve(plan, searched=browser.levels[0].inventory.report.paths)
        browser.tell("")
        ways = by_way(chosen, for_good=for_good)
        at_risk = inventory.at_risk(ways[Way.PURGE])
        listing = removal_wording.confirmation(
            ways, at_risk, plan.reclaimable_bytes, home, browser.dialog_width
        )
        if not await self.push_screen_wait(
            dialogs.question("Delete for good?" if for_good else "Remove these?", *listing)
        ):
            return
        if (purged := len(ways[Way.PURGE])) and not for_good:  # d usually can be undone
            warning = f"{counted(purged, 'unproven item')} cannot go to the trash. This cannot be undone."
            if not await self.push_screen_wait(dialogs.question("Delete for good?", Text(warning))):
                return
        trashed_at_risk = inventory.at_risk(ways[Way.TRASH])
        run = await self._apply(lambda _: plan)
        answer = await self._conclude(run, trashed_at_risk)
        if answer == "undo":
            await self._undo()
        elif answer == "free":
            await self._conclude(await self._apply(lambda working: self._plan_to_free(run, working)))

    async def _apply(self, plan: Callable[[dialogs.Working], Plan]) -> Run:
        self._refresh_settings(self._cleaner)
        working = dialogs.Working("Removing", self._shorten, can_stop=True)

        def apply() -> Run:
            planned = plan(working)
            self._titles = {str(item.path): title_of(item, self._cleaner.home) for item in planned.items}
            return self._cleaner.apply(
                planned,
                allow_network=self._query.allow_network,
                progress=working.note,
                cancel=working.stop_asked.is_set,
            )

        return await self._carry_out(working, apply)

    def _plan_to_free(self, run: Run, working: dialogs.Working) -> Plan:
        """To delete from the trash just what `run` put there. Its name may since have gone to another."""
        moves = (move for outcome in run.outcomes for move in moves_of(outcome))
        places = [one.location for one in moves if _inode(one.location) == one.inode]
        if not places:
            raise RefusedError("it is no longer in the trash")
        return self._cleaner.plan_removal(places, permanent=True, progress=working.note)

    async def _undo(self) -> None:
        run = await self._background.call(self._latest_to_undo)
        if run is None:
            self.browser.tell("Nothing that cleanfw put in the trash lately is still there.")
            return
        if run not in self.runs:
            listing = removal_wording.earlier_run(run, self._cleaner.home, self.browser.dialog_width)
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

    async def _conclude(self, run: Run, at_risk: Sequence[Entry] = ()) -> str:
        """Show the results, and return what the user wants next: "undo", "free" or nothing."""
        browser = self.browser
        if self._leave_with is not None:
            return ""
        if browser.inventory:
            gone = (Status.DELETED, Status.TRASHED)
            browser.inventory.forget({str(one.path) for one in run.outcomes if one.status in gone})
            browser.rearrange()
        trashed = {str(one.path) for one in run.outcomes if one.status is Status.TRASHED}
        at_risk = [entry for entry in at_risk if nearest(entry.path, trashed)]
        offers = {"D": "free", "u": "undo"} if trashed else {}
        dialog = dialogs.Dialog(
            "Done" if run.ok else "Not all done",
            *removal_wording.results(run, at_risk, self._cleaner.home, browser.dialog_width),
            keys=[("Enter", "back"), *offers.items(), ("q", "quit")],
            answers={"enter": "", "q": "quit", **offers},
        )
        answer = await self.push_screen_wait(dialog)
        if answer == "quit":
            self.exit()
        return answer

    def _shorten(self, path: str) -> str:
        title = self._titles.get(path) or tilde(path, self._cleaner.home)
        return fit(title, self.browser.dialog_width, keep_end=True)


def _inode(path: Path) -> int | None:
    try:
        return path.lstat().st_ino
    except OSError:
        return None
