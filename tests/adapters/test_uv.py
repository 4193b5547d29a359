import fcntl
import os
import shutil
from datetime import timedelta

import pytest

from support.edits import EDITS
from support.python_index import SITE, index, project, uv, uv_project, wheel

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


def assert_kept(home, path, because):
    """`path` stays as it is, and the rest of the cache goes."""
    finding = home.explain(path)
    assert finding.verdict != "recommended"
    assert any(because in evidence.detail for evidence in finding.evidence), finding.evidence
    name = str(finding.path.relative_to(home.path))
    before = {path: state for path, state in home.snapshot().items() if path.startswith(name)}
    home.clean(CACHE)
    assert before.items() <= home.snapshot().items()
    assert not list(home.path.glob(f"{CACHE}/interpreter-*/*"))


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
    ("place", "file", "because"),
    [
        ("archive-*", "notes.txt", "does not belong"),
        ("archive-*/*/alpha", "notes.txt", "added: alpha/notes.txt"),
        ("wheels-*/*/*/alpha", "notes.txt", "does not belong"),
        ("wheels-*/index", "mine-1.0-py3-none-any.whl", "does not belong"),
        ("sdists-*/*/*/built/1.0/*/", "mine-1.0-py3-none-any.whl", "uv did not put there"),
        ("sdists-*/*/*/built/1.0/*/src", "backend.py", "edited: backend.py"),
        ("sdists-*", "pypi/src/notes.txt", "does not belong"),
        ("", "python-v0/notes.txt", "does not belong"),
        ("", "binaries-v0/notes.txt", "does not belong"),
    ],
)
def test_a_strangers_file_stays_and_the_rest_goes(home, place, file, because):
    fill(home, *["built"] * ("built" in place))
    assert_kept(home, home.write(next(home.path.glob(f"{CACHE}/{place}")) / file), because)
    uv(home, "pip", "install", "--python", "env", "--reinstall", "alpha", cwd=".")


def test_files_beside_uvs_folders_stay(home):
    fill(home)
    mine = [home.write(f"{CACHE}/{name}") for name in ("notes.txt", ".tmpbackup/notes.txt")]
    home.clean(CACHE)
    assert all(file.exists() for file in mine)
    assert not archives(home / CACHE)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("mode", ["copy", "hardlink"])
def test_a_changed_package_stays_with_what_leads_to_it(home, edit, mode):
    fill(home, "beta", "--link-mode", mode)
    (file,) = home.path.glob(f"{CACHE}/archive-*/*/alpha/__init__.py")
    EDITS[edit](file)
    home.clean(CACHE)
    assert archives(home / CACHE) == [file.parent.parent]
    assert [path.name for path in home.path.glob(f"{CACHE}/wheels-*/*/*/*")] == ["alpha"]


def test_a_launcher_holds_back_only_the_environments(home):
    fill(home)
    python = uv(
        home, "tool", "run", "--from", "beta", "python", "-c", "import sys; print(sys.executable)", cwd="."
    )
    home.write(".bashrc", f"{python.strip()} -m beta\n")
    home.clean()
    assert [(archive / "pyvenv.cfg").exists() for archive in archives(home / CACHE)] == [True]
    assert not list(home.path.glob(f"{CACHE}/wheels-*"))
    home.run(python.strip(), "-B", "-c", "import beta")

    (home / ".bashrc").unlink()
    home.clean()
    assert not archives(home / CACHE)


def test_an_age_filter_takes_the_old_packages(home):
    fill(home)
    for path in (home / CACHE).rglob("*"):
        os.utime(path, (1e9, 1e9), follow_symlinks=False)
    uv(home, "pip", "install", "--python", "env", "beta", cwd=".")
    cleaner, age = home.cleaner(), timedelta(days=30)
    report = cleaner.scan(home / CACHE, older_than=age)
    cleaner.apply(cleaner.plan(report, report.select(older_than=age)))
    assert [path.parent.name for path in home.path.glob(f"{CACHE}/archive-*/*/*/__init__.py")] == ["beta"]
    uv(home, "pip", "install", "--python", "env", "--reinstall", "alpha", "beta", cwd=".")


def test_a_wheel_that_was_compiled_here_stays(home):
    fill(home, "built")
    (wheel,) = home.path.glob(f"{CACHE}/sdists-*/**/built-*.whl")
    wheel = wheel.rename(wheel.with_name("built-1.0-cp311-cp311-linux_x86_64.whl"))
    assert_kept(home, wheel, "compiled here")
    assert [(archive / "built.py").exists() for archive in archives(home / CACHE)] == [True]


def checkout(home):
    project(home, "lib", [])
    home.commit("lib")
    fill(home, f"git+file://{home / 'lib'}")
    return next(home.path.glob(f"{CACHE}/git-*/checkouts/*/*/"))


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_checkout_stays(home, edit):
    folder = checkout(home)
    EDITS[edit](folder / "backend.py")
    assert_kept(home, folder, "file was")


def test_a_commit_in_a_checkout_stays(home):
    home.commit(folder := checkout(home))
    assert_kept(home, folder, "commits that were made here")


def test_a_repository_of_the_users_among_uvs_checkouts_stays(home):
    fill(home)
    home.commit(f"{CACHE}/git-v2/checkouts/mine")
    assert_kept(home, f"{CACHE}/git-v2", "checkouts/mine")


def test_a_link_holds_back_only_the_package_that_it_leads_to(home):
    fill(home, "--link-mode", "symlink")
    (linked,) = archives(home / CACHE)
    uv(home, "pip", "install", "--python", "env", "beta", cwd=".")
    assert_kept(home, linked, "points into")
    assert archives(home / CACHE) == [linked]
    assert home.run(home / "env/bin/alpha") == "1\n"


def test_a_projects_environment_that_lives_in_it_stays(home):
    link = uv_project(home, UV_PREVIEW_FEATURES="centralized-project-envs")
    environment = link.resolve()
    link.unlink()
    assert_kept(home, environment, "a project's environment lives in it")


def test_an_environment_made_by_hand_in_it_stays(home):
    fill(home)
    uv(home, "venv", f"{CACHE}/environments-v2/mine", cwd=".")
    assert_kept(home, f"{CACHE}/environments-v2/mine", "uv controls")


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
    assert not home.assert_verdict("disk/uv", "recommended").hazards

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
    monkeypatch.setattr("cleanfw_adapters.python.uv._QUERY_TIMEOUT", 0.5 if because == "no answer" else 30)
    venv = uv_project(home)
    (home / "bin").mkdir()
    (home / "bin/git").symlink_to(shutil.which("git"))
    if script:
        home.write("bin/uv", "#!/bin/sh\n" + script.format(sleep=shutil.which("sleep"))).chmod(0o755)
    home.environ["PATH"] = os.fspath(home / "bin")

    ownership = home.explain(CACHE).ownership
    home.assert_verdict(CACHE, "blocked", because=because)
    home.clean()

    assert ownership == ("incomplete" if script else "unavailable")
    assert archives(home / CACHE)
    assert not venv.exists()


def run_script(home, **env):
    home.write("s.py", '# /// script\n# dependencies = ["alpha"]\n# ///\nimport alpha\n')
    uv(home, "run", "s.py", cwd=".", **env)
    return next(home.path.glob(f"{CACHE}/environments-*/s-*/"))


def test_what_an_interrupted_or_older_uv_left_goes(home):
    fill(home)
    partial = home.write(f"{CACHE}/.tmpx7KqB2/alpha/__init__.py")
    home.write(run_script(home) / SITE / "_uv_ephemeral_overlay.pth")
    home.clean()
    assert not partial.exists()


@pytest.mark.parametrize("file", ["notes.txt", f"{SITE}/alpha/notes.txt", f"{SITE}/alpha/__init__.py"])
def test_a_file_written_in_a_scripts_environment_stays(home, file):
    assert_kept(home, home.write(run_script(home, UV_LINK_MODE="hardlink") / file, "mine"), file)


def test_the_last_copy_of_a_local_repository_stays(home):
    project(home, "my libs.git/lib", [])
    home.commit("my libs.git/lib")
    fill(home, f"git+{(home / 'my libs.git/lib').as_uri()}")
    home.assert_verdict(CACHE, "recommended")
    shutil.rmtree(home / "my libs.git")
    assert_kept(home, next(home.path.glob(f"{CACHE}/git-*")), "last copy of the repository")
    next(home.path.glob(f"{CACHE}/git-*/db/*/.git/FETCH_HEAD")).write_text("")  # as a failed fetch does
    assert_kept(home, next(home.path.glob(f"{CACHE}/git-*")), "last copy of the repository")


@pytest.mark.parametrize("source", ["local/mine-1.0-py3-none-any.whl", "--find-links=local mine", "./lib"])
def test_what_came_from_a_local_source_stays_and_downloads_go(home, source):
    name, content = wheel("mine")
    home.write(f"local/{name}", content)
    project(home, "lib", []), project(home, "edited", [])
    fill(home, *source.split(), "--editable", "./edited")
    shutil.rmtree(home / "local"), shutil.rmtree(home / "lib")
    (kept,) = (one for one in home.scan(CACHE).findings if "may be the last copy" in one.reason)
    assert kept.verdict == "manual-only"
    home.clean(CACHE)
    (archive,) = archives(home / CACHE)
    assert (archive / ("built.py" if source == "./lib" else "mine/__init__.py")).exists()
