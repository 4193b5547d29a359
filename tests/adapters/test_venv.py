import fcntl
import io
import os
import shutil
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

from cleanfw_adapters.python.venv import scaffold
from support.edits import EDITS
from support.environments import assert_kept, pip_project
from support.projects import age, bytecode, trashed
from support.python_index import SITE, index, poetry, poetry_project, project, uv, uv_project, wheel

MODULE = f"{SITE}/alpha/__init__.py"


@pytest.fixture(autouse=True)
def address(home):
    with index(home) as address:
        yield address


def edit(path, *, hide=False):
    """Change one byte in place, and with `hide` put the mtime back."""
    before, content = path.stat(), path.read_bytes()
    with path.open("r+b") as stream:
        stream.write(b"N" + content[1:])
    if hide:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("mode", ["hardlink", "copy"])
def test_a_used_uv_environment_goes_with_the_cache_and_comes_back(home, mode):
    more = 'optional-dependencies.x = ["gamma"]\n[dependency-groups]\ndev = ["built"]\ndocs = ["delta"]'
    venv = uv_project(home, "p", ["alpha", 'beta; sys_platform == "win32"'], more, UV_LINK_MODE=mode)
    assert uv(home, "run", "alpha") == "1\n"
    assert list(venv.glob(f"{SITE}/alpha/__pycache__/*.pyc"))

    finding = home.assert_verdict(venv, "recommended", because="matches uv.lock")
    home.clean()

    assert finding.recovery == "download"
    assert not venv.exists()
    assert not list(home.path.glob(".cache/uv/archive-*/*"))
    assert home.run("git", "status", "--short", cwd="p") == ""
    assert uv(home, "run", "--locked", "alpha") == "1\n"


def test_a_seeded_workspace_goes_and_its_members_stay(home):
    more = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\nlib = { workspace = true }'
    project(home, "p/libs/lib", ["beta"])
    project(home, "p", ["lib"], more)
    uv(home, "venv", "--seed")
    uv(home, "sync", "--compile-bytecode")
    home.commit("p")
    draft = home.write("p/libs/lib/draft.py")
    assert (home / f"p/.venv/{SITE}/pip").is_dir()

    home.clean()

    assert not (home / "p/.venv").exists()
    assert draft.exists()
    assert uv(home, "run", "beta") == "1\n"


def test_sources_that_the_lockfile_names_count_while_they_exist(home, address):
    project(home, "lib", [])
    home.commit("lib")
    name, content = wheel("local")
    local = home.write(f"wheels/{name}", content)
    sources = [f"lib @ git+file://{home / 'lib'}", f"local @ file://{local}"]
    uv_project(home, "p", [*sources, f"beta @ {address}/{wheel('beta')[0]}"])
    home.assert_verdict("p/.venv", "recommended")

    local.unlink()
    assert_kept(home, "1 package came from a local source that is gone: local")


@pytest.mark.parametrize("file", ["bin/activate", "pyvenv.cfg"])
def test_a_later_install_hides_no_edit(home, file):
    venv = uv_project(home)
    with (venv / file).open("a") as stream:
        stream.write("# mine\n")
    uv(home, "add", "beta")
    home.commit("p")
    assert_kept(home, file)


@pytest.mark.parametrize("change", EDITS)
@pytest.mark.parametrize("mode", ["hardlink", "copy"])
def test_no_edit_is_lost(home, mode, change):
    venv = uv_project(home, UV_LINK_MODE=mode)
    home.assert_verdict(venv, "recommended")
    EDITS[change](venv / MODULE)
    name = "mine.txt" if change in ("added", "moved in") else "__init__.py"

    if (mode, change) == ("hardlink", "cp -p"):  # no time gives it away, so only removal finds it
        (outcome,) = home.clean(venv).outcomes
        assert (outcome.status, name in outcome.reason, venv.exists()) == ("skipped", True, True)
    else:
        assert assert_kept(home, f"{SITE}/alpha/{name}").content == "changed"


@pytest.mark.parametrize("hide", [False, True])
@pytest.mark.parametrize("file", ["bin/alpha", "bin/activate", ".gitignore"])
def test_an_edit_outside_the_packages_is_named(home, file, hide):
    home.write(".config/git/ignore", ".venv\n")
    edit(uv_project(home) / file, hide=hide)
    assert_kept(home, f"1 file was edited: {file}")


def test_making_the_environment_again_over_itself_is_no_edit(home):
    venv = pip_project(home, {"requirements.txt": "alpha"}, "alpha")
    home.run(sys.executable, "-m", "venv", "--without-pip", venv)
    home.assert_verdict(venv, "recommended")


@pytest.mark.parametrize("change", ["append", "added", "deleted"])
def test_neither_use_nor_a_later_install_loses_a_change(home, change):
    venv = uv_project(home, UV_LINK_MODE="copy")
    EDITS[change](venv / SITE / "alpha/a, b.txt")
    uv(home, "add", "beta")
    assert uv(home, "run", "alpha") == "1\n"

    reasons = [home.explain(venv).reason, *(outcome.reason for outcome in home.clean(venv).outcomes)]

    assert venv.exists()
    assert f"{SITE}/alpha/" in reasons[-1 if change == "deleted" else 0]


def test_a_rewritten_record_is_an_edit(home):
    record = uv_project(home) / SITE / "alpha-1.0.dist-info/RECORD"
    os.utime(record, (record.stat().st_mtime + 60,) * 2)
    assert_kept(home, "alpha-1.0.dist-info/RECORD")


@pytest.mark.parametrize(
    "file", ["notes.txt", "bin/postactivate", f"{SITE}/mine.pth", f"{SITE}/alpha/__pycache__/notes.txt"]
)
def test_an_added_file_is_named(home, file):
    home.write(uv_project(home) / file)
    assert_kept(home, f"1 file was added: {file}")


def test_added_links_and_deleted_files_are_named(home):
    venv = uv_project(home)
    (venv / SITE / "data").symlink_to(home.write("data/set.csv").parent)
    (venv / "share/alpha/manual.txt").unlink()
    assert_kept(home, f"added: {SITE}/data; 1 file was deleted: share/alpha/manual.txt")


def test_an_old_or_copied_environment_is_still_proven(home):
    age(uv_project(home, UV_LINK_MODE="copy"), days=400)
    home.assert_verdict("p/.venv", "recommended")
    home.run("cp", "-a", "p", "copy")
    shutil.rmtree(home / "p")
    (home / "copy").rename(home / "p")
    home.assert_verdict("p/.venv", "recommended")


def test_it_stays_while_uv_installs_or_the_project_runs(home):
    venv = uv_project(home)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=home / "p"):
        home.assert_verdict(venv, "manual-only", because="its project is in use")
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(venv))
    with (venv / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (outcome,) = cleaner.apply(plan).outcomes
    assert outcome.status == "skipped"
    assert (venv / MODULE).exists()


@pytest.mark.parametrize("own_file", ["pyproject.toml", "results.csv"])
def test_an_environment_made_in_a_project_never_takes_the_project(home, own_file):
    uv_project(home)
    home.write(f"p/tool/{own_file}")
    mine = home.write("p/tool/lib/mine.py")
    home.run(sys.executable, "-m", "venv", "--without-pip", ".", cwd="p/tool")
    home.write("p/.git/info/exclude", "tool\n")
    cache = bytecode(home, "p/tool/bin")

    (finding,) = (found for found in home.scan("p/tool").findings if found.adapter == "venv")
    home.clean()

    assert (finding.path, finding.verdict) == ((home / "p/tool" / SITE).parent, "manual-only")
    assert "shares a folder" in finding.reason
    assert {home / "p/tool/pyvenv.cfg", home / "p/tool/bin/activate"} <= set(finding.companions)
    assert mine.exists() and (home / "p/tool" / own_file).exists() and (home / "p/tool/pyvenv.cfg").exists()
    assert not cache.exists()


def test_an_environment_in_the_trash_is_only_trash(home):
    payload = trashed(home, ".venv", files=["pyvenv.cfg", f"{SITE}/alpha.txt"])
    assert home.assert_verdict(payload, "recommended").category == "trash"


def test_a_poetry_environment_goes_unless_it_was_changed(home, address):
    venv = poetry_project(home, address)
    assert home.run(venv / "bin/app") == "1\n"
    home.assert_verdict(venv, "recommended", because="matches poetry.lock")
    (image,) = home.path.glob(".cache/virtualenv/wheel/*/image/*/*/*/pip")
    stray = home.write(image / "notes.txt")
    home.assert_verdict(image, "manual-only", because="notes.txt")
    stray.unlink()

    home.clean()

    assert not venv.exists() and not image.exists()
    poetry(home, "install")
    assert home.run(venv / "bin/app") == "1\n"
    edit(venv / "bin/activate", hide=True)
    edit(venv / "bin/app")
    home.assert_verdict(venv, "manual-only", because="edited: bin/activate, bin/app")
    home.run(venv / "bin/pip", "install", "gamma")
    assert_kept(home, "1 package was added by hand: gamma")


def append(path, text):
    with path.open("a") as stream:
        stream.write(text)


@pytest.mark.parametrize(
    ("creator", "file", "line"),
    [
        ("uv", "pyvenv.cfg", "x = 1"),
        ("uv", "pyvenv.cfg", "home = /mine"),
        ("uv", f"{SITE}/_virtualenv.py", "x = 1"),
        ("uv", ".gitignore", "\n!mine"),
        ("venv", "bin/activate", "export K=1"),
        ("venv", "bin/activate", "if true; then\n  K=1\nfi"),
        ("venv", "bin/activate.fish", "set -x K 1"),
    ],
)
def test_a_line_appended_at_once_to_the_scaffold_shows(home, creator, file, line):
    project(home, "p")
    if creator == "uv":
        uv(home, "venv")
    else:
        home.run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd="p")
    append(home / "p/.venv" / file, f"{line}\n")
    uv(home, "sync")
    home.write(".config/git/ignore", ".venv\n")
    home.commit("p")
    age(home / "p/.venv", days=1)  # no time gives it away
    assert_kept(home, f"1 file was edited: {file}")


@pytest.mark.parametrize(
    ("creator", "file", "delay"),
    [
        ("uv", "pyvenv.cfg", 2100),
        ("uv", "bin/activate", 1),
        ("venv", "bin/activate", 2100),
        ("venv", "pyvenv.cfg", 1),
    ],
)
def test_a_scaffold_file_written_late_is_edited(creator, file, delay):
    names = ["pyvenv.cfg", "bin/activate", "bin/activate.csh", "bin/activate.fish"]
    files = dict.fromkeys(names, SimpleNamespace(st_mtime_ns=0, st_ctime_ns=0))
    files[file] = SimpleNamespace(st_mtime_ns=delay * 10**6, st_ctime_ns=delay * 10**6)
    assert scaffold.written_late(files, scaffold.Creation("", {creator: ""}, [], 0), []) == {file}


def test_a_script_that_keeps_its_templates_mtime_is_no_edit():
    """Since Python 3.13, venv copies the script that needs no change along with its times."""
    names = ["pyvenv.cfg", "bin/activate", "bin/activate.csh", "bin/activate.fish"]
    files = dict.fromkeys(names, SimpleNamespace(st_mtime_ns=10**18, st_ctime_ns=10**18))
    files["bin/Activate.ps1"] = SimpleNamespace(st_mtime_ns=0, st_ctime_ns=10**18)
    assert scaffold.written_late(files, scaffold.Creation("", {}, [], 0), []) == set()


def test_a_row_without_a_digest_accounts_for_nothing(home):
    venv = uv_project(home, UV_LINK_MODE="copy")
    home.write(venv / SITE / "alpha/mine.py")
    append(venv / SITE / "alpha-1.0.dist-info/RECORD", "alpha/mine.py,,\n")
    home.clean("p")  # the record is now the newer of the two, so only the full comparison tells
    assert_kept(home, f"1 file was added: {SITE}/alpha/mine.py")


@pytest.mark.parametrize("manager", ["uv", "uv-find-links", "poetry"])
def test_a_local_archive_must_still_be_the_locked_one(home, manager):
    name, content = wheel("local")
    local = home.write(f"wheels/{name}", content)
    if manager == "uv":
        uv_project(home, "p", [f"local @ file://{local}"])
    elif manager == "uv-find-links":
        uv_project(home, "p", ["local"], '[tool.uv]\nno-index = true\nfind-links = ["../wheels"]')
    else:
        project(home, "p", [f"local @ file://{local}"])
        home.write("p/poetry.toml", "[virtualenvs]\nin-project = true\n")
        poetry(home, "install", "--no-root")
        home.commit("p")
    home.assert_verdict("p/.venv", "recommended")

    if manager == "uv-find-links":  # which locks no hash
        local.write_text("other")
    else:
        edit(local, hide=True)
    assert_kept(home, "1 package came from a local archive that has changed: local")
    local.unlink()
    assert_kept(home, "1 package came from a local source that is gone: local")


@pytest.mark.parametrize("patched_before_the_install", [True, False])
def test_a_bundled_pip_may_differ_from_its_record(home, patched_before_the_install):
    project(home, "p")
    home.run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd="p")
    home.write(".config/git/ignore", ".venv\n")
    name, content = wheel("pip")
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(home / name, "w") as bundled:
        for member in source.namelist():
            bundled.writestr(member, source.read(member).replace(b"n = 1", b"n = 22"))
    home.run(sys.executable, "-m", "pip", "--python", "p/.venv", "install", "--no-index", "-f", ".", "pip")
    venv = uv_project(home)
    if not patched_before_the_install:
        edit(venv / SITE / "pip/__init__.py", hide=True)
    home.clean()
    assert venv.exists() != patched_before_the_install
