import py_compile
import sys

import pytest

from support.projects import bytecode


def test_bytecode_goes_and_python_makes_it_again(home):
    cache = bytecode(home, "pkg")
    home.run(sys.executable, "-O", "-m", "compileall", "-q", "pkg")
    home.write("pkg/test_a.py", "def test_a(): pass\n")
    home.run(
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        cwd="pkg",
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    )
    assert len(list(cache.iterdir())) == 3
    assert [outcome.path for outcome in home.clean().outcomes] == [cache]
    assert not cache.exists()
    home.run(sys.executable, "-c", "import mod", cwd="pkg")
    assert cache.exists()


def test_only_what_is_redundant_goes(home):
    cache = bytecode(home, "pkg")
    [redundant] = cache.iterdir()
    bytecode(home, "pkg", "lost")
    py_compile.compile(str(home / "pkg/lost.py"), str(home / "pkg/program.pyc"))
    (home / "pkg/lost.py").unlink()
    home.write(cache / "notes.txt")
    home.write(cache / "mod.cpython-39.pyc", "this is not bytecode at all")
    (cache / "mod.cpython-38.pyc").symlink_to(home / "pkg/program.pyc")
    before = home.snapshot()
    assert home.clean().ok
    assert before.keys() - home.snapshot().keys() == {str(redundant.relative_to(home.path))}


def test_unchecked_bytecode_stays_once_it_differs_from_its_source(home):
    source = home.write("pkg/mod.py", "x = 1\n")
    compiled = py_compile.compile(
        str(source), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )
    home.assert_verdict(compiled, "recommended")
    source.write_text("x = 2\n")
    home.assert_verdict(compiled, "manual-only", because="edited source")


@pytest.mark.parametrize("package", [".vim/plugin", "app/lib/python3.11/site-packages/alpha"])
def test_bytecode_of_installed_software_stays(home, package):
    home.assert_verdict(bytecode(home, package), "manual-only", because="installed software")
