"""The tutorial, typed as it stands into a fresh environment, and the package that `adapters new` writes."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.cli import cleanfw
from support.docs import REPOSITORY, code_blocks

TUTORIAL = "adapters/tutorial.md"


def offline_libraries(folder):
    """This environment's libraries without cleanfw, in place of a package index."""
    folder.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "cleanfw" not in entry.name and not entry.name.startswith("pip"):
            (folder / entry.name).symlink_to(entry)
    # pip reads this variable the wrong way round: 0 turns isolation off.
    return {"PYTHONPATH": str(folder), "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}


def test_following_the_tutorial_gives_a_trusted_adapter_whose_finding_is_cleaned(home, tmp_path):
    home.environ |= offline_libraries(tmp_path / "libraries")
    home.environ["PATH"] = f"{Path(sys.executable).parent}:{home.environ['PATH']}"
    home.environ["TMPDIR"] = str(home.write("tmp/.keep").parent)
    printed = home.run("bash", "-euc", "".join(code_blocks(TUTORIAL, "sh")), cwd=REPOSITORY)

    for expected in ("5 passed", "Success: no issues", "squash passes.", "squash is not trusted yet"):
        assert expected in printed
    assert [path.name for path in (home / ".cache/squash").iterdir()] == ["notes"]
    module = (home / "adapter-tutorial/cleanfw-squash/src/cleanfw_squash/__init__.py").read_text()
    assert all(line in module for block in code_blocks(TUTORIAL, "python") for line in block.splitlines())
    [installed] = home.path.glob("adapter-tutorial/env/lib/*/site-packages/cleanfw")
    for name in ("py.typed", "schemas/report.schema.json", "schemas/plan.schema.json"):
        assert (installed / name).is_file()


@pytest.mark.parametrize("typed", ["My_Tool", "cleanfw-my-tool", "./cleanfw-my-tool/"])
def test_new_takes_a_name_as_people_type_it(home, typed):
    cleanfw(home, "adapters", "new", typed)
    assert (home / "cleanfw-my-tool/src/cleanfw_my_tool/py.typed").exists()


def test_a_new_package_is_formatted_and_lints_clean(home):
    cleanfw(home, "adapters", "new", "7zip")
    for arguments in (("format", "--check"), ("check", "--select=E,F,I,B,UP")):
        done = subprocess.run(
            [sys.executable, "-m", "ruff", *arguments, "--no-cache"], cwd=home / "cleanfw-7zip"
        )
        assert done.returncode == 0


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("../up", "cannot name"),
        ("", "cannot name"),
        ('a"b', "cannot name"),
        ("x" * 300, "cannot name"),
        ("git", "installed already"),
        ("adapters", "reserved"),
        ("taken", "exists already"),
    ],
)
def test_new_refuses_a_bad_name_and_overwrites_nothing(home, typed, words):
    home.write("cleanfw-taken/README.md")
    before = home.snapshot()
    assert words in cleanfw(home, "adapters", "new", typed, status=2).stderr
    assert home.snapshot() == before
