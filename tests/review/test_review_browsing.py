"""Looking around in the review."""

import os
from datetime import timedelta
from pathlib import Path
from threading import Event

from attrs import evolve
from textual.events import Key

from cleanfw import Progress
from cleanfw._review.inventory import Inventory
from cleanfw._review.table import Table
from cleanfw._scanning.report import examination_of
from cleanfw._views.query import Query
from support.projects import age, bytecode, python_repository
from support.screen import visit

MIB = 1 << 20


def test_sort_filter_group_and_search(home):
    python_repository(home, "app")
    for name, mebibytes, days in (("app/b.log", 3, 5), ("app/c.log", 1, 90), ("Downloads/a.bin", 2, 30)):
        age(home.write(name, b"\1" * (mebibytes * MIB)), days)
    names = ("a.bin", "b.log", "c.log", "__pycache__")

    async def script(you):
        assert you.order(*names) == ["__pycache__", "b.log", "a.bin", "c.log"]
        await you.sees("Recommended (1)", "Unknown, maybe an only copy (3)")
        await you.press("c")
        assert you.order(*names) == ["__pycache__"]
        await you.press("c", "c", "c")
        assert you.order(*names) == ["b.log", "a.bin", "c.log"]
        await you.press("escape", "g")
        assert you.order(*names) == ["b.log", "c.log", "__pycache__", "a.bin"]
        await you.sees("~/app (3)")
        await you.press("left")
        assert you.order(*names) == ["a.bin"]
        await you.press("g")
        await you.sees("logs-locks (2)")
        await you.press("g")
        assert you.order(*names) == ["b.log", "a.bin", "c.log", "__pycache__"]
        await you.press("s")
        assert you.order(*names) == ["c.log", "a.bin", "b.log", "__pycache__"]
        await you.press("f")
        assert you.order(*names) == ["__pycache__"]
        await you.find("LOG b.")
        assert you.order(*names) == ["b.log"]
        await you.find("quad")  # each of these letters is also a command
        await you.sees("Nothing matches", "Search: quad")
        await you.press("escape", "question_mark")
        await you.sees("add to the keep list", "Esc close")

    visit(home, script)


def test_keys_that_arrive_in_a_burst_keep_their_order_and_meaning(home):
    home.write("Downloads/large", b"\1" * MIB)
    home.write("Downloads/other", b"\1" * (MIB // 2))
    home.write("Downloads/Kudy")

    async def script(you):
        for key in ("space", "slash", *"Kudyx", "backspace", "enter", "space", "escape"):
            you.app.post_message(Key(key, key if len(key) == 1 else None))
        await you.sees("2 selected", "other")
        assert {Path(entry.path).name for entry in you.app.browser.inventory.selected} == {"large", "Kudy"}

    before = home.snapshot()
    visit(home, script)
    assert home.snapshot() == before


def test_select_all_keeps_to_the_search(home):
    bytecode(home, "one")
    bytecode(home, "two")

    async def script(you):
        await you.find("two")
        await you.press("a", "escape", "f", "f", "f", "f")
        assert you.order("~/one", "~/two") == ["~/two"]
        await you.press("n")
        await you.sees("Nothing is selected")

    visit(home, script)


def test_unknown_things_and_the_remainder_account_for_the_disk(home):
    home.write("vm/disk.img", b"\1" * (11 * MIB))
    home.write("vm/snapshots/one", b"\1" * MIB)
    home.write("notes/small", b"\1" * (3 * MIB))

    async def script(you):
        await you.sees("15.0 MiB scanned", "12.0 MiB to review", "3.0 MiB other", "everything else")
        await you.sees("uncertain purpose", "disk.img 11.0 MiB, snapshots 1.0 MiB")
        await you.press("enter")
        await you.sees("Because", "11.0 MiB disk.img")

    visit(home, script)


def test_names_stay_text(home):
    name = os.fsdecode(b"[red]a[b]\x1b[2J\n\xff[@click=app.quit]") + "\u202e.bin"
    download = home.write(f"Downloads/{name}")
    shown = r"[red]a[b]\x1b[2J\n\xff[@click=app.quit]\u202e.bin"

    async def script(you):
        await you.sees(shown)
        for key, heading in (("enter", "Details"), ("escape", "Why"), ("d", "Remove these?"), ("y", "Done")):
            await you.press(key)
            await you.sees(heading, shown)

    visit(home, script, size=(120, 30))
    assert not download.exists()


def test_a_click_on_the_box_selects_and_a_tiny_terminal_is_survived(home):
    home.write("Downloads/" + "長い名前" * 15)

    async def script(you):
        await you.pilot.click(Table, offset=(1, 1))
        await you.sees("1 selected")
        await you.pilot.resize_terminal(12, 5)
        await you.press("enter", "escape", "question_mark", "escape", "d")
        await you.pilot.resize_terminal(50, 12)
        await you.sees("y yes", "Move 1 item")

    visit(home, script)


def test_a_scan_shows_its_count_and_q_ends_it(home):
    cleaner, ended = home.cleaner(), Event()
    scan = cleaner.scan

    def endless(paths, *, progress, cancel, **_):
        progress(Progress("scanning", 12345))
        while not cancel():
            ended.wait(0.01)
        ended.set()
        return scan(paths, cancel=cancel)

    async def script(you):
        cleaner.scan = endless
        await you.press("r")
        await you.sees("scanning: 12,345 entries")
        await you.press("space", "a", "d", "K", "enter", "s", "end", "left", "q")

    assert visit(home, script, cleaner=cleaner).return_code == 0
    assert ended.wait(120)


def test_50000_findings_make_no_more_widgets_and_can_all_be_reached(home):
    home.write("logs/x.log")

    async def script(you):
        browser = you.app.browser
        widgets, report = len(browser.query("*")), browser.inventory.report
        # One real finding is multiplied, since scanning so many files would take seconds.
        sample, report.contents = report.findings[0], lambda finding: []
        report.findings = [evolve(sample, path=Path(f"{home.path}/logs/{n:05}.log")) for n in range(50_000)]
        items = examination_of(report).items
        item = items[str(sample.path)]
        items |= {str(one.path): evolve(item, finding=one, parts=(str(one.path),)) for one in report.findings}
        browser.present(Inventory(home.cleaner(), report, Query()))
        await you.sees("50,000 small items: logs-locks, log")
        await you.press("right", "end")
        await you.sees("49999.log")
        assert len(browser.query("*")) == widgets
        await you.find("31415")
        await you.sees("~/logs/31415.log")

    visit(home, script)


def test_the_filters_of_scan_hold_through_a_second_scan(home):
    bytecode(home, "old"), bytecode(home, "new"), home.write("old/run.log")
    age(home / "old", 90)
    age(home / "new", 1)

    async def script(you):
        for _ in range(2):
            assert you.order("old/__pycache__", "new/__pycache__", "run.log") == ["old/__pycache__"]
            await you.press("r")
            await you.scanned()

    visit(home, script, older_than=timedelta(days=30), skip=["logs-locks"])


def test_small_files_fold_and_are_still_picked_singly(home):
    for number in range(6):
        home.write(f"logs/{number}.log")
    home.write("logs/large.log", b"\1" * (2 * MIB))

    async def script(you):
        assert you.order("large.log", "6 small items", "5.log") == ["large.log", "6 small items"]
        await you.press("down", "space")
        await you.sees("5.log", "Nothing is selected")
        await you.press("down", "space", "space", "left")
        await you.sees("2 selected")
        assert not you.order("5.log")

    visit(home, script)
