import hashlib
import json
import os
import re
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.cli import cleanfw, without_capabilities
from support.edits import EDITS
from support.holding import lock_held
from support.projects import DAY
from support.tools import needs

MODULES = {"example.test/Big/lib": "example.test/!big/lib", "corp.test/other": "corp.test/other"}
UNPACKED = "go/pkg/mod/example.test/!big/lib@v1.0.0"
ARCHIVE = "go/pkg/mod/cache/download/example.test/!big/lib/@v/v1.0.0.zip"


@pytest.fixture
def project(home, tmp_path):
    needs("go")
    for module, escaped in MODULES.items():
        stem = tmp_path / "proxy" / escaped / "@v/v1.0.0"
        home.write(f"{stem}.mod", f"module {module}\n")
        home.write(f"{stem}.info", json.dumps({"Version": "v1.0.0"}))
        files = {
            "go.mod": f"module {module}\n",
            "lib.go": "package lib\nconst N = 1\n",
            "a/é b.txt": "",
            "a.b": "",
        }
        with zipfile.ZipFile(f"{stem}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(f"{module}@v1.0.0/{name}", text)
    home.environ |= {"GOPROXY": f"file://{tmp_path}/proxy", "GOSUMDB": "off", "GOTOOLCHAIN": "local"}
    home.write(".config/go/telemetry/mode", "off")
    home.write(
        "app/go.mod", "module app\ngo 1.20\n" + "".join(f"require {name} v1.0.0\n" for name in MODULES)
    )
    # A library that imports no standard package, since compiling the runtime takes many seconds.
    home.write("app/app.go", 'package app\nimport "example.test/Big/lib"\nconst N = lib.N\n')


def go(home, *arguments):
    return home.run("go", *arguments, cwd="app")


@pytest.fixture
def downloaded(home, project):
    go(home, "mod", "download", *MODULES)


def output_name(content):
    digest = hashlib.sha256(content).hexdigest()
    return f".cache/go-build/{digest[:2]}/{digest}-d"


def edit(home, name, text):
    (home / UNPACKED).chmod(0o755)
    (home / UNPACKED / name).unlink(missing_ok=True)
    return home.write(f"{UNPACKED}/{name}", text)


def test_both_caches_go_for_an_ordinary_user_and_the_project_builds_again(home, downloaded):
    go(home, "build")
    bucket = next(home.path.glob(".cache/go-build/*/*-a")).parent
    kept = [
        ".cache/go-build/fuzz/app/FuzzX/0a1b",
        ".cache/go-build/notes.txt",
        bucket / "mine",
        "go/pkg/mod/mine.txt",
    ]
    kept = [home.write(name) for name in kept]

    cleanfw(home, "clean", "--yes", home.path, prefix=without_capabilities())

    assert not [*home.path.glob(".cache/go-build/*/*-[ad]"), *home.path.glob("go/**/*.zip")]
    assert not list(home.path.glob("go/**/*@v1.0.0"))
    for path in kept:
        home.assert_verdict(path, "blocked")
    go(home, "build")
    assert "all modules verified" in go(home, "mod", "verify")


def test_a_program_that_go_run_cached_goes_unless_something_lies_beside_it(home, downloaded):
    go(home, "build")
    alone, joined = (output_name(content) for content in (b"one", b"two"))
    for name, content in {f"{alone}/app": "one", f"{joined}/app": "two", f"{joined}/results": ""}.items():
        home.write(name, content)
    home.clean(".cache")
    assert not (home / alone).exists() and (home / joined / "results").exists()


@pytest.mark.parametrize(("name", "reason"), [("lib.go", "edited: lib.go"), ("fix.go", "added: fix.go")])
def test_an_edited_module_stays_with_its_zip(home, downloaded, name, reason):
    edited = edit(home, name, "package lib\nconst N = 2\n")
    os.utime(edited, (home.clock.now() + 60,) * 2)
    home.assert_verdict(UNPACKED, "manual-only", because=reason)
    home.clean("go")
    assert edited.exists() and (home / ARCHIVE).exists()
    assert not (home / "go/pkg/mod/corp.test/other@v1.0.0").exists()


def test_an_edit_that_times_do_not_show_is_caught_before_removal(home, downloaded):
    edited = edit(home, "lib.go", "package lib\nconst N = 2\n")
    os.utime((home / ARCHIVE).parent)
    home.assert_verdict(UNPACKED, "recommended")
    assert any("edited: lib.go" in outcome.reason for outcome in home.clean("go").outcomes)
    assert edited.exists()


@pytest.mark.parametrize("cause", ["private", "off", "cloned", "withdrawn", "own cache"])
def test_a_zip_that_may_be_the_only_copy_stays_and_builds_offline(home, downloaded, tmp_path, cause):
    if cause == "private":
        go(home, "env", "-w", "GOPRIVATE=other.test,*.test/Big")
    elif cause == "off":
        home.environ["GOPROXY"] = "off"
    elif cause == "cloned":
        home.write("go/pkg/mod/cache/vcs/0a1b.info", "git3:https://example.test/Big")
    elif cause == "withdrawn":
        (tmp_path / "proxy/example.test/!big/lib/@v/v1.0.0.zip").unlink()
    else:
        home.environ["GOPROXY"] = f"file://{home.path}/go/pkg/mod/cache/download"
    home.assert_verdict(ARCHIVE, "manual-only", because="only copy")
    home.clean("go")
    assert not (home / UNPACKED).exists()
    home.run("go", "build", cwd="app", env={"GOPROXY": "off"})


def test_a_private_module_without_its_zip_stays(home, downloaded):
    home.environ["GOPRIVATE"] = "example.test"
    (home / ARCHIVE).unlink()
    home.assert_verdict(UNPACKED, "manual-only", because="only copy")


def test_a_module_stays_while_go_holds_its_lock(home, downloaded):
    with lock_held((home / ARCHIVE).with_suffix(".lock")):
        run = home.clean("go")
    assert sorted(outcome.status for outcome in run.outcomes) == ["deleted", "skipped"]
    assert (home / UNPACKED).exists()


def test_roots_follow_the_settings_and_a_scan_changes_nothing(home, project):
    go(home, "env", "-w", f"GOPATH={home / 'work'}:{home / 'second'}", f"GOCACHE={home / 'built'}")
    go(home, "mod", "download", *MODULES)
    go(home, "build")
    before = home.snapshot()
    assert home.cleaner().roots("go") == [home / "built", home / "work/pkg/mod"]
    home.assert_verdict("built", "recommended")
    assert home.snapshot() == before
    home.environ |= {"GOCACHE": str(home / "app"), "GOPATH": "relative"}
    assert home.cleaner().roots("go") == []


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(cut=st.integers(0, 300), junk=st.binary(max_size=40))
def test_a_damaged_zip_keeps_its_module(home, downloaded, tmp_path, cut, junk):
    intact = (tmp_path / "proxy/example.test/!big/lib/@v/v1.0.0.zip").read_bytes()
    (home / ARCHIVE).write_bytes(intact[:cut] + junk + intact[-100:])
    os.utime((home / ARCHIVE).with_suffix(".ziphash"), (1, 1))
    assert re.match("its (zip|archive)", home.assert_verdict(UNPACKED, "manual-only").reason)


@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit_keeps_its_module(home, downloaded, edit):
    EDITS[edit](home / UNPACKED / "lib.go")
    home.clean("go")
    assert (home / UNPACKED / "go.mod").exists() and (home / ARCHIVE).exists()
    assert not (home / "go/pkg/mod/corp.test/other@v1.0.0").exists()


@pytest.mark.parametrize("edit", ["append", "same size", "cp -p"])
def test_a_changed_output_stays_in_the_build_cache(home, downloaded, edit):
    go(home, "build")
    changed = home.write(output_name(b"compiled"), b"compiled")
    EDITS[edit](changed)
    home.clean(".cache")
    assert list(home.path.glob(".cache/go-build/*/*-[ad]")) == [changed]


def test_an_age_filter_takes_the_old_entries_of_the_build_cache(home, downloaded):
    go(home, "build")
    old = home.write(output_name(b"old"), b"old")
    os.utime(old, (home.clock.now() - 40 * DAY,) * 2)
    young = set(home.path.glob(".cache/go-build/*/*-[ad]")) - {old}
    cleanfw(home, "clean", "--yes", "--older-than", "30d", home / ".cache")
    assert set(home.path.glob(".cache/go-build/*/*-[ad]")) == young
