"""Receipts and `restore`, with an installer that is a shell script."""

import errno
import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest
from attrs import evolve

from cleanfw import Adapter, Category, Claim, Disposable, InputError, Proof, Receipt, Step
from support.cli import cleanfw, cleanfw_json
from support.faults import (
    USER,
    Workshop,
    give_away,
    in_child,
    once_before,
    statuses,
    tmpfs,
    with_private_mounts,
)
from support.projects import TRASH, bytecode
from support.tools import needs_root

HISTORY = ".local/state/cleanfw/history"
INSTALL = 'echo "installing $1"; mkdir -p "$1" && cp wanted "$1/installed"'


def sh(script, *arguments, **options):
    return Step(["/bin/sh", "-c", script, "sh", *arguments], **options)


class Installer:
    """A tree is a folder whose `installed` lists a package and a version on each line."""

    def __init__(self, shop):
        self.shop, self.trees = shop, {}
        shop.adapters["installer"] = self
        shop.environ["PATH"] += ":/usr/bin:/bin"

    def install(self, project, tree=None, *, script=INSTALL, essential=False, leave=(), **claim):
        folder = self.shop.write(f"apps/{project}/wanted", "alpha 1\nbeta 1\n").parent
        path = folder / (tree or "deps")
        self.shop.write(path / "installed", "alpha 1\nbeta 1\n")
        receipt = Receipt(folder, (sh(script, path),), essential=essential)
        self.trees[path] = (receipt, leave, {"category": Category.DEPENDENCIES, "project": folder} | claim)
        return path

    def cleanfw_adapter(self):
        return Adapter(api_version=1, summary="For tests", proofs=(Proof.PRODUCER_METADATA,))

    def cleanfw_roots(self, host):
        yield host.home / "apps"

    def cleanfw_inspect(self, root, host):
        for path, (receipt, leave, claim) in self.trees.items():
            if host.stat(path / "installed"):
                lines = (path / "installed").read_text().splitlines()
                receipt = evolve(receipt, packages=tuple(tuple(line.split()) for line in lines))
                yield Claim(path, "installed", identity="tree", receipt=receipt, **claim)
                yield Disposable(path, "as installed", proof=Proof.PRODUCER_METADATA, leave=leave)


@pytest.fixture
def installer(shop):
    return Installer(shop)


def restore(shop, *paths, run=None, **options):
    cleaner = shop.cleaner()
    return cleaner.restore(cleaner.plan_restore([shop / path for path in paths], run=run), **options)


def test_a_tree_comes_back_and_nothing_is_printed(shop, installer, capfd):
    tree, other = installer.install("p"), installer.install("q")
    assert shop.clean().ok and not tree.exists()
    lines = []
    [outcome] = restore(shop, "apps/p", output=lines.append).outcomes
    assert (outcome.path, outcome.status, outcome.reason, outcome.differences) == (tree, "restored", "", ())
    assert (tree / "installed").exists() and not other.exists()
    assert lines == [f"installing {tree}"] and capfd.readouterr() == ("", "")
    assert shop.cleaner().plan_restore(tree) == []
    shutil.rmtree(tree)
    assert statuses(restore(shop, tree / "installed")) == {"deps": "restored"}


def test_a_project_stands_for_its_environment_elsewhere(shop, installer):
    environment = installer.install("p", shop / "apps/environments/p-1234")
    shop.clean()
    assert restore(shop, "apps/p").ok and environment.exists()


def test_packages_that_came_back_different_are_named(shop, installer):
    installer.install("p")
    shop.clean()
    shop.write("apps/p/wanted", "alpha 2\ngamma 1\n")
    run = restore(shop, "apps")
    assert run.ok
    assert run.outcomes[0].differences == ("alpha was 1, is 2", "beta 1 is missing", "gamma 1 is new")
    assert shop.cleaner().history()[0].outcomes == run.outcomes
    assert "different: alpha was 1, is 2" in cleanfw(shop, "history").stdout


def test_an_item_that_no_adapter_knows_again_is_not_said_to_be_the_same(shop, installer):
    installer.install("p")
    shop.clean()
    installer.trees.clear()
    assert "could not be compared" in restore(shop, "apps").outcomes[0].reason


@pytest.mark.parametrize("taken", ["deps/mine", "deps", "member/deps/mine", "link"])
def test_nothing_is_overwritten(shop, installer, taken):
    tree = installer.install("p", companions=[shop.write("apps/p/member/deps/file").parent])
    assert shop.clean().ok
    if taken == "link":
        tree.symlink_to("nowhere")
    else:
        shop.write(f"apps/p/{taken}")
    [outcome] = restore(shop, "apps/p").outcomes
    assert outcome.status == "skipped" and "never overwrites" in outcome.reason
    assert not (tree / "installed").exists()


def test_what_appears_while_an_earlier_item_is_rebuilt_stays_too(shop, installer):
    installer.install("a"), installer.install("b", "late")
    shop.clean()
    run = restore(shop, "apps", output=lambda _: shop.write("apps/b/late/installed", "mine 1"))
    assert statuses(run) == {"deps": "restored", "late": "skipped"}
    assert (shop / "apps/b/late/installed").read_text() == "mine 1"


def test_empty_folders_and_what_the_producer_was_left_are_no_obstacle(shop, installer):
    tree = installer.install("p", leave=[shop.write("apps/p/deps/lock")])
    assert shop.clean().ok and os.listdir(tree) == ["lock"]
    (tree / "empty").mkdir()
    assert statuses(restore(shop, "apps")) == {"deps": "restored"}


def test_trees_come_before_builds_and_after_the_trees_that_they_need(shop, installer):
    installer.install("app", "build", script=f"test -d deps || exit 1; {INSTALL}", category=Category.BUILD)
    installer.install("app", script=f"{INSTALL}; test -d ../lib/tools")
    installer.install("lib", "tools")
    shop.clean()
    assert statuses(restore(shop, "apps")) == dict.fromkeys(["deps", "tools", "build"], "restored")


def test_items_with_the_same_steps_share_one_run(shop, installer):
    one, two = installer.install("p", "one"), installer.install("p", "two")
    steps = (sh(INSTALL, one), sh(INSTALL, two))
    for path, (receipt, *rest) in installer.trees.items():
        installer.trees[path] = (evolve(receipt, steps=steps), *rest)
    shop.clean()
    lines = []
    assert restore(shop, "apps", output=lines.append).ok and len(lines) == 2


def test_a_failure_names_its_cause_and_leaves_the_way_clear(shop, installer):
    script = f"{INSTALL}; test -e online || {{ echo 'error: no network'; echo 'see the log'; exit 1; }}"
    tree = installer.install("p", script=script)
    shop.clean()
    [outcome] = restore(shop, "apps").outcomes
    assert outcome.status == "failed" and "failed: error: no network" in outcome.reason
    assert not tree.exists() and (shop / TRASH / "files/deps/installed").exists()
    shop.write("apps/p/online")
    assert restore(shop, "apps").ok


@pytest.mark.parametrize(
    ("step", "reason"),
    [(Step(["no-such-installer"]), "cannot be started"), (Step(["true"]), "did not make it")],
)
def test_steps_that_make_nothing_fail(shop, installer, step, reason):
    installer.install("p")
    shop.clean()
    cleaner = shop.cleaner()
    [removed] = cleaner.plan_restore(shop.path)
    [outcome] = cleaner.restore([evolve(removed, receipt=evolve(removed.receipt, steps=(step,)))]).outcomes
    assert outcome.status == "failed" and reason in outcome.reason


def test_steps_get_the_users_environment_and_their_words_unchanged(shop, installer):
    odd = os.fsdecode(b"$(touch x) caf\xe9\n")
    tree = installer.install("p")
    step = sh('mkdir deps; printf %s "$MINE|$ADDED|$VIRTUAL_ENV|$1" >deps/seen', odd, env={"ADDED": odd})
    installer.trees[tree] = (Receipt(tree.parent, (step,)), *installer.trees[tree][1:])
    json.dumps(shop.clean().to_json(), ensure_ascii=False).encode()
    shop.environ |= {"MINE": "mine", "VIRTUAL_ENV": "/elsewhere"}
    assert restore(shop, "apps").ok
    assert os.fsdecode((tree / "seen").read_bytes()) == f"mine|{odd}||{odd}"


def test_cancelling_ends_the_command_and_starts_no_other(shop, installer):
    (
        installer.install("a", script=f"({INSTALL}) >log; echo begun; exec sleep 600"),
        installer.install("b", "later"),
    )
    shop.clean()
    lines = []
    run = restore(shop, "apps", output=lines.append, cancel=lambda: bool(lines))
    assert run.cancelled and statuses(run) == {"deps": "failed"} and not (shop / "apps/b/later").exists()


def test_a_daemon_that_a_command_starts_is_not_waited_for(shop, installer):
    os.mkfifo(release := shop / "release")
    installer.install("p", script=f"{INSTALL}; cat ~/release &")
    shop.clean()
    assert restore(shop, "apps").ok
    release.write_text("")


def test_the_latest_receipt_counts_unless_a_run_is_named(shop, installer):
    tree = installer.install("p")
    first = shop.clean()
    installer.install("p", script=f"{INSTALL} # newer")
    shop.clean()
    cleaner = shop.cleaner()
    for run, is_newer in ((None, True), (first.id, False)):
        [removed] = cleaner.plan_restore(tree, run=run)
        assert ("newer" in removed.receipt.shell) is is_newer


def test_a_trashed_tree_is_rebuilt_only_once_it_has_left_the_trash(shop, installer):
    shop.remove(installer.install("p"))
    assert "cleanfw undo" in restore(shop, "apps").outcomes[0].reason
    shutil.rmtree(shop / TRASH)
    assert restore(shop, "apps").ok


def test_a_project_that_is_gone_is_named(shop, installer):
    installer.install("p")
    shop.clean()
    shutil.rmtree(shop / "apps/p")
    assert "is gone" in restore(shop, "apps/p").outcomes[0].reason


@pytest.mark.parametrize("path", ["~/elsewhere", "", "a\0"])
def test_a_path_where_nothing_was_removed_is_an_error(shop, installer, path):
    installer.install("p")
    shop.clean()
    with pytest.raises(InputError, match=r"holds nothing|not a path"):
        shop.cleaner().plan_restore(["~/apps/p/", path])


def test_the_receipt_outlives_a_kill_as_the_tree_goes(shop, installer):
    tree = installer.install("p")
    plan = shop.plan()
    assert (
        in_child(partial(shop.apply, plan), once_before("os.remove", lambda: os.kill(os.getpid(), 9))) is None
    )
    assert not tree.exists() and restore(shop, "apps").ok and tree.exists()


def test_only_an_essential_receipt_holds_its_item_back(shop, installer):
    installer.install("p", "locked"), installer.install("q", "pinned", essential=True)
    shop.write(".local/state")
    run = shop.clean()
    assert statuses(run) == {"locked": "deleted", "pinned": "skipped"}
    assert "receipt" in run.outcomes[1].reason


def test_a_receipt_that_may_not_have_reached_the_disk_holds_it_back(shop, installer, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    tree = installer.install("p", essential=True)
    monkeypatch.setattr(os, "fsync", fail)
    assert "Input/output error" in shop.clean().outcomes[0].reason and tree.exists()
    assert shop.cleaner().history()[0].outcomes[0].status == "skipped"


def test_on_a_full_disk_the_others_make_room_for_the_receipt(tmp_path):
    def scenario():
        shop = Workshop(tmpfs(tmp_path / "disk") / "home")
        Installer(shop).install("p", essential=True)
        shop.built("out")
        plan = shop.plan()
        with pytest.raises(OSError, match="No space"):
            shop.write("filler", bytes(9 << 20))
        run = shop.apply(plan)
        return list(statuses(run).items()), run.warnings, restore(shop, "apps").ok

    assert with_private_mounts(scenario) == ([("out", "deleted"), ("deps", "deleted")], (), True)


def test_the_command_shows_and_asks(shop, installer):
    tree = installer.install("p", script=f"{INSTALL}; printf 'a\\033]0;b\\n'")
    bytecode(shop, "apps/p/pkg")
    run = shop.clean()
    assert f"cleanfw restore --run {run.id}" in cleanfw(shop, "history").stdout
    assert f"cleanfw restore --run {run.id}" in cleanfw(shop, "undo", status=2).stderr
    assert f"cleanfw restore --run {run.id}" in cleanfw(shop, "undo", run.id, status=2).stderr
    shown = cleanfw(shop, "restore", "--dry-run", "apps/p").stdout
    assert "cd ~/apps/p" in shown and "cp wanted" in shown and "__pycache__" not in shown
    assert cleanfw_json(shop, "restore", "-n", "--run", run.id)["items"][0]["receipt"]["steps"]
    assert "--yes" in cleanfw(shop, "restore", "apps/p", status=2).stderr and not tree.exists()
    shop.write(".config/cleanfw/config.toml", "not TOML")
    done = cleanfw(shop, "restore", "--yes", ".", cwd="apps/p")
    assert "Restored 1 item" in done.stdout and "a\\x1b]0;b" in done.stderr and tree.exists()
    assert "Nothing to rebuild" in cleanfw(shop, "restore", "apps").stdout


def test_the_commands_of_an_older_history_are_printed(shop):
    sample = next(Path(__file__).with_name("schema-1").glob("*.jsonl"))
    shop.write(f"{HISTORY}/{sample.name}", sample.read_text().replace("/home/dev", str(shop.path)))
    deleted = shop.cleaner().history()[0].outcomes[0]
    shown = cleanfw(shop, "restore", "--yes", shop.path, status=1).stdout
    assert deleted.restore and deleted.restore in shown and deleted.path.name in shown


def test_under_sudo_the_steps_run_as_the_user():
    needs_root()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        shop = Workshop(Path(folder, "home"))
        tree = Installer(shop).install("p")
        give_away(shop.path)
        assert shop.clean().ok and restore(shop, "apps").ok
        assert (tree.stat().st_uid, tree.stat().st_gid) == (USER, USER)


def test_someone_elses_receipts_are_not_run(shop, installer):
    needs_root()
    installer.install("p")
    shop.clean()
    give_away(shop / HISTORY)
    with pytest.raises(InputError, match="holds nothing"):
        restore(shop, "apps")
