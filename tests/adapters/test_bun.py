"""The cache of the real Bun."""

import shutil

import pytest

from support.edits import EDITS
from support.npm_registry import EVERYTHING, loads, project, serving, skipped, tarball

CACHE = ".cache/.bun/install/cache"


@pytest.fixture(autouse=True)
def _registry(home):
    with serving(home):
        yield


def left(home):
    return sorted(path.name.partition("@")[0] for path in (home / CACHE).glob("[a-z]*@@@*"))


def test_downloads_go_and_projects_keep_working(home):
    project(home, "app", "bun", *EVERYTHING)
    assert "plain" in left(home)
    assert not skipped(home.clean())
    assert [path for path in (home / CACHE).rglob("*") if not path.is_dir()] == []
    assert loads(home, "plain") == "plain@1.0.0"
    home.run("bun", "install", "--force", cwd="app")


def test_edits_foreign_files_and_only_copies_stay(home):
    names = ["plain", "extra", "inner", "native", "scripted"]
    home.write("mine.tgz", tarball("mine"))
    tree = project(home, "app", "bun", *names, "plugin", "../mine.tgz")
    # Bun's cache has no hashes, so an edit that keeps the file's time cannot be seen.
    for name, edit in zip(names, sorted(EDITS.keys() - {"cp -p"}), strict=True):
        EDITS[edit](next((home / CACHE).glob(f"{name}@*/index.js")))
    shutil.rmtree(tree)
    notes = home.write(f"{CACHE}/notes.txt")
    assert not skipped(home.clean())
    assert left(home) == sorted(names) and notes.exists() and list((home / CACHE).glob("@T@*/index.js"))


def test_a_tree_that_links_into_the_cache_keeps_it(home):
    project(home, "app", "bun", "plain", "--backend=symlink")
    home.assert_verdict(CACHE, "manual-only", because="points into it")


def test_global_packages_are_blocked(home):
    home.write(".bun/install/global/node_modules/plain/index.js")
    home.assert_verdict(".bun/install/global", "blocked", because="Bun's global packages")
