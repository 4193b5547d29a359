"""What a removal leaves of an item: its producer's own files, its index, and space that is still in use."""

import os
import sqlite3
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import count

import pytest
from attrs import evolve

from cleanfw import Category, Claim, Content, IndexRows, Plan, RefusedError, Unproven
from cleanfw._removal import proving
from support.cli import cleanfw
from support.faults import Workshop, in_child, killed_at, names_in, once_before, other_process, statuses
from support.plugins import adapter, proven
from support.projects import age, trashed


def store(shop, *, journal="wal", table="entries", column="key"):
    """A cache with two entries, of which `needed` stays."""
    index = shop.write("work/store/index.db", "")
    with closing(sqlite3.connect(index)) as database, database:
        database.execute(f"PRAGMA journal_mode = {journal}")
        database.execute("CREATE TABLE entries (key TEXT PRIMARY KEY)")
        database.execute("INSERT INTO entries VALUES ('old'), ('needed')")
    rows = IndexRows(index, table, column, ("old",))
    files = ["loose", "files/old", "files/needed"]
    return shop.built("store", files, leave=[index.parent / "files/needed"], forget=rows)


def keys(cache):
    with closing(sqlite3.connect(cache / "index.db")) as database:
        return sorted(key for (key,) in database.execute("SELECT key FROM entries"))


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_the_index_forgets_what_goes_and_stays_itself(shop, journal):
    cache = store(shop, journal=journal)
    assert statuses(shop.clean()) == {"store": "deleted"}
    assert names_in(cache) == ["files", "index.db"] and names_in(cache / "files") == ["needed"]
    assert keys(cache) == ["needed"]


def test_no_kill_leaves_a_row_without_its_file(tmp_path):
    for step in count():
        shop = Workshop(tmp_path / str(step))
        cache = store(shop)
        finished = in_child(partial(shop.apply, shop.plan()), killed_at(step))
        assert set(keys(cache)) <= set(names_in(cache / "files")), step
        if finished:
            break
    assert step >= 2


@pytest.mark.parametrize("fault", [{"table": "other"}, {"column": "other"}, {}])
def test_an_index_that_cannot_be_changed_keeps_every_file(shop, fault):
    cache = store(shop, journal="delete", **fault)
    with closing(sqlite3.connect(cache / "index.db")) as writer:
        if not fault:
            writer.execute("BEGIN EXCLUSIVE")
        cleaner = shop.cleaner()
        [outcome] = cleaner.apply(cleaner.plan_removal(cache, permanent=True)).outcomes
    assert outcome.status == "skipped" and "its index" in outcome.reason
    assert keys(cache) == names_in(cache / "files") == ["needed", "old"]


def test_a_file_put_beside_the_index_meanwhile_is_noticed(shop, monkeypatch):
    cache, connect = store(shop), sqlite3.connect
    plan = shop.plan()
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: shop.write(cache / "mine") and connect(*a, **k))
    assert "changed" in shop.apply(plan).outcomes[0].reason and (cache / "mine").exists()


def test_what_is_left_stays_whole_and_is_not_counted(shop):
    out = shop / "work/out"
    shop.built("out", ["a.o", "sub/b.o", "sub/deep/c.o"], leave=[out / "sub", out / "sub/deep/c.o"])
    shop.write(out / "sub/b.o", bytes(1 << 20))
    with pytest.raises(RefusedError, match="in one piece"):
        shop.remove(out)
    run = shop.clean()
    assert run.ok and 0 < run.freed_bytes < 1 << 20
    assert names_in(out) == ["sub"] and names_in(out / "sub") == ["b.o", "deep"]


@pytest.mark.parametrize("name", ["app.log", "data/part"])
def test_a_file_that_is_still_open_frees_nothing(shop, name):
    file, item = shop.write(name, b"x" * (12 << 20)), name.partition("/")[0]
    with other_process("file = open(sys.argv[1])", file):
        run = shop.remove(item, permanent=True)
    assert (
        run.ok and not file.exists() and run.freed_bytes < 1 << 20 and "is still open in" in run.warnings[0]
    )
    shop.write(name, b"x" * (12 << 20))
    run = shop.remove(item, permanent=True)
    assert run.freed_bytes >= 12 << 20 and not run.warnings


def test_remove_warns_of_an_open_file_and_still_names_undo(shop):
    with other_process("file = open(sys.argv[1])", shop.write("app.log")):
        done = cleanfw(shop, "remove", "--yes", "app.log")
    assert "is still open in" in done.stderr and "cleanfw undo" in done.stdout


def test_git_adds_no_remnant(shop):
    shop.write("work/p/.gitignore", "deps\n")
    shop.commit("work/p")
    shop.built("p/deps", companions=[shop.write("work/p/member/deps/index.js").parent])
    assert in_child(shop.clean, once_before("os.rmdir", lambda: os.kill(os.getpid(), 9))) is None
    assert len(list((shop / "work/p").rglob(".cleanfw-removing-*"))) == 2
    assert not shop.run("git", "status", "--porcelain", cwd="work/p")
    assert shop.clean().ok and not list((shop / "work/p").rglob(".cleanfw-removing-*"))


def test_an_item_that_is_put_back_has_no_ignore_file_of_ours(shop):
    shop.write("work/p/.gitignore", "out\n")
    shop.commit("work/p")
    out = shop.built("p/out")

    def add():
        shop.write(next(out.parent.glob(".cleanfw-removing-*")) / "sub/mine")

    assert statuses(in_child(shop.clean, once_before("os.remove", add))) == {"out": "partial"}
    assert names_in(out) == ["sub"] and (out / "sub/mine").exists()


def test_a_halted_scan_gives_a_run_that_is_not_ok(shop):
    shop.built("out")
    planned = shop.plan()
    shop.adapters["broken"] = adapter(lambda: (), adapter=lambda: 1 / 0)
    for run in (shop.clean(), shop.apply(planned)):
        assert not run.ok and "cleanfw adapters disable broken" in run.halted and run.halted in run.warnings
        assert run.to_json()["halted"] == run.halted
    del shop.adapters["broken"]
    run = shop.clean()
    assert run.ok and not run.halted and statuses(run) == {"out": "deleted"}


def test_a_stored_plan_is_plain_text_and_still_exact(shop):
    shop.built("a\u202eb\u009bc\t\U000e0001\\")
    shop.plan().save(file := shop / "plan.toml")
    assert file.read_text().replace("\n", "").isprintable()
    assert Plan.load(file) == shop.plan() and shop.apply(Plan.load(file)).freed_bytes


def test_a_picked_tree_does_not_disturb_the_cache_that_spares_it(shop):
    cache = shop.built("cache", spare=[shop.built("cache/tree")])
    for at, category in ((0, Category.ENVIRONMENT), (2, Category.CACHE)):
        shop.producer.facts[at] = evolve(shop.producer.facts[at], category=category)
    cleaner = shop.cleaner()
    report = cleaner.scan(shop.path)
    run = cleaner.apply(
        cleaner.plan(report, picked=[one for one in report.findings if one.path.name == "tree"])
    )
    assert statuses(run) == {"cache": "deleted", "tree": "trashed"} and names_in(cache) == []


def test_the_trash_is_read_as_often_for_many_items_as_for_few(shop, monkeypatch):
    monkeypatch.setattr(proving, "_BATCH", 2)
    for number in range(10):
        trashed(shop, f"old{number}")
    stages = []
    assert len(shop.apply(shop.plan(), progress=lambda step: stages.append(step.stage)).outcomes) == 10
    assert stages.count("proving") == 1


def test_a_pick_in_which_the_full_comparison_finds_an_edit_stays_once(shop):
    model = shop.write("store/model/weights").parent

    def inspect(host):
        yield Claim(model, "a model", category=Category.CACHE, identity="model")
        if host.removing(model):
            yield Unproven(model, "weights was edited", content=Content.CHANGED)

    shop.adapters["models"] = adapter(inspect)
    [outcome] = shop.remove(model, permanent=True).outcomes
    assert outcome.status == "skipped" and "weights was edited" in outcome.reason and model.exists()
    assert shop.remove(model, permanent=True).ok and not model.exists()


def test_a_stored_plan_hands_its_age_filter_to_the_second_proof(shop):
    old, young = shop.write("store/cache/old"), shop.write("store/cache/young")
    age(old.parent, 90), os.utime(young)

    def inspect(host):
        leave = [file for file in (old, young) if host.cutoff and file.stat().st_mtime > host.cutoff]
        claim, proof = proven(old.parent)
        return claim, evolve(proof, leave=leave)

    shop.adapters["cache"] = adapter(inspect)
    cleaner = shop.cleaner()
    cleaner.plan(cleaner.scan(shop.path, older_than=timedelta(days=30))).save(shop / "plan.toml")
    assert shop.apply(Plan.load(shop / "plan.toml")).ok and names_in(old.parent) == ["young"]
