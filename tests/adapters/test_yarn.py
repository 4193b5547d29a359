"""The cache of the real Yarn 1, and the layout of later versions."""

import pytest

from support.npm_registry import project, serving, skipped, tarball

CACHE = ".cache/yarn/v6"


@pytest.fixture(autouse=True)
def _registry(home):
    with serving(home):
        yield


def cached(home):
    return sorted(path.name.split("-")[1] for path in (home / CACHE).glob("npm-*"))


def test_downloads_go_and_projects_keep_working(home):
    tree = project(home, "app", "yarn", "plain@1", "@scope/tool", "bundler", "native")
    home.assert_verdict(tree, "manual-only", because="installed by Yarn 1")
    assert len(cached(home)) == 7
    assert not skipped(home.clean())
    assert cached(home) == []
    assert home.run("node", tree / ".bin/tool") == "ran\n"
    home.run("yarn", "install", "--frozen-lockfile", "--force", cwd="app")
    assert len(cached(home)) == 7


def test_foreign_files_edits_and_only_copies_stay(home):
    home.write("mine.tgz", tarball("mine"))
    project(home, "app", "yarn", "plain", "extra", "bundler", "native", "file:../mine.tgz")
    home.write(f"{CACHE}/notes.txt")
    next((home / CACHE).glob("npm-extra-*/*/extra/index.js")).write_text("// mine\n")
    home.write(next((home / CACHE).glob("npm-bundler-*")) / "notes.txt")
    home.write(next((home / CACHE).glob("npm-native-*/*/native")) / "notes.txt")
    assert not skipped(home.clean())
    assert cached(home) == ["bundler", "extra", "mine", "native"]
    assert (home / CACHE / "notes.txt").exists()


def test_a_plug_and_play_project_holds_yarn_1s_cache(home):
    project(home, "app", "yarn", "plain", installConfig={"pnp": True})
    home.assert_verdict(CACHE, "manual-only", because="loads its code straight from this cache")
    home.clean()
    home.clean(CACHE)
    home.run("node", "-r", "./.pnp.js", "-e", "require('plain')", cwd="app")


@pytest.mark.parametrize(
    "folder", [".yarn/berry/cache", ".local/share/yarn/berry/cache", "app/.yarn/cache", "own"]
)
def test_the_archives_of_later_versions_are_blocked(home, folder):
    home.environ["YARN_CACHE_FOLDER"] = str(home / "own")
    home.write("app/.pnp.cjs")
    archive = home.write(f"{folder}/plain-npm-1.0.0-0123456789-10c0.zip")
    home.assert_verdict(archive, "blocked", because="load their code straight from Yarn's cache")
