import os
import signal

import pytest
from hypothesis import settings

import support.projects  # noqa: F401  # notes where the Rust toolchain is before HOME is replaced
from cleanfw.testing import Home
from cleanfw_adapters.general.launchers import kinds

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# A shell starts a background job with SIGINT ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

_KEPT = ("PATH", "TERM", "LANG", "CI", "TMPDIR")


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """Even a test that forgets its own home cannot reach the real one, or a real manager's root."""
    for name in list(os.environ):
        if name not in _KEPT and not name.startswith(("CLEANFW_", "PYTEST_", "LC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("fallback-home")))


@pytest.fixture(autouse=True)
def _only_the_tests_commands(tmp_path_factory, monkeypatch):
    """The real PATH supplies tools. Reading its scripts in every scan would cost more than the scan."""
    read, base = kinds.Search.commands, str(tmp_path_factory.getbasetemp())

    def commands(search, folder, *rest):
        if folder.path.startswith(base):
            read(search, folder, *rest)

    monkeypatch.setattr(kinds.Search, "commands", commands)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")
