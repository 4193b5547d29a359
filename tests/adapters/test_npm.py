"""The cache folder of the real npm."""

import os
import shutil
from datetime import timedelta

import pytest

from support.npm_registry import clean, files_in, project, serving, skipped, tarball
from support.tools import needs


@pytest.fixture(autouse=True)
def _registry(home):
    with serving(home):
        yield


def tarballs(home):
    return [path for path in files_in(home / ".npm/_cacache") if path.read_bytes().startswith(b"\x1f\x8b")]


def test_a_remaining_tree_keeps_only_its_own_tarballs(home):
    kept = project(home, "kept", "npm", "plain")
    shutil.rmtree(project(home, "gone", "npm", "extra"))
    marker = home.write("kept/.cleanfw-keep")
    assert len(tarballs(home)) == 2
    assert not skipped(home.clean(".npm"))
    assert files_in(home / ".npm/_cacache") == tarballs(home) and len(tarballs(home)) == 1
    home.run("npm", "ci", "--offline", cwd="kept")
    marker.unlink()
    home.clean()
    assert not kept.exists() and not tarballs(home)


def test_foreign_files_and_only_copies_stay(home):
    mine = home.write("mine.tgz", tarball("mine"))
    home.write("source/package.json", '{"name": "cloned", "version": "1.0.0"}')
    home.commit("source")
    shutil.rmtree(project(home, "app", "npm", "plain", "../mine.tgz", f"git+file://{home / 'source'}"))
    names = ["notes.txt", "tmp/draft", "content-v2/notes.txt", "content-v2/sha512/00/00/notes.txt"]
    names += ["content-v2/sha512/00/00/" + "0" * 124, "index-v5/00/00/" + "0" * 60, "../notes.txt"]
    foreign = [home.write(f".npm/_cacache/{name}") for name in names]
    assert len(tarballs(home)) == 3

    before = home.snapshot()
    home.assert_verdict(".npm/_cacache", "recommended")
    assert home.snapshot() == before
    assert not skipped(home.clean())
    assert all(path.exists() for path in foreign)
    assert len(tarballs(home)) == 2 and mine.read_bytes() in [path.read_bytes() for path in tarballs(home)]
    assert "mine.tgz" in home.run("npm", "cache", "ls")


def test_an_age_filter_takes_the_old_entries(home):
    shutil.rmtree(project(home, "old", "npm", "plain"))
    old = files_in(home / ".npm/_cacache")
    for path in old:
        os.utime(path, (0, 0))
    shutil.rmtree(project(home, "new", "npm", "extra"))
    assert not skipped(clean(home, older_than=timedelta(days=30)))
    assert not any(path.exists() for path in old)
    home.run("npm", "ci", "--offline", cwd="new")


def test_what_npm_left_in_its_temporary_folder_is_for_review(home):
    left = home.write(".npm/_cacache/tmp/1a2b3c4d")
    assert home.assert_verdict(left, "manual-only", because="npm's temporary folder").category == "temporary"


@pytest.mark.parametrize("npmrc", [".npmrc", "no-global-npmrc", "npm/npmrc"])
def test_global_packages_are_blocked_whichever_npmrc_names_the_prefix(home, npmrc):
    del home.environ["npm_config_prefix"]
    home.write("npm/bin/npm", "#!/bin/sh\n").chmod(0o755)
    home.environ["PATH"] = f"{home / 'npm/bin'}:{home.environ['PATH']}"
    tree = home.write("tools/lib/node_modules/plain/index.js").parents[1]
    home.assert_verdict(tree, "manual-only", because="no installer's record")
    home.write(npmrc, "prefix=~/tools\n")
    home.assert_verdict(tree, "blocked", because="npm's global packages")


def test_global_packages_under_a_former_prefix_are_blocked(home):
    needs("npm")
    home.run("npm", "install", "--global", "--prefix", home / "tools", "@scope/tool")
    home.assert_verdict("tools/lib/node_modules", "blocked", because="npm's global packages")


def test_npx_installations_and_logs_are_only_for_review(home):
    needs("npx")
    assert home.run("npx", "--yes", "@scope/tool") == "ran\n"
    (installation,) = (home / ".npm/_npx").iterdir()
    log = files_in(home / ".npm/_logs")[0]
    home.assert_verdict(installation, "manual-only", because="installed by npx for @scope/tool")
    assert home.assert_verdict(log, "manual-only").category == "log"
    before = files_in(installation)
    home.clean()
    assert files_in(installation) == before and log.exists() and not tarballs(home)


@pytest.mark.parametrize(
    "npmrc",
    [
        "cache=~/disk/npm",
        "\ufeffcache = ${HOME}/disk/npm/ ; moved\r\nfund=false\r\n",
        '# cache=/elsewhere\n\tcache\t=\t"~/disk/npm"\n',
    ],
)
def test_the_users_npmrc_names_the_cache(home, npmrc):
    home.write(".npmrc", npmrc)
    home.write("disk/npm/_logs/a.log")
    assert home.cleaner().roots("npm") == [home / "disk/npm"]


def test_only_absolute_settings_of_the_user_count(home):
    home.write("app/src/_cacache/_lastverified", "1")
    home.write("app/.npmrc", f"cache={home / 'app/src'}\n")
    home.write(".npmrc", "cache=app/src\ncache=${UNSET}/\ncache-max=/\n")
    home.environ["npm_config_cache"] = ""
    assert home.cleaner().roots("npm") == []
    home.environ["NPM_CONFIG_CACHE"] = str(home / "app/src")
    assert home.cleaner().roots("npm") == [home / "app/src"]
