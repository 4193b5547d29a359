import random

import pytest

import cleanfw_ccache
from cleanfw.testing import Home, assert_conforms

STORE = ".cache/ccache"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"ccache": cleanfw_ccache}, installed=False)


@pytest.fixture
def compile_(home, needs):
    needs("ccache")
    needs("gcc")
    text = random.Random(0).randbytes(200_000).hex()  # outweighs the statistics that ccache writes
    home.write("src/a.c", f'char data[] = "{text}";\n')
    return lambda **env: home.run("ccache", "gcc", "-c", "a.c", cwd="src", env=env)


def entries(store):
    return [path for path in store.glob("?/?/*") if len(path.name) > 27]


def test_the_entries_go_the_settings_stay_and_ccache_still_works(home, compile_):
    settings = home.write(f"{STORE}/ccache.conf", "max_size = 1G\n")
    compile_()
    home.assert_verdict(STORE, "recommended")
    run = home.clean()
    assert run.ok
    assert run.freed_bytes > 0
    assert entries(home / STORE) == []
    assert settings.exists()
    assert home.scan().select() == []
    compile_()
    assert entries(home / STORE)


@pytest.mark.parametrize(
    "name", ["notes.txt", "a/notes.txt", "a/b/notes.txt", "a/mine/x", "a/b/" + "0" * 31 + "R"]
)
def test_a_users_file_stays_while_the_entries_go(home, compile_, name):
    compile_()
    made = entries(home / STORE)
    mine = home.write(f"{STORE}/{name}")
    assert home.clean().ok
    assert mine.exists()
    assert not any(path.exists() for path in made)
    compile_()
    assert all(path.exists() for path in made)


def test_a_linked_bucket_is_not_followed(home, compile_):
    compile_()
    photo = home.write("photos/a/one.jpg")
    free = next(name for name in "0123456789abcdef" if not (home / STORE / name).exists())
    (home / STORE / free).symlink_to(home / "photos")
    assert home.clean().ok
    assert photo.exists()


def test_hard_linked_results_go_and_the_builds_copy_stays(home, compile_):
    compile_(CCACHE_HARDLINK="1")
    home.assert_verdict(STORE, "recommended")
    assert home.clean().ok
    assert entries(home / STORE) == []
    assert (home / "src/a.o").exists()


@pytest.mark.parametrize("how", ["variable", "settings"])
def test_a_moved_store_is_found(home, compile_, how):
    if how == "variable":
        home.environ["CCACHE_DIR"] = str(home / "moved")
    else:
        home.write(".config/ccache/ccache.conf", f"cache_dir = {home / 'moved'}\n")
    compile_()
    home.assert_verdict("moved", "recommended")


def test_a_variable_that_points_at_other_files_proves_nothing(home):
    home.write(f"work/a/b/{'0' * 31}R")
    home.environ["CCACHE_DIR"] = str(home / "work")
    assert home.scan().select() == []


def test_it_conforms_on_a_real_store(home, compile_):
    compile_()
    assert_conforms(home, "ccache")


def test_it_conforms_on_its_sample(home):
    assert_conforms(home, "ccache")
    home.assert_verdict(STORE, "recommended")
