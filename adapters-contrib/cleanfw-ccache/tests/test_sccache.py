import tempfile

import pytest

from cleanfw.testing import Home, assert_conforms
from cleanfw_ccache import SCCACHE


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"sccache": SCCACHE}, installed=False)


def test_entries_go_under_a_live_server_while_a_users_files_stay(home, needs):
    needs("sccache")
    needs("gcc")
    home.write("a.c", "int a;\n")
    home.write(".config/sccache/config", f'[cache.disk]\ndir = "{home / "store"}"\n')
    with tempfile.TemporaryDirectory() as short:  # a socket's path is limited to 108 bytes
        home.environ |= {"SCCACHE_SERVER_UDS": f"{short}/socket", "SCCACHE_IDLE_TIMEOUT": "120"}
        home.run("sccache", "gcc", "-c", "a.c")
        try:
            mine = {home.write(f"store/{name}") for name in ("notes.txt", f"a/b/ab{'0' * 62}")}
            assert home.clean().freed_bytes > 0
            assert {path for path in (home / "store").rglob("*") if path.is_file()} == mine
            (home / "a.o").unlink()
            home.run("sccache", "gcc", "-c", "a.c")
        finally:
            home.run("sccache", "--stop-server")
    assert (home / "a.o").exists()


def test_it_conforms_on_its_sample(home):
    assert_conforms(home, "sccache")
    home.assert_verdict(".cache/sccache", "recommended")
