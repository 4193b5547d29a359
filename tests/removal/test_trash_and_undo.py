"""`remove`, the trash as other programs see it, and `undo`."""

import os
import shutil
import subprocess

import pytest

from cleanfw import Config, InputError, RefusedError
from support.cli import cleanfw, cleanfw_json
from support.faults import (
    USER,
    drop_capabilities,
    in_child,
    mount,
    names_in,
    statuses,
    tmpfs,
    with_private_mounts,
    without_renameat2,
)
from support.projects import TRASH, python_repository, trashed
from support.tools import missing, needs


def trash_list(home):
    needs("trash-list")
    paths = (line.split(" ", 2)[2] for line in home.run("trash-list").splitlines())
    return sorted(path for path in paths if path.startswith(str(home.path)))


def gio_list(home):
    """What GNOME's file manager would show, asked through a session bus of our own."""
    needs("gio", "dbus-run-session")
    if not os.path.exists("/usr/share/gvfs/mounts/trash.mount"):
        missing("needs gvfs")
    runtime = home.path.parent / "runtime"
    runtime.mkdir(0o700, exist_ok=True)
    env = {"XDG_RUNTIME_DIR": str(runtime), "GVFS_DISABLE_FUSE": "1", "GIO_USE_VOLUME_MONITOR": "unix"}
    listed = home.run("dbus-run-session", "gio", "trash", "--list", env=env)
    paths = (line.split("\t")[1] for line in listed.splitlines())
    return sorted(path for path in paths if path.startswith(str(home.path)))


def disk(tmp_path, point, kind, size):
    """A real file system, since both listers pass over tmpfs."""
    image = tmp_path / "disk.img"
    image.touch()
    os.truncate(image, size)
    subprocess.run([f"mkfs.{kind}", "-q", image], check=True, capture_output=True)
    return mount("-o", "loop", image, point)


def needs_disks(kind):
    needs(f"mkfs.{kind}")
    with open("/proc/filesystems") as known:
        if not os.path.exists("/dev/loop-control") or kind not in known.read().split():
            pytest.skip(f"this kernel cannot mount a {kind} image")


def test_remove_says_why_and_that_nothing_is_freed_yet(home):
    log = home.write("state/app.log")
    assert "add --yes" in cleanfw(home, "remove", log, status=2).stderr and log.exists()
    shown = " ".join(cleanfw(home, "remove", "--yes", "state/app.log").stdout.split())
    assert "manual-only: is named like a log" in shown and "frees nothing" in shown
    assert not log.exists() and (home / TRASH / "files/app.log").read_text() == "only copy\n"
    assert (home / TRASH).stat().st_mode & 0o777 == 0o700
    assert cleanfw_json(home, "undo")["items"][0]["status"] == "restored"
    assert log.exists() and names_in(home / TRASH / "info") == []


def test_one_refusal_does_not_stop_the_other_paths(home):
    python_repository(home, "p")
    log = home.write("app.log")
    assert "blocked" in cleanfw(home, "remove", "--yes", "p/pkg/mod.py", "~", log, status=1).stderr
    assert not log.exists() and (home / "p/pkg/mod.py").exists()


@pytest.mark.parametrize("permanent", [False, True])
def test_what_remove_refuses(shop, permanent):
    python_repository(shop, "p")
    shop.built("out"), shop.write("Documents/letter.odt"), shop.write("kept/app.log"), trashed(shop, "old")
    os.mkfifo(shop / "pipe")
    shop.config = Config(keep=["~/kept/app.log"])
    reasons = {
        ".": "home folder",
        "..": "home folder",
        "Documents": "document folder",
        "p": "repository",
        "p/.git/config": "administration",
        "p/pkg/mod.py": "tracked",
        "kept": "is kept",
        "kept/app.log": "is kept",
        "work/out/sub": f"is part of {shop / 'work/out'}",
        TRASH: "root",
        "pipe": "FIFO",
    }
    if not permanent:
        reasons[f"{TRASH}/files/old"] = "already in the trash"
    for path, reason in reasons.items():
        with pytest.raises(RefusedError, match=reason):
            shop.cleaner().plan_removal(shop / path, permanent=permanent)


def test_permanent_deletes_and_cannot_be_undone(shop):
    log, young = shop.write("app.log"), trashed(shop, "young", days=1)
    run = shop.remove(log, young, permanent=True)
    assert run.ok and run.freed_bytes and not log.exists()
    assert names_in(shop / TRASH / "files") == names_in(shop / TRASH / "info") == []
    with pytest.raises(InputError, match="put nothing in the trash"):
        shop.cleaner().undo(run.id)


@pytest.mark.parametrize("permanent", [False, True])
def test_a_link_goes_and_its_target_stays_even_with_a_slash(shop, permanent):
    mine = shop.write("data/mine.txt")
    (shop / "link").symlink_to("data")
    cleaner = shop.cleaner()
    assert cleaner.apply(cleaner.plan_removal(f"{shop.path}/link/", permanent=permanent)).ok
    assert mine.exists() and not os.path.lexists(shop / "link")


@pytest.mark.parametrize("lister", [trash_list, gio_list])
def test_other_programs_see_the_home_trash(shop, lister):
    paths = [shop.write(name) for name in ("a/app.log", "b/app.log", "50% + more.log", "x" * 251 + ".log")]
    assert shop.remove(*paths).ok
    assert lister(shop) == sorted(map(str, paths))
    assert shop.cleaner().undo().ok and lister(shop) == []


def test_a_long_name_is_cut_between_characters(shop):
    assert shop.remove(shop.write("x" + "é" * 125)).ok
    assert names_in(shop / TRASH / "files") == ["x" + "é" * 99]


def test_our_own_scan_reads_what_we_trashed(shop):
    shop.remove(shop.write("app.log"))
    shop.assert_verdict(f"{TRASH}/files/app.log", "manual-only", because="0 of 30 days")
    shop.clock.advance(31 * 86400)
    assert statuses(shop.clean()) == {"app.log": "deleted"}
    with pytest.raises(InputError, match="is still there"):
        shop.cleaner().undo()


@pytest.mark.parametrize("lister", [trash_list, gio_list])
def test_other_programs_see_the_trash_of_another_volume(shop, tmp_path, lister):
    def scenario():
        disk(tmp_path, shop / "disk", "ext4", 4 << 20)
        log = shop.write("disk/logs/app.log")
        inode = log.stat().st_ino
        assert shop.remove(log).ok
        assert (shop / "disk/.Trash-0/files/app.log").stat().st_ino == inode and not (shop / TRASH).exists()
        assert "\nPath=logs/app.log\n" in (shop / "disk/.Trash-0/info/app.log.trashinfo").read_text()
        assert lister(shop) == [str(log)]
        assert shop.cleaner().undo().ok and log.exists()

    needs_disks("ext4")
    lister(shop)  # skips here, where pytest hears it
    with_private_mounts(scenario)


@pytest.mark.parametrize(
    ("shared", "used"), [(0o1777, ".Trash/0"), (0o777, ".Trash-0"), ("link", ".Trash-0")]
)
def test_a_shared_trash_must_be_sticky_and_no_link(shop, shared, used):
    def scenario():
        top = tmpfs(shop / "disk")
        real = top / ("other" if shared == "link" else ".Trash")
        real.mkdir()
        real.chmod(0o1777 if shared == "link" else shared)
        if shared == "link":
            (top / ".Trash").symlink_to(real)
        assert shop.remove(shop.write("disk/app.log")).ok
        assert names_in(top / used / "files") == ["app.log"]

    with_private_mounts(scenario)


SPOILED = {
    "a file": lambda trash: trash.touch(),
    "a link": lambda trash: trash.symlink_to(trash.parent / "logs"),
    "someone else's": lambda trash: (trash.mkdir(), os.chown(trash, USER, USER)),
    "files is a link": lambda trash: (trash.mkdir(), (trash / "files").symlink_to("../logs")),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_with_no_usable_trash_nothing_is_copied(shop, fault):
    def scenario():
        trash = tmpfs(shop / "disk") / ".Trash-0"
        log = shop.write("disk/logs/app.log")
        SPOILED[fault](trash)
        [outcome] = shop.remove(log).outcomes
        assert outcome.status == "skipped" and "no usable trash" in outcome.reason
        assert names_in(log.parent) == ["app.log"] and not (shop / TRASH).exists()

    with_private_mounts(scenario)


def test_a_bind_mount_of_the_homes_own_disk_has_its_own_trash(shop):
    def scenario():
        mount("--bind", shop / "data", shop / "bound")
        assert shop.remove("bound/app.log").ok
        assert names_in(shop / "bound/.Trash-0/files") == ["app.log"]

    shop.write("data/app.log")
    with_private_mounts(scenario)


def test_btrfs_subvolumes(shop, tmp_path):
    def scenario():
        top = disk(tmp_path, shop / "disk", "btrfs", 120 << 20)
        for name in ("user", "nested"):
            shop.run("btrfs", "subvolume", "create", top / name)
        shop.environ["XDG_DATA_HOME"] = str(top / "user")
        run = shop.remove(*(shop.write(f"disk/{name}.log") for name in ("top", "user/own", "nested/apart")))
        assert statuses(run) == {"top.log": "trashed", "own.log": "trashed", "apart.log": "skipped"}
        assert names_in(top / ".Trash-0/files") == ["top.log"]
        assert names_in(top / "user/Trash/files") == ["own.log"]
        assert names_in(top / "nested") == ["apart.log"]

        payload = trashed(shop, "old", files=["a"], trash="disk/user/Trash")
        shop.run("btrfs", "subvolume", "create", payload / "snapshot")
        shop.assert_verdict(payload, "blocked", because="subvolume")

    needs_disks("btrfs")
    with_private_mounts(scenario)


@pytest.mark.parametrize("preparations", [(), (without_renameat2,)])
def test_nothing_in_the_trash_is_overwritten(shop, preparations):
    (
        shop.write(f"{TRASH}/files/app.log", "no record"),
        shop.write(f"{TRASH}/info/app.log_1.trashinfo", "no item"),
    )
    log, before = shop.write("app.log", "new"), shop.snapshot()
    assert in_child(lambda: shop.remove(log), *preparations).ok
    assert (shop / TRASH / "files/app.log_2").read_text() == "new"
    assert in_child(shop.cleaner().undo, *preparations).ok and shop.snapshot() == before


@pytest.mark.parametrize("preparations", [(), (without_renameat2,)])
@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("nowhere", path)])
def test_undo_never_overwrites(shop, preparations, make):
    folder, other = shop.write("stuff/a.bin").parent, shop.write("app.log")
    shop.remove(folder, other)
    make(folder)
    newcomer = folder.lstat()
    run = in_child(shop.cleaner().undo, *preparations)
    assert statuses(run) == {"stuff": "skipped", "app.log": "restored"} and folder.lstat() == newcomer
    folder.rename(shop / "newcomer")
    assert statuses(shop.cleaner().undo())["stuff"] == "restored" and names_in(folder) == ["a.bin"]


def test_undo_makes_missing_folders_but_follows_no_link(shop):
    one, two = shop.write("a/b/one.log"), shop.write("c/d/two.log")
    shop.remove(one, two)
    shutil.rmtree(shop / "a"), shutil.rmtree(shop / "c")
    (shop / "elsewhere").mkdir()
    (shop / "c").symlink_to("elsewhere")
    assert statuses(shop.cleaner().undo()) == {"one.log": "restored", "two.log": "skipped"}
    assert one.exists() and names_in(shop / "elsewhere") == []


def test_a_read_only_folder_goes_and_comes_back_as_it_was(shop):
    folder = shop.write("stuff/a.bin").parent
    folder.chmod(0o555)
    assert in_child(lambda: shop.remove(folder).ok and shop.cleaner().undo().ok, drop_capabilities)
    assert folder.stat().st_mode & 0o777 == 0o555


def test_undo_goes_back_run_by_run_or_to_a_named_one(shop):
    runs = [shop.remove(shop.write(f"{name}.log")) for name in "abc"]
    shop.built("out"), shop.clean()
    assert statuses(shop.cleaner().undo(runs[0].id[9:].upper())) == {"a.log": "restored"}
    assert statuses(shop.cleaner().undo()) == {"c.log": "restored"}
    assert statuses(shop.cleaner().undo()) == {"b.log": "restored"}
    assert "already back" in shop.cleaner().undo(runs[0].id).outcomes[0].reason


def test_undo_leaves_a_namesake_that_another_program_trashed(shop):
    run = shop.remove(shop.write("a/app.log"))
    (shop / TRASH / "info/app.log.trashinfo").write_text("[Trash Info]\nPath=/b/other.log\n")
    assert "no longer in the trash" in shop.cleaner().undo(run.id).outcomes[0].reason
    assert names_in(shop / "a") == []


def test_undo_works_when_the_settings_are_broken(home):
    log = home.write("app.log")
    cleanfw(home, "remove", "--yes", log)
    home.write(".config/cleanfw/config.toml", "not [ toml")
    cleanfw(home, "undo")
    assert log.exists()


def test_the_history_itself_is_not_moved_to_the_trash(shop):
    shop.remove(shop.write("app.log"))
    assert "history" in shop.remove(".local/state/cleanfw").outcomes[0].reason
    assert shop.cleaner().undo().ok


def test_a_second_undo_tells_only_of_what_was_left_to_do(shop):
    shop.write("a.log"), shop.write("b.log")
    shop.remove("a.log", "b.log")
    newcomer = shop.write("a.log", "newer")
    assert not shop.cleaner().undo().ok
    newcomer.unlink()
    assert [(one.path, one.status) for one in shop.cleaner().undo().outcomes] == [(newcomer, "restored")]


def test_undo_is_not_offered_for_a_run_that_the_history_lacks(home):
    home.write("a.log"), home.write(".local/state/cleanfw")
    shown = " ".join(cleanfw(home, "remove", "--yes", "a.log").stdout.split())
    assert "use a file manager" in shown and "cleanfw undo" not in shown


@pytest.mark.parametrize("path", [".config", ".config/cleanfw/config.toml"])
def test_the_keep_list_itself_stays(home, path):
    settings = home.write(".config/cleanfw/config.toml", 'keep = ["~/thesis"]')
    assert "keep list" in " ".join(cleanfw(home, "remove", "--yes", path, status=1).stdout.split())
    assert settings.exists()


def test_remove_goes_on_when_its_output_cannot_be_written(home):
    log = home.write("a.log")
    to_a_full_disk = ("sh", "-c", '"$@" >/dev/full', "sh")
    cleanfw(home, "remove", "--yes", "--permanent", log, prefix=to_a_full_disk, status=1)
    assert not log.exists()


def test_a_read_only_folder_is_named_as_the_cause(shop):
    log = shop.write("state/a.log")
    log.parent.chmod(0o555)
    [outcome] = in_child(lambda: shop.remove(log), drop_capabilities).outcomes
    assert "read-only" in outcome.reason and "--permanent" not in outcome.reason and log.exists()
