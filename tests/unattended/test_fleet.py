"""The playbook, run by ansible-core over local connections to throwaway homes."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from cleanfw.testing import Home
from support.cli import COMMAND
from support.projects import age, bytecode
from support.tools import needs

PROJECT = Path(__file__).parents[2]
AWKWARD = "my $HOME {{ 1 + 1 }}"


class Fleet:
    def __init__(self, folder):
        needs("ansible-playbook")
        self.control = Home(folder / "control")
        self.hosts = {}
        self.program = self.control.write("cleanfw", f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        self.program.chmod(0o755)

    def add(self, name, **variables):
        home = Home(self.control.path.parent / name)
        age(bytecode(home, f"{AWKWARD}/old").parent, 90)
        bytecode(home, f"{AWKWARD}/new")
        age(home / AWKWARD / "new", 1)
        self.hosts[name] = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "cleanfw_environment": home.environ,
            "cleanfw_program": str(self.program),
            "cleanfw_paths": [str(home.path)],
            **variables,
        }
        return home

    def play(self, *arguments, status=0):
        inventory = self.control.write("inventory.json", json.dumps({"all": {"hosts": self.hosts}}))
        summary = self.control / "summary.json"
        playbook = PROJECT / "examples/fleet/cleanfw.yml"
        done = subprocess.run(
            ["ansible-playbook", "-i", inventory, playbook, "-e", f"cleanfw_summary={summary}", *arguments],
            env={
                **self.control.environ,
                "ANSIBLE_REMOTE_TMP": str(self.control / "tmp"),
                "ANSIBLE_PIPELINING": "1",
            },
            cwd=self.control.path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(summary.read_text())


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


def test_installs_scans_and_sums_up_without_deleting(fleet, tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    wheel = next(WheelBuilder(str(PROJECT)).build(directory=str(tmp_path / "dist"), versions=["standard"]))
    # No index is used, so the dependencies are lent, without cleanfw itself.
    lent = tmp_path / "lent"
    lent.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "cleanfw" not in entry.name and not entry.name.startswith(("pip", "setuptools")):
            (lent / entry.name).symlink_to(entry)
    fresh, other = fleet.add("fresh", cleanfw_wheel=wheel), fleet.add("other")
    del fleet.hosts["fresh"]["cleanfw_program"]
    fleet.hosts["fresh"]["cleanfw_environment"] |= {"PYTHONPATH": str(lent), "PIP_NO_INDEX": "1"}
    fleet.hosts["fresh"]["cleanfw_paths"] = "~/my $HOME {{ '{{' }} 1 + 1 }}"
    before = other.snapshot()

    summary = fleet.play()

    assert os.access(fresh / ".local/share/cleanfw/venv/bin/cleanfw", os.X_OK)
    assert other.snapshot() == before
    for name, home in (("fresh", fresh), ("other", other)):
        cache = home / AWKWARD / "old/__pycache__"
        assert [finding["path"] for finding in summary["hosts"][name]["largest"]] == [str(cache)]
        assert cache.exists()
    each = summary["hosts"]["other"]["totals"]["reclaimable_bytes"]
    assert (summary["reclaimable_bytes"], summary["freed_bytes"]) == (2 * each, 0)
    assert each > 0


def test_cleans_when_asked_and_one_bad_host_stops_no_other(fleet):
    broken = fleet.add("broken")
    plain = fleet.add("plain", cleanfw_only=["bytecode", "cargo"])
    short = fleet.add("short", cleanfw_older_than="12h", cleanfw_free="900P", cleanfw_skip="cargo")
    broken.write(".config/cleanfw/config.toml", "kep = []\n")

    summary = fleet.play("-e", "cleanfw_clean=true", status=2)

    def left(home):
        return sorted(path.parent.name for path in home.path.rglob("__pycache__"))

    assert (left(plain), left(short), left(broken)) == (["new"], [], ["new", "old"])
    hosts = summary["hosts"]
    assert "unknown key 'kep'" in hosts["broken"]["error"]
    assert (hosts["plain"]["complete"], hosts["short"]["complete"]) == (True, False)
    assert "cannot be met" in hosts["short"]["warnings"][-1]
    assert summary["freed_bytes"] == hosts["plain"]["freed_bytes"] + hosts["short"]["freed_bytes"] > 0


def test_check_mode_only_scans_and_an_unreachable_host_is_reported(fleet):
    # A local connection that cannot make its working folder counts as unreachable.
    fleet.add("away", ansible_remote_tmp=str(fleet.program / "tmp"), ansible_pipelining=False)
    home = fleet.add("one")
    before = home.snapshot()
    summary = fleet.play("--check", "-e", "cleanfw_clean=true", status=2)
    assert home.snapshot() == before
    assert summary["reclaimable_bytes"] > 0
    assert "does not answer" in summary["hosts"]["away"]["error"]
