import sys

import pytest

from support.projects import TAG

PYTEST = (sys.executable, "-B", "-m", "pytest", "-q")


@pytest.fixture
def project(home):
    home.write("p/test_a.py", "def test_a() -> None:\n    assert 1 + 1 == 2\n")
    home.commit("p")


@pytest.mark.parametrize(
    ("cache", "command"),
    [
        (".pytest_cache", "pytest -q --stepwise"),
        (".ruff_cache", "ruff check"),
        (".ruff_cache", "ruff format"),
    ],
)
def test_a_cache_goes_and_its_tool_makes_it_again(home, project, cache, command):
    run = (sys.executable, "-B", "-m", *command.split())
    home.run(*run, cwd="p")
    home.clean()
    assert not (home / "p" / cache).exists()
    home.run(*run, cwd="p")
    home.assert_verdict(f"p/{cache}", "recommended")


def test_mypys_cache_goes_in_each_of_its_formats(home, project):
    # Stubs of our own, since checking the real standard library takes seconds.
    classes = ("object", "int", "str", "bool", "list", "dict", "tuple", "type", "function", "ellipsis")
    home.write("stubs/stdlib/builtins.pyi", "".join(f"class {name}: ...\n" for name in classes))
    modules = (
        "typing",
        "types",
        "typing_extensions",
        "_typeshed",
        "collections",
        "abc",
        "sys",
        "_collections_abc",
    )
    for module in modules:
        home.write(f"stubs/stdlib/{module}.pyi", "")
    home.write("stubs/stdlib/collections/abc.pyi", "")
    (home / "stubs/stdlib/collections.pyi").rename(home / "stubs/stdlib/collections/__init__.pyi")
    home.write("stubs/stdlib/VERSIONS", "".join(f"{module}: 3.0-\n" for module in ("builtins", *modules)))
    home.write("stubs/stubs/mypy-extensions/mypy_extensions.pyi", "")
    home.write("p/empty.py", "")
    for options in (
        "",
        "--no-sqlite-cache --cache-fine-grained",
        "--no-sqlite-cache --no-fixed-format-cache",
    ):
        mypy = (sys.executable, "-m", "mypy", "--custom-typeshed-dir", home / "stubs", *options.split())
        home.run(*mypy, "empty.py", cwd="p")
        (version,) = home.path.glob("p/.mypy_cache/3.*")
        assert list(version.iterdir())
        for name in ("survey.data.json", "survey.meta.json"):
            mine = home.write(version / name, "{}")
            home.assert_verdict(version, "manual-only", because=name)
            mine.unlink()
        home.clean()
        assert not (home / "p/.mypy_cache").exists()


def store(home, statement):
    home.write("p/conftest.py", f"def pytest_sessionfinish(session):\n    session.config.cache.{statement}\n")
    home.run(*PYTEST, cwd="p")


@pytest.mark.parametrize("key", ["randomly_seed", "isort/mtimes", "ruff/mtimes", "pycodestyle/mtimes"])
def test_what_common_plugins_store_is_part_of_the_cache(home, project, key):
    store(home, f"set({key!r}, 1)")
    home.assert_verdict("p/.pytest_cache", "recommended")


@pytest.mark.parametrize("statement", ["set('lab/results', 1)", "mkdir('data').joinpath('results').touch()"])
def test_what_a_project_stores_in_pytests_cache_stays(home, project, statement):
    store(home, statement)
    home.clean()
    assert list(home.path.glob("p/.pytest_cache/*/*/results"))
    assert (home / "p/.pytest_cache/CACHEDIR.TAG").exists()


@pytest.mark.parametrize("name", ["1.2.3/notes.txt", "1.2.3/1", "content/2024", "content/20240102030405"])
def test_a_users_files_in_and_beside_a_cache_stay(home, project, name):
    beside = home.write("work/thesis.odt")
    home.run(sys.executable, "-m", "ruff", "check", "--cache-dir", home / "work", cwd="p")
    inside = home.write(f"work/{name}")
    home.clean()
    left = {path.name for path in (home / "work").iterdir()}
    assert left == {".gitignore", "CACHEDIR.TAG", beside.name, inside.parent.name}


def test_a_users_file_that_is_named_like_ruffs_stays(home, project):
    home.run(sys.executable, "-m", "ruff", "check", cwd="p")
    (version,) = home.path.glob("p/.ruff_cache/*.*.*")
    mine = home.write(version / "1234567890123456789")
    assert any(mine.name in outcome.reason for outcome in home.clean().outcomes)
    assert mine.exists()


def test_a_tag_of_an_unknown_producer_proves_nothing(home):
    home.write("photos/CACHEDIR.TAG", TAG)
    home.assert_verdict("photos", "manual-only", because="unknown producer")
