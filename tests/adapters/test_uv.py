import fcntl
import os
import shutil

import pytest

from support.python_index import index, project, uv, uv_project

CACHE = ".cache/uv"


@pytest.fixture(autouse=True)
def _index(home):
    with index(home):
        yield


def fill(home, *options, **env):
    uv(home, "venv", "env", cwd=".", **env)
    uv(home, "pip", "install", "--python", "env", *options, "alpha", cwd=".", **env)


def archives(root):
    return list(root.glob("archive-*/*"))


def assert_kept(home, because):
    home.assert_verdict(CACHE, "manual-only", because=because)
    before = {name: state for name, state in home.snapshot().items() if name.startswith(CACHE)}
    home.clean()
    assert before.items() <= home.snapshot().items()


def test_the_cache_goes_and_what_was_installed_from_it_still_works(home):
    project(home, "lib", [])
    home.commit("lib")
    fill(home, "built", f"git+file://{home / 'lib'}")
    uv(home, "tool", "install", "beta", cwd=".")
    assert uv(home, "tool", "run", "gamma", cwd=".") == "1\n"
    home.write("script.py", '# /// script\n# dependencies = ["delta"]\n# ///\nimport delta\n')
    uv(home, "run", "script.py", cwd=".")
    assert list(home.path.glob(f"{CACHE}/git-*/checkouts/*/*/.git"))
    before = home.snapshot()

    finding = home.assert_verdict(CACHE, "recommended")
    assert home.snapshot() == before
    home.clean()

    assert finding.hazards == {"destructive"}
    assert {path.name for path in home.path.glob(f"{CACHE}/*")} <= {".lock"}
    assert not home.scan(".cache").findings
    assert home.run(home / "env/bin/alpha") == home.run(home / ".local/bin/beta") == "1\n"
    assert uv(home, "tool", "run", "gamma", cwd=".") == "1\n"


@pytest.mark.parametrize(
    "place",
    ["", "archive-*", "archive-*/*", "archive-*/*/alpha", "wheels-*", "wheels-*/*/*", "sdists-*/*/*/built"],
)
def test_a_strangers_file_holds_it_back(home, place):
    fill(home, *["built"] * ("built" in place))
    folder = next(home.path.glob(f"{CACHE}/{place}"))
    home.write(folder / "notes.txt")
    assert_kept(home, "notes.txt, which uv did not put there")


def test_a_repository_of_the_users_among_uvs_checkouts_holds_it_back(home):
    fill(home)
    home.commit(f"{CACHE}/git-v2/checkouts/mine")
    assert_kept(home, "checkouts/mine")


def test_an_environment_that_links_into_it_holds_it_back(home):
    fill(home, "--link-mode", "symlink")
    assert_kept(home, "points into")
    home.clean(CACHE)
    assert home.run(home / "env/bin/alpha") == "1\n"


def test_a_projects_environment_that_lives_in_it_holds_it_back(home):
    link = uv_project(home, UV_PREVIEW_FEATURES="centralized-project-envs")
    link.unlink()
    assert_kept(home, "a project's environment lives in it")


def test_an_environment_made_by_hand_in_it_holds_it_back(home):
    fill(home)
    uv(home, "venv", f"{CACHE}/environments-v2/mine", cwd=".")
    assert_kept(home, "environments-v2/mine")


def test_the_users_setting_is_followed_and_a_projects_is_not(home):
    home.write(".config/uv/uv.toml", f'cache-dir = "{home / "elsewhere"}"\n')
    fill(home)
    home.write("pyproject.toml", '[tool.uv]\ncache-dir = "./src"\n')
    source = home.write("src/main.py")
    assert archives(home / "elsewhere")

    home.clean()

    assert not archives(home / "elsewhere")
    assert source.exists()


def test_a_cache_behind_a_link_is_usable_afterwards(home):
    (home / "disk/uv").mkdir(parents=True)
    (home / ".cache").mkdir()
    (home / CACHE).symlink_to(home / "disk/uv")
    fill(home)
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo uv 0.9.9 || exec {shutil.which("uv")} "$@"\n'
    old = home.write("bin/uv", script)
    old.chmod(0o755)
    home.environ["PATH"] = f"{old.parent}:{home.environ['PATH']}"
    home.assert_verdict("disk/uv", "manual-only", because="break the link")
    old.unlink()

    home.clean()

    assert not archives(home / "disk/uv")
    uv(home, "pip", "install", "--python", "env", "beta", cwd=".")


def test_it_stays_while_uv_holds_its_lock(home):
    fill(home)
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(home.path))
    with (home / CACHE / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        (outcome,) = cleaner.apply(plan).outcomes
    assert outcome.status in ("skipped", "failed")
    assert archives(home / CACHE)


@pytest.mark.parametrize(
    ("script", "because"),
    [(None, "uv is not on PATH"), ("exec {sleep} 100", "no answer"), ("exit 2", "does not accept it")],
)
def test_a_missing_or_broken_uv_costs_only_the_cache(home, monkeypatch, script, because):
    monkeypatch.setattr("cleanfw_adapters.uv.cache._QUERY_TIMEOUT", 0.5 if because == "no answer" else 30)
    venv = uv_project(home)
    (home / "bin").mkdir()
    (home / "bin/git").symlink_to(shutil.which("git"))
    if script:
        home.write("bin/uv", "#!/bin/sh\n" + script.format(sleep=shutil.which("sleep"))).chmod(0o755)
    home.environ["PATH"] = os.fspath(home / "bin")

    home.assert_verdict(CACHE, "manual-only", because=because)
    home.clean()

    assert archives(home / CACHE)
    assert not venv.exists()
