import os

import pytest

from cleanfw import InputError
from cleanfw._views import run_view
from support.cli import cleanfw, cleanfw_json
from support.faults import in_child, statuses
from support.packages import add_manager
from support.projects import bytecode

HISTORY = ".local/state/cleanfw/history"


def file_of(home, run):
    return home / HISTORY / f"{run.id}.jsonl"


def test_history_shows_items_evidence_bytes_and_the_way_back(home):
    assert "Nothing has been removed yet" in cleanfw(home, "history").stdout
    bytecode(home, "p")
    run = home.clean("p")
    shown = cleanfw(home, "history").stdout
    [outcome] = run.outcomes
    told = (f"evidence: {outcome.evidence[0].detail}", f"get back: {outcome.restore}")
    assert outcome.restore and outcome.freed_bytes
    for expected in (run.id, "~/p/__pycache__", "freed", *told):
        assert expected in shown
    assert cleanfw_json(home, "history", run.id) == {"schema": 1, "runs": [run.to_json()]}
    assert "see: cleanfw history" in cleanfw(home, "history", "nonesuch", status=2).stderr


def test_it_is_private_whatever_the_umask(shop):
    shop.built("out")
    run = in_child(shop.clean, lambda: os.umask(0))
    modes = [path.stat().st_mode & 0o777 for path in (file_of(shop, run), *file_of(shop, run).parents[:2])]
    assert modes == [0o600, 0o700, 0o700]


def test_a_run_that_did_nothing_leaves_no_history(shop):
    assert shop.clean().outcomes == () and not (shop / HISTORY).exists()


def test_runs_of_the_same_instant_keep_their_order(shop):
    ids = [shop.remove(shop.write(f"{number}.log")).id for number in range(3)]
    assert [run.id for run in shop.cleaner().history()] == ids[::-1]
    with pytest.raises(InputError, match="several runs match"):
        shop.cleaner().history(ids[0][:8])


@pytest.mark.parametrize("tail", [b"", bytes(64)], ids=["cut", "zero-filled"])
def test_a_write_torn_at_any_byte_costs_only_its_line(shop, tail):
    shop.built("a"), shop.built("b")
    run, cleaner = shop.clean(), shop.cleaner()
    whole = file_of(shop, run).read_bytes()
    for length in range(len(whole)):
        file_of(shop, run).write_bytes(whole[:length] + tail)
        [read] = cleaner.history()
        complete = whole[: length + (not tail)].count(b"\n")
        assert read.outcomes == run.outcomes[: max(complete - 1, 0)]
        assert bool(read.warnings) == bool(tail or (length and b"\n" not in whole[length - 1 : length + 1]))


def test_undo_works_after_a_torn_last_line(shop):
    run = shop.remove(shop.write("a.log"), shop.write("b.log"))
    os.truncate(file_of(shop, run), file_of(shop, run).stat().st_size - 20)
    undone = shop.cleaner().undo()
    assert statuses(undone) == {"a.log": "restored", "b.log": "restored"} and "damaged" in undone.warnings[0]


def test_a_later_format_is_named_and_not_misread(shop):
    run = shop.remove(shop.write("a.log"))
    file_of(shop, run).write_text(file_of(shop, run).read_text().replace('"schema": 1', '"schema": 2'))
    assert shop.cleaner().history()[0].outcomes == ()
    with pytest.raises(InputError, match="newer cleanfw"):
        shop.cleaner().undo(run.id)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("/dev/zero")])
def test_a_run_that_is_no_file_hides_no_other(shop, make):
    shop.remove(shop.write("a.log"))
    make(shop / HISTORY / "29990101-000000-0000.jsonl")
    assert "cannot be read" in shop.cleaner().history()[0].warnings[0]
    assert shop.cleaner().undo().ok


def test_a_file_in_place_of_the_history_does_not_stop_a_clean(shop):
    shop.built("out"), shop.write(".local/state")
    run = shop.clean()
    assert statuses(run) == {"out": "deleted"} and "history could not be written" in run.warnings[0]


def test_history_names_the_undo_while_there_is_something_to_restore(home):
    run = cleanfw_json(home, "remove", "--yes", home.write("a.log"))["id"]
    assert f"cleanfw undo {run}" in cleanfw(home, "history").stdout
    assert "no run is named" in cleanfw(home, "undo", run[-1], status=2).stderr
    cleanfw(home, "undo", run[-4:])
    assert "cleanfw undo" not in cleanfw(home, "history").stdout


def test_removed_packages_are_told_as_packages(home):
    add_manager(home, ("liba", "libb"), 4096, "true")
    cleaner = home.cleaner()
    run = cleaner.remove_packages(cleaner.packages("pkg"))
    assert run_view.tally(run) == "removed 2 packages, freed 4.0 KiB"
    shown = cleanfw(home, "history").stdout
    assert "pkg: 2 packages" in shown and "liba libb" in shown and "~/db" not in shown
