"""What changes between the plan and the removal, or in the middle of it."""

import os
import shutil
from functools import partial
from itertools import count

import pytest

from cleanfw import Config, Lock
from support.cli import COMMAND, cleanfw
from support.faults import Workshop, at_change, in_child, names_in, once_before, other_process, statuses
from support.keyboard import Keyboard
from support.projects import python_repository


def rewrite_in_disguise(out):
    """The same size and mtime, so only ctime tells."""
    file = out / "sub/b.o"
    then = file.stat()
    while file.stat().st_ctime_ns == then.st_ctime_ns:
        file.write_text("yours\n" * 100)
        os.utime(file, ns=(then.st_atime_ns, then.st_mtime_ns))


def replace_with_a_copy(out):
    old = out.rename(out.with_name("old"))
    shutil.copytree(old, out)


CHANGES = {
    "added": lambda out: (out / "sub/deep/result.csv").write_text("mine"),
    "edited": lambda out: (out / "a.o").write_text("mine"),
    "disguised": rewrite_in_disguise,
    "replaced": replace_with_a_copy,
    "linked to": lambda out: (out.parent.parent / "link").symlink_to(out / "a.o"),
    "kept": lambda out: (out.parent / ".cleanfw-keep").touch(),
    "repository": lambda out: (out / "sub/.hg").mkdir(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_item_that_changed_is_skipped_and_the_rest_go(shop, change):
    out, _ = shop.built("p/out"), shop.built("same")
    plan = shop.plan()
    CHANGES[change](out)
    before = shop.snapshot()
    run = shop.apply(plan)
    assert statuses(run) == {"out": "skipped", "same": "deleted"}
    assert run.outcomes[0].reason and not run.ok
    assert shop.snapshot() == {name: state for name, state in before.items() if "same" not in name}


def test_tracked_after_the_plan(shop):
    cache = python_repository(shop, "p")
    plan = shop.plan()
    shop.run("git", "add", "--force", "pkg", cwd="p")
    [outcome] = shop.apply(plan).outcomes
    assert "now blocked" in outcome.reason and names_in(cache)


def test_kept_in_the_settings_after_the_plan(shop):
    out = shop.built("out")
    plan = shop.plan()
    shop.config = Config(keep=["c.o"])
    assert "kept" in shop.apply(plan).outcomes[0].reason and out.exists()


@pytest.mark.parametrize(
    "use",
    [
        "held = open(sys.argv[1] + '/sub/b.o')",
        "os.chdir(sys.argv[1] + '/sub')",
        "import mmap\nheld = mmap.mmap(os.open(sys.argv[1] + '/a.o', os.O_RDWR), 0)\nos.closerange(3, 9)",
    ],
)
def test_opened_after_the_plan(shop, use):
    out = shop.built("out")
    plan = shop.plan()
    with other_process(use, out):
        [outcome] = shop.apply(plan).outcomes
    assert "in use" in outcome.reason and out.exists()
    assert shop.apply(plan).ok and not out.exists()


def test_written_between_the_proof_and_the_removal(shop):
    out = shop.built("out")
    run = shop.apply(shop.plan(), progress=lambda at: at.stage == "removing" and shop.write(out / "mine"))
    assert "changed after it was proven" in run.outcomes[0].reason
    assert names_in(out) == ["a.o", "mine", "sub"]


@pytest.mark.parametrize("kind", ["flock", "fcntl"])
def test_a_held_lock_skips_the_item(shop, kind):
    lock = shop.write("work/lock")
    out, _ = shop.built("out", locks=(Lock(lock, kind),)), shop.built("free")
    take = "flock" if kind == "flock" else "lockf"
    with other_process(f"held = open(sys.argv[1], 'r+')\nfcntl.{take}(held, fcntl.LOCK_SH)", lock):
        run = shop.clean()
    assert statuses(run) == {"out": "skipped", "free": "deleted"}
    assert "its producer holds the lock" in run.outcomes[1].reason
    assert shop.clean().ok and not out.exists()


def test_the_lock_is_held_for_the_whole_removal(shop):
    lock = shop.write("work/lock")
    shop.built("out", locks=(Lock(lock),))
    probe = partial(shop.run, "sh", "-c", '! flock --nonblock "$0" true && touch probed', lock)
    assert in_child(shop.clean, once_before("os.rmdir", probe)).ok
    assert (shop / "probed").exists()


def test_a_lock_on_the_item_itself_does_not_lock_us_out(shop):
    shop.built("out", locks=(Lock(shop / "work/out"), Lock(shop / "work/out")))
    assert statuses(shop.clean()) == {"out": "deleted"}


def whereabouts(shop):
    """The item, under whichever name it has just now."""
    return next((path for path in (shop / "work/p").glob("*") if path.is_dir()), None)


def swap(shop, victim, make):
    if victim and victim.exists():
        victim.rename(shop / "moved")
        make(victim)


SWAPS = {
    "parent": lambda shop: shop / "work/p",
    "item": whereabouts,
    "child": lambda shop: (top := whereabouts(shop)) and top / "sub",
    "grandchild": lambda shop: (top := whereabouts(shop)) and top / "sub/deep",
}


@pytest.mark.parametrize("victim", SWAPS)
@pytest.mark.parametrize("stand_in", ["link", "fifo"])
def test_a_swap_at_any_step_reaches_nothing_outside(tmp_path, victim, stand_in):
    for step in range(7):  # the rename, three files and three folders
        shop = Workshop(tmp_path / str(step))
        out = shop.built("p/out")
        # Whatever the link replaces, its target has the names that the remover expects there.
        twin = shutil.copytree(shop / "work", shop / "twin")
        target = twin / SWAPS[victim](shop).relative_to(out.parent.parent)
        precious = {name: state for name, state in shop.snapshot().items() if name.startswith("twin")}
        make = os.mkfifo if stand_in == "fifo" else partial(os.symlink, target)
        plan = shop.plan()

        run = in_child(
            partial(shop.apply, plan),
            at_change(step, lambda shop=shop, make=make: swap(shop, SWAPS[victim](shop), make)),
        )

        assert precious.items() <= shop.snapshot().items(), step
        if step == 0 and victim != "parent":
            assert "changed after it was proven" in run.outcomes[0].reason


def test_a_file_written_at_any_step_survives_under_the_items_name(tmp_path):
    for step in count():
        shop = Workshop(tmp_path / str(step))
        shop.built("p/out")

        def write(shop=shop):
            if top := whereabouts(shop):
                shop.write(top / "sub/mine.txt")

        run = in_child(partial(shop.apply, shop.plan()), at_change(step, write))
        if run.ok:
            break
        assert (shop / "work/p/out/sub/mine.txt").exists(), step
        assert run.outcomes[0].status in ("skipped", "partial")
    assert step == 7


def test_a_folder_moved_away_mid_removal_does_not_lead_the_remover_out(shop):
    shop.built("p/out", ["sub/a.o"])
    shop.write("elsewhere/mine.txt")
    move = once_before("os.remove", lambda: (whereabouts(shop) / "sub").rename(shop / "elsewhere/sub"))
    assert statuses(in_child(shop.clean, move)) == {"out": "partial"}
    assert names_in(shop / "elsewhere") == ["mine.txt", "sub"]


def test_a_second_run_at_any_step_of_the_first(tmp_path):
    for step in range(9):
        shop = Workshop(tmp_path / str(step))
        shop.built("a"), shop.built("b"), shop.write("work/notes.txt")
        plan = shop.plan()

        def second(shop=shop, plan=plan):
            in_child(lambda: (shop.apply(plan), shop.clean()))

        in_child(partial(shop.apply, plan), at_change(step, second))

        assert names_in(shop / "work") == ["notes.txt"], step
        outcomes = [outcome for run in shop.cleaner().history() for outcome in run.outcomes]
        assert sorted(one.path.name for one in outcomes if one.status != "skipped") == ["a", "b"], step


@pytest.mark.parametrize("command", ["clean p", "apply plan.toml", "remove p/pkg/__pycache__"])
def test_a_keep_rule_added_while_the_question_waits_counts(home, command):
    cache = python_repository(home, "p")
    cleanfw(home, "plan", "p", "-o", "plan.toml")
    with Keyboard(home, *COMMAND, *command.split()) as keyboard:
        keyboard.type("", until="[y/N]")
        home.cleaner().keep(home / "p")
        keyboard.type("y\n", until="1 skipped")
    assert cache.exists()
