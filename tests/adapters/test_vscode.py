import json
import os
import zipfile

import pytest

from cleanfw_adapters.apps import vscode
from support.edits import EDITS
from support.settling import settle
from support.tools import wants

EXTENSIONS = ".vscode/extensions"
SERVERS = ".vscode-server/cli/servers"
EVICTED, RECENT = (f"{SERVERS}/Stable-{digit * 40}" for digit in "ab")


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["vscode", "chromium", "logs-locks"]


@pytest.fixture
def editor(home):
    home.write(f"{EXTENSIONS}/pub.ext-1.0.0/out/main.js")
    vscode.cleanfw_sample(home)
    settle(home)


def test_what_the_real_editor_marked_goes(home):
    wants("code-server")
    folder = home / "extensions"
    editor = ("code-server", "--extensions-dir", folder)
    for name, version in (("ext", "1.0.0"), ("ext", "2.0.0"), ("other", "1.0.0")):
        about = {"publisher": "pub", "name": name, "version": version, "engines": {"vscode": "*"}}
        with zipfile.ZipFile(home / "a.vsix", "w") as package:
            package.writestr("extension/package.json", json.dumps(about))
        home.run(*editor, "--install-extension", "a.vsix")
    home.run(*editor, "--uninstall-extension", "pub.ext")  # which marks the version that was superseded
    mine = home.write(folder / "mine/package.json")
    home.assert_verdict(folder / "pub.ext-1.0.0", "recommended")
    home.clean()
    assert not (folder / "pub.ext-1.0.0").exists()
    assert mine.exists()
    assert home.run(*editor, "--list-extensions").split() == ["pub.other"]


def test_only_what_the_editor_gave_up_goes(home, editor):
    home.write(f"{EXTENSIONS}/pub.other-profile-1.0.0/package.json")
    home.write(f"{EVICTED}/log.txt")
    before = home.snapshot()
    home.clean()
    gone = {name for name in before.keys() - home.snapshot().keys() if before[name] != "d"}
    assert gone == {
        f"{EXTENSIONS}/pub.ext-1.0.0/package.json",
        f"{EXTENSIONS}/pub.ext-1.0.0/out/main.js",
        f"{EVICTED}/server/node",
        f"{EVICTED}/log.txt",
        f".config/Code/CachedData/{'a' * 40}/chrome/js/index",
        ".config/Code/CachedExtensionVSIXs/pub.ext-2.0.0",
    }
    home.assert_verdict(RECENT, "manual-only", because="number 1 on the editor's list")
    home.assert_verdict(f"{EXTENSIONS}/pub.ext-2.0.0", "blocked", because="installed extension")


def test_old_code_caches_go_from_an_electron_profile_and_the_users_files_are_blocked(home, editor):
    home.write(".config/Code/Local State", "{}")
    home.assert_verdict(f".config/Code/CachedData/{'a' * 40}", "recommended")
    home.assert_verdict(home.write(".config/Code/User/History/a.log"), "blocked", because="history of files")
    home.assert_verdict(home.write(".config/Code/Backups/1/untitled"), "blocked", because="unsaved files")


def test_a_mark_names_only_a_folder_beside_it(home, editor):
    mine = home.write("work/package.json").parent
    (home / EXTENSIONS / "pub.linked-1.0.0").symlink_to(mine)
    marks = {"../../work": True, str(mine): True, "pub.linked-1.0.0": True, "pub.ext-2.0.0": True}
    home.write(f"{EXTENSIONS}/.obsolete", json.dumps(marks | {"pub.ext-1.0.0": False}))
    assert home.clean(".vscode").outcomes == ()
    assert (mine / "package.json").exists()


def test_an_extension_that_was_installed_again_after_the_plan_stays(home, editor):
    cleaner = home.cleaner()
    plan = cleaner.plan(home.scan(".vscode"))
    (home / EXTENSIONS / ".obsolete").unlink()
    assert [outcome.status for outcome in cleaner.apply(plan).outcomes] == ["skipped"]


@pytest.mark.parametrize("edit", EDITS)
def test_a_change_after_the_editors_record_keeps_a_folder(home, editor, edit):
    for file in (f"{EXTENSIONS}/pub.ext-1.0.0/out/main.js", f"{EVICTED}/server/node"):
        EDITS[edit](home / file)
        home.assert_verdict((home / file).parent, "manual-only", because="1 file was changed later")


@pytest.mark.parametrize("listing", ["", "[]", "{}", "[7]"])
def test_a_list_of_servers_that_says_nothing_proves_nothing(home, editor, listing):
    home.write(f"{SERVERS}/lru.json", listing)
    home.assert_verdict(EVICTED, "manual-only", because="cannot be read")


def test_an_unfinished_server_goes_after_a_day(home, editor):
    staging = (home / EVICTED).rename(home / f"{EVICTED}.staging")
    os.utime(home / SERVERS / "lru.json")
    home.assert_verdict(staging, "manual-only", because="still be downloading")
    home.clock.advance(90_000)
    home.assert_verdict(staging, "recommended")


def test_a_server_in_the_older_layout_is_for_review(home):
    server = home.write(f".cursor-server/bin/{'c' * 40}/node").parent
    home.write(server / "product.json", "{}")
    home.assert_verdict(server, "manual-only", because="nothing records")


def test_a_narrow_clean_keeps_an_obsolete_extension_that_something_links_to(home):
    file = home.write(".vscode/extensions/pub.ext-1.0.0/package.json", "{}")
    home.write(".vscode/extensions/.obsolete", '{"pub.ext-1.0.0": true}')
    (home / "mine").symlink_to(file)
    home.clean(".vscode")
    assert file.exists()
    (home / "mine").unlink()
    home.clean(".vscode")
    assert not file.exists()


@pytest.mark.parametrize("name", ["me.mine-1.0.0.vsix", "pub.ext-2.0.0.bak", "pub.ext-2.0.0-patched.zip"])
def test_a_package_that_was_put_among_the_downloaded_ones_stays(home, name):
    folder = ".config/Code/CachedExtensionVSIXs"
    names = (name, "pub.ext-2.0.0", "pub.ext-2.0.0-linux-x64", "pub.ext-2.0.0.sigzip")
    files = [home.write(f"{folder}/{one}", b"PK\3\4") for one in names]
    home.clean(folder)
    assert [file.name for file in files if file.exists()] == [name]
