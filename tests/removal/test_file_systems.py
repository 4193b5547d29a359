"""Full disks, mounts, permissions, depth, hard links and odd names."""

import errno
import os
import resource
import subprocess

import pytest

from cleanfw import Plan
from support.cli import cleanfw, without_capabilities
from support.faults import (
    USER,
    Workshop,
    drop_capabilities,
    in_child,
    mount,
    names_in,
    once_before,
    statuses,
    tmpfs,
    with_private_mounts,
)
from support.projects import TRASH, bytecode, trashed
from support.tools import needs, needs_root

ODD_NAMES = [
    "new\nline",
    "\x1b[31mred",
    os.fsdecode(b"caf\xe9"),
    "[bold]x",
    "-rf",
    " a ",
    "%41\\\"'",
    "é" * 120,
]


def fill(folder, what):
    with pytest.raises(OSError) as full:
        for number in range(10_000):
            (folder / f"filler{number}").write_bytes(bytes(4096 if what == "blocks" else 0))
    assert full.value.errno == errno.ENOSPC


@pytest.mark.parametrize("what", ["blocks", "inodes"])
def test_a_full_home_is_cleaned(tmp_path, what):
    def scenario():
        shop = Workshop(tmpfs(tmp_path / "disk", "size=256k,nr_inodes=200"))
        shop.built("out"), trashed(shop, "old", files=["a"])
        fill(shop.path, what)
        run = shop.clean()
        assert statuses(run) == {"old": "deleted", "out": "deleted"} and not run.warnings
        assert shop.cleaner().history()[0].outcomes == run.outcomes  # written once there was room

    with_private_mounts(scenario)


def test_a_history_that_cannot_be_written_is_a_warning(shop):
    def scenario():
        fill(tmpfs(shop / ".local/state", "size=8k"), "blocks")
        return shop.clean()

    shop.built("out")
    run = with_private_mounts(scenario)
    assert run.ok and "history could not be written (No space left" in run.warnings[0]


def test_output_to_a_full_disk_does_not_stop_a_clean(home):
    cache = bytecode(home, "p")
    cleanfw(home, "clean", "--yes", home / "p", prefix=("sh", "-c", '"$@" >/dev/full', "-"), status=1)
    assert not cache.exists()


def test_a_full_disk_keeps_a_file_out_of_the_trash(tmp_path):
    def scenario():
        shop = Workshop(tmpfs(tmp_path / "disk", "size=64k"))
        log = shop.write("app.log")
        fill(shop.path, "blocks")
        [outcome] = shop.remove(log).outcomes
        assert "No space left" in outcome.reason and "--permanent" in outcome.reason
        assert log.exists() and names_in(shop / TRASH / "info") == []
        assert shop.remove(log, permanent=True).ok

    with_private_mounts(scenario)


MOUNTS = {
    "bind": lambda shop, top: mount("--bind", shop / "data", top / "sub/deep"),
    "bound file": lambda shop, top: mount("--bind", shop / "data/c.o", top / "sub/deep/c.o"),
    "tmpfs": lambda shop, top: (tmpfs(top / "sub/deep") / "c.o").touch(),
    "bound to itself": lambda shop, top: mount("--bind", top / "sub/deep", top / "sub/deep"),
}


@pytest.mark.parametrize("kind", MOUNTS)
@pytest.mark.parametrize("when", ["after the plan", "mid-removal"])
def test_a_mount_in_an_item_is_never_entered(shop, kind, when):
    def scenario():
        plan = shop.plan()
        if when == "after the plan":
            MOUNTS[kind](shop, out)
            shop.assert_verdict(out, "blocked", because="mount point")
        else:
            once_before("os.remove", lambda: MOUNTS[kind](shop, next(out.parent.iterdir())))()
        run = shop.apply(plan)
        assert statuses(run) == {"out": "skipped" if when == "after the plan" else "partial"}
        assert (out / "sub/deep/c.o").exists()

    out, precious = shop.built("out"), shop.write("data/c.o")
    with_private_mounts(scenario)
    assert precious.read_text() == "only copy\n"


def test_a_read_only_file_system_fails_cleanly(shop):
    def scenario():
        mount("-o", "bind,ro", out.parent, out.parent)
        return shop.remove(out, permanent=True)

    out = shop.built("p/out")
    before = shop.snapshot()
    [outcome] = with_private_mounts(scenario).outcomes
    assert (outcome.status, outcome.reason) == ("failed", "Read-only file system")
    assert shop.snapshot() == before


def test_a_lower_layer_of_an_overlay_is_removed_in_place(tmp_path):
    def scenario():
        layers = tmpfs(tmp_path / "layers")
        for name in ("lower/out/sub", "upper", "scratch"):
            (layers / name).mkdir(parents=True)
        (layers / "lower/out/sub/a.o").write_text("built")
        shop = Workshop(tmp_path / "home")
        options = f"lowerdir={layers}/lower,upperdir={layers}/upper,workdir={layers}/scratch"
        shop.producer.proves(mount("-t", "overlay", "-o", options, "overlay", shop / "work") / "out")
        assert statuses(shop.clean()) == {"out": "deleted"} and names_in(shop / "work") == []

    with_private_mounts(scenario)


def test_an_immutable_file_gives_a_partial_removal(tmp_path):
    def scenario():
        shop = Workshop(tmpfs(tmp_path / "disk"))
        out, _, whole = shop.built("a"), shop.built("b"), shop.built("c")
        if subprocess.run(["chattr", "+i", out / "sub/b.o", whole], capture_output=True).returncode:
            return "unsupported"
        run = shop.clean()
        assert statuses(run) == {"a": "partial", "b": "deleted", "c": "failed"}
        assert 0 < run.outcomes[0].freed_bytes < run.outcomes[0].bytes
        assert "b.o: Operation not permitted; the rest is at" in run.outcomes[0].reason
        assert not out.exists() and names_in(whole) == ["a.o", "sub"]
        [stuck] = (shop / "work").glob(".cleanfw-*/sub/*")
        shop.run("chattr", "-i", stuck, whole)
        # Clearing the flag counts as touching the file, so what is left must now be named.
        assert shop.remove(stuck.parents[1], whole, permanent=True).ok and names_in(shop / "work") == []
        return "done"

    needs("chattr")
    if with_private_mounts(scenario) == "unsupported":
        pytest.skip("tmpfs has no immutable flag before Linux 6.0")


def test_read_only_files_and_folders_of_ours_go(shop):
    out = shop.built("out")
    for path in (out / "sub/b.o", out / "sub/deep", out / "sub", out):
        path.chmod(0o555)
    assert in_child(shop.clean, drop_capabilities).ok and names_in(shop / "work") == []


def test_a_read_only_folder_that_stays_keeps_its_mode(shop):
    out = shop.built("out", spare=[shop / "work/out/sub/b.o"])
    (out / "sub").chmod(0o555)
    assert in_child(shop.clean, drop_capabilities).ok
    assert names_in(out) == ["sub"] and names_in(out / "sub") == ["b.o"]
    assert (out / "sub").stat().st_mode & 0o777 == 0o555


def test_a_root_loses_its_content_and_stays(shop):
    shop.write("work/a/b"), shop.write("work/c"), shop.producer.proves(shop / "work")
    assert shop.clean().ok and names_in(shop / "work") == []


def test_someone_elses_folder_stops_the_removal_before_it_begins(shop):
    needs_root()
    out = shop.built("out")
    os.chown(out / "sub/deep", USER, USER)
    before = shop.snapshot()
    assert in_child(shop.clean, drop_capabilities).outcomes == ()
    [outcome] = in_child(lambda: shop.remove(out, permanent=True), drop_capabilities).outcomes
    assert outcome.status == "skipped" and "needs privileges" in outcome.reason
    assert shop.snapshot() == before


def test_a_part_that_cannot_be_renamed_keeps_the_others_in_place(shop):
    other = shop.write("work/closed/deps/index.js").parent
    out = shop.built("deps", companions=[other])
    other.parent.chmod(0o555)
    before = shop.snapshot()
    [outcome] = in_child(lambda: shop.remove(out, permanent=True), drop_capabilities).outcomes
    assert outcome.status == "failed" and shop.snapshot() == before


def test_an_unreadable_folder_keeps_its_item(home):
    payload = trashed(home, "old", files=["a", "closed/b"])
    (payload / "closed").chmod(0)
    cleanfw(home, "clean", "--yes", home / TRASH, prefix=without_capabilities())
    (payload / "closed").chmod(0o700)
    assert names_in(payload) == ["a", "closed"]


@pytest.mark.parametrize(
    ("name", "depth", "goes"), [("d", 3000, True), ("d" * 250, 300, False)], ids=["deep", "long"]
)
def test_a_tree_thousands_deep_goes_with_few_descriptors(shop, name, depth, goes):
    def scenario():
        os.chdir(shop.built("out"))
        for _ in range(depth):
            os.mkdir(name)
            os.chdir(name)
        os.chdir("/")
        limit = len(os.listdir("/proc/self/fd")) + 64
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        return shop.clean()

    try:
        assert statuses(in_child(scenario)) == ({"out": "deleted"} if goes else {})
        assert (shop / "work/out").exists() != goes  # a path past the bound is refused whole
    finally:
        shop.run("rm", "-rf", shop / "work")  # pytest's own cleanup recurses


def test_trees_that_share_hard_links_all_go_and_are_counted_once(shop):
    one, two = shop.built("one"), shop.built("two")
    shared = shop.write(one / "shared", os.urandom(1 << 20))
    os.link(shared, two / "shared")
    os.link(shared, two / "sub/again")
    os.link(shop.write("mine.bin", os.urandom(1 << 20)), one / "mine")
    plan = shop.plan()
    run = shop.apply(plan)
    assert statuses(run) == {"one": "deleted", "two": "deleted"}
    assert 1 << 20 < run.freed_bytes == plan.reclaimable_bytes < 2 << 20
    assert (shop / "mine.bin").stat().st_size == 1 << 20


def test_links_in_an_item_are_removed_and_not_followed(shop):
    out, mine = shop.built("out"), shop.write("data/mine.txt")
    (out / "folder").symlink_to(mine.parent)
    (out / "file").symlink_to(mine)
    (out / "loop").symlink_to("loop")
    assert shop.clean().ok and not out.exists() and mine.exists()


def test_odd_names_pass_through_a_plan_and_the_history(shop, tmp_path):
    items = {shop.built(name, [f"{name}/{name}"]) for name in ODD_NAMES}
    shop.plan().save(tmp_path / "plan.toml")
    run = shop.apply(Plan.load(tmp_path / "plan.toml"))
    assert run.ok and names_in(shop / "work") == []
    assert {outcome.path for outcome in shop.cleaner().history()[0].outcomes} == items


def test_odd_names_go_to_the_trash_and_back_and_are_shown_as_text(home):
    files = [home.write(f"logs/{name}.log") for name in ODD_NAMES]
    shown = cleanfw(home, "remove", "--yes", *files).stdout
    assert names_in(home / "logs") == []
    shown += cleanfw(home, "history", home.cleaner().history()[0].id).stdout + cleanfw(home, "undo").stdout
    assert "\x1b" not in shown and shown.count("new\\nline") == shown.count("caf\\xe9") == 3
    assert all(file.exists() for file in files)
