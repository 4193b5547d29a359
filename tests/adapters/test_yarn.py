"""The caches of the real Yarn 1 and Yarn 4, which is `yarn4` here."""

import shutil
import zipfile

import pytest

from support.edits import EDITS
from support.npm_registry import files_in, loads, project, serving, skipped, tarball

CACHE = ".cache/yarn/v6"
FOLDER = ".local/share/yarn/berry"


@pytest.fixture(autouse=True)
def _registry(home):
    with serving(home):
        yield


def cached(home):
    return sorted(path.name.split("-")[1] for path in (home / CACHE).glob("npm-*"))


def archives(home):
    return sorted(path.name.split("-")[0] for path in (home / FOLDER).glob("cache/*.zip"))


@pytest.mark.parametrize(("yarn", "left"), [("yarn", cached), ("yarn4", archives)])
def test_a_remaining_tree_keeps_only_its_own_packages(home, yarn, left):
    kept = project(home, "kept", yarn, "plain")
    project(home, "app", yarn, "@scope/tool", "bundler", "native")
    marker = home.write("kept/.cleanfw-keep")
    assert not skipped(home.clean())
    assert left(home) == ["plain"]
    marker.unlink()
    assert not skipped(home.clean())
    assert not kept.exists() and left(home) == [] and not files_in(home / FOLDER / "metadata")


def test_every_edit_keeps_its_entry_in_yarn_1s_cache(home):
    names = ["plain", "extra", "inner", "bundler", "native", "scripted"]
    home.write("mine.tgz", tarball("mine"))
    shutil.rmtree(project(home, "app", "yarn", *names, "plugin", "file:../mine.tgz"))
    for name, edit in zip(names, EDITS.values(), strict=True):
        edit(next((home / CACHE).glob(f"npm-{name}-*/*/{name}/index.js")))
    notes = home.write(f"{CACHE}/notes.txt")
    assert not skipped(home.clean())
    assert cached(home) == sorted([*names, "mine"]) and notes.exists()


def test_a_changed_or_local_archive_stays_in_yarn_4s_cache(home):
    home.write("mine.tgz", tarball("mine"))
    shutil.rmtree(
        project(home, "app", "yarn4", "plain", "extra", "inner", "scripted", "mine@file:../mine.tgz")
    )
    for name, edit in (("extra", "append"), ("inner", "cp -p")):
        EDITS[edit](next((home / FOLDER).glob(f"cache/{name}-*")))
    with zipfile.ZipFile(next((home / FOLDER).glob("cache/scripted-*")), "a") as archive:
        archive.writestr("node_modules/scripted/mine.js", "// mine\n")
    assert not skipped(home.clean())
    assert archives(home) == ["extra", "inner", "mine", "scripted"]


def test_a_plug_and_play_project_holds_yarn_1s_cache(home):
    project(home, "app", "yarn", "plain", installConfig={"pnp": True})
    home.assert_verdict(CACHE, "manual-only", because="loads its code straight from this cache")
    home.clean()
    home.clean(CACHE)
    home.run("node", "-r", "./.pnp.js", "-e", "require('plain')", cwd="app")


@pytest.mark.parametrize("settings", ["", "pnpEnableInlining: false\n"])
def test_a_plug_and_play_project_holds_yarn_4s_cache(home, settings):
    home.write("app/.yarnrc.yml", f"nodeLinker: pnp\n{settings}")
    project(home, "app", "yarn4", "plugin")
    home.assert_verdict(f"{FOLDER}/cache", "manual-only", because="loads its code straight from this cache")
    home.clean(FOLDER)
    home.run("yarn4", "node", "-e", "require('plugin')", cwd="app")
    shutil.rmtree(home / "app")
    home.assert_verdict(f"{FOLDER}/cache", "recommended")


def test_a_projects_own_cache_is_its_original_and_is_never_offered(home):
    home.write("app/.yarnrc.yml", "enableGlobalCache: false\nenableMirror: false\n")
    tree = project(home, "app", "yarn4", "plain")
    assert not skipped(home.clean())
    assert not tree.exists()
    home.run("yarn4", "install", cwd="app", env={"YARN_ENABLE_NETWORK": "false"})
    assert loads(home, "plain") == "plain@2.0.0"


def test_global_packages_are_blocked(home):
    home.write(".config/yarn/global/node_modules/plain/index.js")
    home.assert_verdict(".config/yarn/global", "blocked", because="Yarn's global packages")
