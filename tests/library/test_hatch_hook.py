"""The example build hook, in real builds."""

import shutil
import sys
import zipfile

import pytest

from support.docs import REPOSITORY


@pytest.fixture
def project(home):
    shutil.copytree(
        REPOSITORY / "examples/hatch-hook", home / "demo", ignore=shutil.ignore_patterns("__pycache__")
    )
    return home / "demo"


def lint(home, cache):
    home.run(sys.executable, "-m", "ruff", "check", "--cache-dir", cache, "src", cwd="demo")


def build(home):
    home.run(sys.executable, "-B", "-m", "build", "--wheel", "--no-isolation", cwd="demo")
    with zipfile.ZipFile(next((home / "demo/dist").glob("*.whl"))) as wheel:
        return wheel.namelist()


@pytest.mark.parametrize("in_git", [False, True])
def test_a_cache_inside_the_package_stops_the_build_and_stays(home, project, in_git):
    if in_git:
        home.commit("demo")
    lint(home, "src/demo/lint")
    with pytest.raises(AssertionError, match=r"disposable files:\n.*src/demo/lint \(tagged: cache\)"):
        build(home)
    assert not list(project.glob("dist/*"))
    assert (project / "src/demo/lint/CACHEDIR.TAG").exists()


def test_caches_outside_the_wheel_and_files_that_only_look_disposable_pass(home, project):
    lint(home, "lint")
    home.write("demo/src/demo/cache/sample.log")
    assert {"demo/__init__.py", "demo/cache/sample.log"} <= set(build(home))
