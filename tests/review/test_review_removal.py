"""What the review removes, and what it will not."""

from pathlib import Path
from threading import Event

import pytest

from cleanfw import Category, Claim, Config, Content, Unproven
from support.packages import add_manager
from support.plugins import adapter
from support.projects import TRASH, bytecode, python_repository, trashed
from support.screen import visit

MIB = 1 << 20
ZIP = b"PK\x03\x04" + b"\1" * (2 * MIB - 4)


@pytest.mark.parametrize("size", [(80, 24), (50, 20), (140, 40)])
def test_a_newcomer_trashes_and_restores_a_download_by_what_the_screen_says(home, size):
    download = home.write("Downloads/big.zip", ZIP)
    python_repository(home, "app")

    async def script(you):
        await you.press("tab")
        await you.sees("big.zip", "a downloaded ZIP archive", "Space select", "d remove", "? help", "q quit")
        await you.press("space")
        await you.sees("frees 0 B, 2.0 MiB to trash")
        await you.press("d")
        await you.sees("Move 1 item (2.0 MiB) to the trash.", "y yes")
        await you.press("y")
        await you.sees("Moved 1 item", "u undo")
        assert not download.exists()
        assert (home / ".local/share/Trash/files/big.zip").read_bytes() == ZIP
        await you.press("u")
        await you.sees("Restored 1 item", "Enter back")
        await you.press("enter")
        await you.sees("Nothing is selected", "Downloads/big.zip")

    before = home.snapshot()
    visit(home, script, size=size)
    assert before.items() <= home.snapshot().items()


def test_select_all_takes_only_the_recommended_and_the_confirmation_separates_them(home):
    cache, download = python_repository(home, "app"), home.write("Downloads/big.zip", ZIP)
    log = home.write("app/run.log")

    async def script(you):
        await you.press("a")
        await you.sees("1 selected")
        await you.find("big")
        await you.press("space", "d")
        await you.sees("Delete 1 item for good", "Move 1 item")
        trash_part, _, delete_part = you.text.partition("To move to the trash")[2].partition("To delete")
        assert "big.zip" in trash_part
        assert "__pycache__" in delete_part
        await you.press("y")
        await you.sees("Deleted 1 item", "moved 1 item")

    app = visit(home, script)
    assert [path.exists() for path in (cache, download, log)] == [False, False, True]
    assert [path.name for path in (home / ".local/share/Trash/files").iterdir()] == ["big.zip"]
    assert [run.id for run in home.cleaner().history()] == [run.id for run in app.runs]


def test_only_y_confirms(home):
    bytecode(home, "lib")

    async def script(you):
        for refusal in ("n", "escape", "q"):
            await you.press("d")
            await you.sees("Remove these?")
            await you.press("enter", "d", "space", refusal)
            await you.until(lambda: "Remove these?" not in you.text)

    before = home.snapshot()
    assert visit(home, script).runs == []
    assert home.snapshot() == before


def test_a_blocked_item_cannot_be_selected_and_says_why(home):
    home.write("app/data.bin", b"\1" * (11 * MIB))
    home.commit("app")

    async def script(you):
        for key in ("space", "d"):
            await you.press(key)
            await you.sees("Blocked: is tracked by Git", "Nothing is selected")
        await you.press("a")
        await you.sees("Nothing here is recommended")

    visit(home, script)


def test_an_item_that_changes_before_the_answer_stays(home):
    cache = bytecode(home, "lib")

    async def script(you):
        await you.press("a", "d")
        await you.sees("y yes")
        home.write("lib/__pycache__/notes.txt")
        await you.press("y")
        await you.sees("Not all done", "1 skipped")

    visit(home, script)
    assert len(list(cache.iterdir())) == 2


def test_what_is_in_the_trash_already_needs_a_second_yes(home):
    payload = trashed(home, "recent.bin", days=2)

    async def script(you):
        await you.press("space")
        await you.sees("in the trash already")
        for answer in ("n", "y"):
            assert payload.exists()
            await you.press("d")
            await you.sees("Remove these?", "~/", "(in the trash)", "may be the only copy")
            await you.press("y")
            await you.sees("cannot go to the trash")
            await you.press(answer)
        await you.sees("Deleted 1 item")

    visit(home, script)
    assert not payload.exists()


def test_a_set_of_packages_names_its_command(home):
    add_manager(home, ("libold",), MIB, "false")

    async def script(you):
        await you.press("space")
        await you.sees(
            "1 unneeded package", "libold", "use: cleanfw remove --packages pkg", "Nothing is selected"
        )

    visit(home, script)


def test_keep_lasts_and_takes_the_item_out_of_the_selection(home):
    kept, other = bytecode(home, "a [x]"), bytecode(home, "b")

    async def script(you):
        await you.press("a")
        await you.find("[x]")
        await you.press("K")
        await you.sees("config keep --remove", "1 selected")
        await you.scanned()
        await you.press("space")
        await you.sees("Kept: is kept by the rule", "1 selected")
        await you.press("d")
        await you.sees("y yes")
        await you.press("y")
        await you.sees("Deleted 1 item")

    visit(home, script)
    assert (kept.exists(), other.exists()) == (True, False)
    assert Config.load(home.environ).keep == ("~/a [x]/__pycache__",)


def test_an_item_inside_a_selected_folder_goes_with_it_and_counts_once(home):
    home.write("stuff/blob", b"\1" * (11 * MIB))
    home.write("stuff/run.log", b"\1" * MIB)

    async def script(you):
        await you.press("down", "space", "home", "down", "space")
        await you.sees("(x)", "12.0 MiB to trash", "12.0 MiB to review")
        await you.press("d")
        await you.sees("Move 1 item (12.0 MiB)")

    visit(home, script)


def test_the_total_counts_shared_files_only_once_all_their_links_go(home):
    one, two = bytecode(home, "one"), bytecode(home, "two")
    shared, copy = next(one.iterdir()), next(two.iterdir())
    shared.write_bytes(shared.read_bytes().ljust(2 * MIB, b"\1"))
    copy.unlink()
    copy.hardlink_to(shared)

    async def script(you):
        await you.press("space")
        await you.until(lambda: "1 selected" in you.text and "frees …" not in you.text)
        assert "frees 2.0 MiB" not in you.text
        await you.press("space")
        await you.sees("2 selected: frees 2.0 MiB")

    visit(home, script)


def test_a_later_review_can_undo_and_the_named_path_may_vanish(home):
    download = home.write("Downloads/big.zip", ZIP)

    async def trash(you):
        await you.press("d")
        await you.sees("y yes")
        await you.press("y")
        await you.sees("Moved 1 item")
        await you.press("enter")
        await you.scanned()
        await you.sees("Nothing to review here")

    async def restore(you):
        await you.sees("in trash")
        await you.press("u")
        await you.sees("Restore what went to the trash on", "~/Downloads/big.zip")
        await you.press("y")
        await you.sees("Restored 1 item")
        await you.press("escape", "u")
        await you.sees("Nothing that cleanfw put in the trash")

    visit(home, trash, paths=["Downloads/big.zip"])
    visit(home, restore)
    assert download.read_bytes() == ZIP


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
def test_a_removal_shows_progress_and_stops_between_items(home, key):
    caches = [bytecode(home, name) for name in "abc"]
    cleaner, go_on = home.cleaner(), Event()
    apply = cleaner.apply

    def slowly(plan, *, progress, **options):
        def report(step):
            progress(step)
            if (step.stage, step.done) == ("removing", 1):
                go_on.wait(120)

        return apply(plan, progress=report, **options)

    cleaner.apply = slowly

    async def script(you):
        await you.press("a", "d")
        await you.sees("y yes")
        await you.press("y")
        await you.sees("Removing: 2 of 3")
        await you.press(key)
        go_on.set()
        await you.until(lambda: you.app.return_code or "Stopped; deleted 1 item" in you.text)

    app = visit(home, script, cleaner=cleaner)
    assert [cache.exists() for cache in caches] == [False, True, True]
    assert (app.runs[0].cancelled, app.return_code == 130) == (True, key == "ctrl+c")


async def trash_one(you, name):
    await you.scanned()
    await you.find(name)
    await you.press("d")
    await you.sees("y yes")
    await you.press("y")
    await you.sees("Moved 1 item")
    await you.press("enter")


def test_an_undo_that_met_a_newcomer_can_be_tried_again(home):
    first, second = home.write("first.log"), home.write("second.log")

    async def script(you):
        await trash_one(you, "first")
        await trash_one(you, "second")
        home.write("second.log", "newer")
        await you.press("u")
        await you.sees("something else is there now")
        second.unlink()
        await you.press("enter", "u")
        await you.sees("Restored 1 item")

    visit(home, script)
    assert (first.exists(), second.read_text()) == (False, "only copy\n")


def test_a_skipped_item_names_a_whole_command(home):
    home.write("run.log"), home.write(TRASH)

    async def script(you):
        await you.find("run.log")
        await you.press("d")
        await you.sees("y yes")
        await you.press("y")
        await you.sees("no usable trash", "cleanfw remove --permanent")

    visit(home, script, size=(200, 24))


def test_a_folder_of_unknown_purpose_opens_so_that_one_file_can_go(home):
    cache = bytecode(home, "lib")
    long, short = (
        home.write(f"Videos/{name}", b"\1" * (n * MIB)) for name, n in (("a.mp4", 12), ("b.mp4", 11))
    )

    async def script(you):
        await you.press("a", "tab")
        await you.sees("→ opens")
        await you.press("right")
        await you.sees("← back", "Videos/b.mp4", "Nothing is selected")
        await you.press("space", "left")
        await you.sees("First remove what is selected")
        await you.press("d")
        await you.sees("y yes")
        await you.press("y")
        await you.sees("Moved 1 item (12.0 MiB)")
        await you.press("enter", "left")
        await you.sees("in trash", "1 selected")

    visit(home, script)
    assert [path.exists() for path in (long, short, cache)] == [False, True, True]


def unproven_trees(home, count, edited=()):
    trees = [home.write(f"store/p{number:02}/tree/file").parent for number in range(count)]

    def inspect():
        for tree in filter(Path.exists, trees):
            yield Claim(tree, "is a tree", category=Category.DEPENDENCIES, identity=tree.parent.name)
            content = Content.CHANGED if tree.parent.name in edited else Content.UNVERIFIED
            yield Unproven(tree, f"is {content}", content=content)

    home.adapters["mine"] = adapter(inspect)
    return trees


def test_ten_adjacent_trees_go_for_good_in_thirteen_keys(home):
    trees, cache = unproven_trees(home, 10), bytecode(home, "lib")
    home.write("run.log")

    async def script(you):
        await you.press("tab", *["space"] * 10, "D")
        await you.sees("Delete 10 items for good", "cannot be undone")
        assert "your changes" not in you.text
        await you.press("y")
        await you.sees("Deleted 10 items")

    visit(home, script)
    assert [path for path in (*trees, cache) if path.exists()] == [cache]
    assert not (home / TRASH).exists()


def test_deleting_for_good_names_what_is_changed_or_unknown_first(home):
    unproven_trees(home, 3, edited=["p02"])
    home.write("run.log")

    async def script(you):
        await you.press(*["space"] * 4, "D")
        await you.sees("1 item holds your changes. 1 item may be the only")
        dialog = you.text.partition("Delete for good?")[2]
        names = [
            "Holds your changes",
            "~/store/p02/tree",
            "Unknown",
            "~/run.log",
            "not proven",
            "~/store/p00/tree",
        ]
        assert sorted(names, key=dialog.index) == names
        await you.press("n")

    assert visit(home, script, size=(80, 40)).runs == []


def test_one_key_frees_what_was_just_trashed_and_nothing_else_there(home):
    home.write("Downloads/big.zip", ZIP)
    earlier = trashed(home, "recent.bin", days=2)

    async def script(you):
        await you.press("d")
        await you.sees("y yes")
        await you.press("y")
        await you.sees("D free", "1 item may be the only copy")
        await you.press("D")
        await you.sees("Deleted 1 item, freed 2.0 MiB", "~/Downloads/big.zip")

    visit(home, script)
    assert list((home / TRASH / "files").iterdir()) == [earlier]
