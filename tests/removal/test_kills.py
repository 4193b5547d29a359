"""A kill before every single change that a run makes. The next run finishes the work."""

import os
import shutil
import time
from functools import partial
from itertools import count

import pytest

from cleanfw import InputError, Plan
from support.cli import cleanfw
from support.faults import Workshop, in_child, killed_at, names_in, once_before, without_renameat2
from support.projects import TRASH, trashed
from support.tools import needs


def folder(shop):
    return [shop.built("out")]


def single_file(shop):
    return [shop.producer.proves(shop.write("work/out.bin"))]


def hard_linked(shop):
    out = shop.built("out", ["app", "sub/b.o", "other/future.o"])
    os.link(out / "app", out / "sub/app-1234")
    os.utime(out / "other/future.o", (0, time.time() + 1e7))
    return [out]


def workspace(shop):
    others = [shop.write(f"work/{name}/deps/index.js").parent for name in ("a", "b")]
    return [shop.built("deps", ["x.js"], companions=others), *others]


def in_the_trash(shop):
    return [trashed(shop, "old", files=["a", "sub/b"]), shop / TRASH / "info/old.trashinfo"]


def in_a_repository(shop):
    shop.write("work/p/.gitignore", "/out\n")
    shop.commit("work/p")
    return [shop.built("p/out", ["a.o", "b.o"])]


def below(snapshot, shop, part):
    prefix = f"{part.relative_to(shop.path)}/"
    return {name: state for name, state in snapshot.items() if (name + "/").startswith(prefix)}


@pytest.mark.parametrize(
    ("build", "preparations"),
    [
        *(
            (build, ())
            for build in (folder, single_file, hard_linked, workspace, in_the_trash, in_a_repository)
        ),
        (in_the_trash, (without_renameat2,)),
    ],
)
def test_the_next_clean_finishes_a_killed_one(tmp_path, build, preparations):
    for step in count():
        shop = Workshop(tmp_path / str(step))
        shop.write("work/notes.txt")
        parts = build(shop)
        before = shop.snapshot()
        going = {name for part in parts for name in below(before, shop, part)}
        plan = shop.plan()

        finished = in_child(partial(shop.apply, plan), *preparations, killed_at(step))

        between = shop.snapshot()
        for part in parts:  # its producer sees all of it or none
            assert below(between, shop, part) in ({}, below(before, shop, part)), step
        shutil.rmtree(shop / ".local/state", ignore_errors=True)  # it needs no history
        assert shop.clean().ok, step
        after = shop.snapshot()
        assert after == {name: state for name, state in before.items() if name not in going}, step
        if finished:
            break
    assert step >= 3


def test_a_kill_while_finishing_a_killed_run_is_finished_too(tmp_path):
    for step in count():
        shop = Workshop(tmp_path / str(step))
        in_the_trash(shop)
        in_child(shop.clean, killed_at(2))
        assert (shop / TRASH / "info/old.trashinfo").exists() and not (shop / TRASH / "files/old").exists()
        finished = in_child(shop.clean, killed_at(step))
        assert shop.clean().ok
        assert names_in(shop / TRASH / "files") == names_in(shop / TRASH / "info") == [], step
        if finished:
            break


def test_a_real_kill_of_the_command(home):
    needs("strace")
    trashed(home, "old", files=["a", "b", "sub/c"])
    inject = ("-e", "trace=renameat2", "-e", "inject=renameat2:signal=KILL:when=2")
    cleanfw(home, "clean", "--yes", home / TRASH, prefix=("strace", "-o", os.devnull, *inject), status=-9)
    cleanfw(home, "clean", "--yes", home / TRASH)
    assert names_in(home / TRASH / "files") == names_in(home / TRASH / "info") == []


def remnant_of(shop, build):
    build(shop)
    assert in_child(shop.clean, once_before("os.remove", lambda: os.kill(os.getpid(), 9))) is None
    [remnant] = (shop / "work").glob(".cleanfw-removing-*")
    shop.assert_verdict(remnant, "recommended")
    time.sleep(0.02)  # a tick of the kernel's clock for file times
    return remnant


@pytest.mark.parametrize("build", [folder, hard_linked])
@pytest.mark.parametrize("change", ["written", "edited", "moved in"])
def test_a_remnant_that_was_added_to_stays(shop, build, change):
    old = shop.write("thesis.txt")
    os.utime(old, (1e9, 1e9))
    remnant = remnant_of(shop, build)
    if change == "moved in":
        old.rename(remnant / old.name)
    else:
        shop.write(remnant / ("sub/b.o" if change == "edited" else "sub/new.txt"))
    shop.assert_verdict(remnant, "manual-only", because="written to after its removal began")


def test_a_file_remnant_with_a_future_time_that_was_written_to_stays(shop):
    remnant = remnant_of(shop, lambda shop: os.utime(single_file(shop)[0], (0, time.time() + 1e7)))
    remnant.write_text("mine")
    shop.assert_verdict(remnant, "manual-only", because="written to after its removal began")


def test_a_remnant_is_known_only_in_its_own_place(shop):
    remnant = remnant_of(shop, folder)
    copy = shutil.copytree(remnant, shop / "copy" / remnant.name)
    (shop / "elsewhere").mkdir()
    moved = remnant.rename(shop / "elsewhere" / remnant.name)
    impostor = shutil.copytree(copy, remnant)
    for path in (copy, moved, impostor):
        shop.assert_verdict(path, "manual-only")


def test_keep_rules_apply_to_a_remnant(shop):
    remnant = remnant_of(shop, folder)
    shop.write("work/.cleanfw-keep")
    shop.assert_verdict(remnant, "manual-only", because="is kept by")


@pytest.mark.parametrize("revival", ["work/deps/new.js", "work/a/deps/new.js"])
def test_a_part_that_came_back_into_use_is_not_finished_off(shop, revival):
    workspace(shop)
    in_child(shop.clean, killed_at(3))
    assert not (shop / "work/deps").exists()
    shop.producer.facts.clear()
    time.sleep(0.02)
    shop.write(revival)
    shop.clean()
    assert (shop / revival).exists() and (shop / "work/a/deps/index.js").exists()


def undo_if_any(shop):
    try:
        return shop.cleaner().undo()
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("killed", ["remove", "undo"])
def test_undo_restores_after_a_kill_at_any_step(tmp_path, killed):
    for step in count():
        shop = Workshop(tmp_path / str(step))
        first = workspace(shop)[0]
        for name in ("files", "info"):
            (shop / TRASH / name).mkdir(parents=True)
        before = shop.snapshot()
        if killed == "undo":
            shop.remove(first)
        action = partial(shop.remove, first) if killed == "remove" else shop.cleaner().undo
        finished = in_child(action, killed_at(step))
        undo_if_any(shop)
        assert shop.snapshot() == before, step
        if finished:
            break
    assert step >= 6


@pytest.mark.parametrize(
    "again", ["apply plan.toml", "clean . --older-than 30d", "clean . --only freedesktop-trash"]
)
def test_the_same_command_finishes_what_it_began(home, again):
    trashed(home, "old", files=["a", "b", "sub/c"])
    cleanfw(home, "plan", ".", "-o", "plan.toml")
    in_child(lambda: home.cleaner().apply(Plan.load(home / "plan.toml")), killed_at(5))
    assert not (home / TRASH / "files/old").exists()
    assert names_in(home / TRASH / "files")
    cleanfw(home, *again.split(), "--yes")
    assert names_in(home / TRASH / "files") == names_in(home / TRASH / "info") == []
