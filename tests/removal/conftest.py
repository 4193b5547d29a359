import os

import pytest

from cleanfw._system import processes
from support.faults import Workshop, own_family


@pytest.fixture(autouse=True)
def _few_processes(monkeypatch):
    if os.path.exists("/proc/thread-self/children"):
        monkeypatch.setattr(processes, "list_processes", own_family)


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path / "home")
