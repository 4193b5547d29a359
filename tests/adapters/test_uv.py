import fcntl
import os
import shutil

import pytest

from support.python_index import SITE, index, project, uv, uv_project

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
    monkeypatch.setattr(
        "cleanfw_adapters.python.uv.cache._QUERY_TIMEOUT", 0.5 if because == "no answer" else 30
    )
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


def assert_skipped(home, file):
    (outcome,) = [one for one in home.clean().outcomes if one.path == home / CACHE]
    assert outcome.status == "skipped"
    assert file.name in outcome.reason
    assert file.exists()


def run_script(home, **env):
    home.write("s.py", '# /// script\n# dependencies = ["alpha"]\n# ///\nimport alpha\n')
    uv(home, "run", "s.py", cwd=".", **env)
    return next(home.path.glob(f"{CACHE}/environments-*/s-*/"))


@pytest.mark.parametrize(
    ("place", "file"),
    [
        ("", "python-v0/notes.txt"),
        ("", "binaries-v0/notes.txt"),
        ("", ".tmpbackup/notes.txt"),
        ("wheels-*/index", "mine-1.0-py3-none-any.whl"),
        ("sdists-*/*/*/built/1.0/*/", "mine-1.0-py3-none-any.whl"),
        ("sdists-*", "pypi/src/notes.txt"),
    ],
)
def test_a_file_under_a_name_like_uvs_holds_it_back(home, place, file):
    fill(home, *["built"] * ("built" in place))
    home.write(next(home.path.glob(f"{CACHE}/{place}")) / file)
    assert_kept(home, "which uv did not put there")


def test_what_an_interrupted_or_older_uv_left_goes(home):
    fill(home)
    partial = home.write(f"{CACHE}/.tmpx7KqB2/alpha/__init__.py")
    home.write(run_script(home) / SITE / "_uv_ephemeral_overlay.pth")
    home.clean()
    assert not partial.exists()


@pytest.mark.parametrize("file", ["notes.txt", f"{SITE}/alpha/notes.txt", f"{SITE}/alpha/__init__.py"])
def test_a_file_written_in_a_scripts_environment_holds_it_back(home, file):
    # An edit has two links here, and both are in the cache.
    assert_skipped(home, home.write(run_script(home, UV_LINK_MODE="hardlink") / file, "mine"))


def test_an_edited_package_holds_it_back_unless_the_edit_lives_on(home):
    fill(home, "--link-mode", "hardlink")
    (cached,) = home.path.glob(f"{CACHE}/archive-*/*/alpha/__init__.py")
    cached.write_text("n = 'mine'\n")
    shutil.rmtree(home / "env")
    assert_skipped(home, cached)

    fill(home, "--link-mode", "hardlink")
    home.clean()
    assert not cached.exists()
    assert (home / "env" / SITE / "alpha/__init__.py").read_text() == "n = 'mine'\n"


def test_the_last_copy_of_a_local_repository_holds_it_back(home):
    project(home, "my libs.git/lib", [])
    home.commit("my libs.git/lib")
    fill(home, f"git+{(home / 'my libs.git/lib').as_uri()}")
    home.assert_verdict(CACHE, "recommended")
    shutil.rmtree(home / "my libs.git")
    assert_kept(home, "last copy of the repository")
    next(home.path.glob(f"{CACHE}/git-*/db/*/.git/FETCH_HEAD")).write_text("")  # as a failed fetch does
    assert_kept(home, "last copy of the repository")
