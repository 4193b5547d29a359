import os

import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cleanfw_adapters.python import venv as adapter
from support.python_index import SITE, index, uv_project

INFO = f".venv/{SITE}/p-1.0.dist-info"
KEYS = st.sampled_from(
    ["name", "version", "source", "registry", "git", "url", "path", "editable", "type", "resolved_reference"]
)
VALUES = st.recursive(
    st.sampled_from(["alpha", "p", "1.0", "git", "file", "file://%00", "\0", "", 1, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
LOCKFILES = st.lists(st.dictionaries(KEYS, VALUES), max_size=2).map(
    lambda packages: tomli_w.dumps({"version": 1, "metadata": {"lock-version": "2.1"}, "package": packages})
)
TEXTS = st.text(alphabet='ab,"\n\0/.=:{}[]', max_size=20)


@pytest.fixture
def project(home):
    with index(home):
        uv_project(home, UV_LINK_MODE="copy")
    home.installed, home.adapters = False, {"venv": adapter}
    (home / "p/.git").rename(home / "history")
    return home / "p"


def assert_unproven(home):
    finding = home.explain("p/.venv")
    assert (finding.verdict, finding.adapter, finding.ownership) == ("manual-only", "venv", "authoritative")
    return finding.reason


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    file=st.sampled_from(
        ["uv.lock", "poetry.lock", ".venv/pyvenv.cfg", f"{INFO}/RECORD", f"{INFO}/direct_url.json"]
    ),
    content=st.binary(max_size=20) | (TEXTS | LOCKFILES).map(str.encode),
)
def test_malformed_metadata_is_a_reason_and_never_a_failure(home, project, file, content):
    path = project / file
    original = path.read_bytes() if path.exists() else b""
    if file == "poetry.lock":
        (project / "uv.lock").rename(home / "uv.lock")
    path.write_bytes(content)
    try:
        assert "Git does not track" not in assert_unproven(home)
    finally:
        path.write_bytes(original)
        if file == "poetry.lock":
            (home / "uv.lock").rename(project / "uv.lock")


@pytest.mark.parametrize("file", ["uv.lock", f"{INFO}/RECORD", ".venv/pyvenv.cfg"])
def test_a_huge_file_is_refused_unread(home, project, file):
    os.truncate(project / file, 1 << 36)
    assert "cannot read" in assert_unproven(home)


def test_a_lockfile_saved_on_windows_is_read_and_a_future_one_is_not(home, project):
    lock = project / "uv.lock"
    text = lock.read_text()
    lock.write_text("\ufeff" + text, newline="\r\n")
    assert "Git does not track" in assert_unproven(home)
    lock.write_text(text.replace("version = 1\n", "version = 2\n", 1))
    assert "does not know" in assert_unproven(home)
