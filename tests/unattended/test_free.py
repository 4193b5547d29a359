"""`--free` on real disks: small tmpfs mounts in a private mount namespace."""

import json
import os
import shlex
import subprocess

import pytest

from support.cli import COMMAND
from support.projects import age, bytecode, trashed
from support.tools import missing, needs

MIB = 1 << 20
# Runs the command with something done to the disk once the plan has been made.
MEDDLING = """
import os, sys
from cleanfw._cli import clean, main
carry_out, steps = clean.carry_out, [sys.argv.pop(1)]
def meddle(*arguments, **options):
    if steps:
        os.system(steps.pop())
    return carry_out(*arguments, **options)
clean.carry_out = meddle
main.main()
"""


def project(home, path, mebibytes, days):
    cache = bytecode(home, path)
    with next(cache.iterdir()).open("ab") as file:
        file.write(b"\1" * (mebibytes * MIB))
    age(cache.parent, days)


@pytest.fixture
def run(home, tmp_path):
    """Copies each `seed/NAME` to a 20 MiB disk at `NAME`, and runs cleanfw on those disks."""
    needs("unshare", "mount")
    namespace = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        missing("needs a mount namespace")

    def run(*arguments, status=0, meanwhile="", first=":"):
        disks = sorted(os.listdir(home / "seed"))
        command = [COMMAND[0], "-c", MEDDLING, meanwhile] if meanwhile else COMMAND
        mounts = (f"mkdir -p {d}; mount -t tmpfs -o size=20m none {d}; cp -a seed/{d}/. {d}" for d in disks)
        script = f"""set -e; {"; ".join(mounts)}; {first}; set +e
            {shlex.join([*command, *arguments, *disks])}; status=$?
            find {" ".join(disks)} -name __pycache__ -printf '%h\\n' > {tmp_path}/left; exit $status"""
        done = subprocess.run(
            [*namespace, "sh", "-c", script],
            cwd=home.path,
            env=home.environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done, sorted((tmp_path / "left").read_text().split())

    return run


@pytest.fixture
def disk(home):
    """About 4 MiB is free. By name the order is the reverse of that by age."""
    for name, days in (("a", 10), ("b", 20), ("c", 30), ("d", 40)):
        project(home, f"seed/one/{name}", 4, days)


def test_takes_the_least_recently_used_and_stops(run, disk):
    done, left = run("clean", "--yes", "--free", "10M")
    assert left == ["one/a", "one/b"]
    assert "Deleted 2 items" in done.stdout


def test_a_percentage_is_a_share_of_the_disk(run, disk):
    assert run("clean", "--yes", "--free", "50%")[1] == ["one/a", "one/b"]


def test_a_bare_number_is_bytes_and_a_small_one_warns(run, disk):
    done, left = run("clean", "--yes", "--free", "20")
    assert len(left) == 4
    assert "--free 20 means 20 bytes; did you mean 20G or 20%?" in done.stderr


def test_deletes_nothing_if_there_is_room(run, disk):
    done, left = run("clean", "--yes", "--free", "3M")
    assert len(left) == 4
    assert "already free" in done.stdout


def test_says_when_the_target_cannot_be_met_and_keeps_to_the_filters(run, disk):
    done, left = run("clean", "--yes", "--free", "18M", "--older-than", "25d", status=1)
    assert left == ["one/a", "one/b"]
    assert "target of 18.0 MiB cannot be met: 12.0 MiB is free on the disk of ~/one" in done.stderr


def test_goes_on_when_the_estimate_falls_short(run, disk):
    done, left = run("clean", "--yes", "--json", "--free", "6M", meanwhile="head -c 3M /dev/zero > one/new")
    assert left == ["one/a", "one/b"]
    assert [item["status"] for item in json.loads(done.stdout)["items"]] == ["deleted"] * 2


def test_another_item_stands_in_for_one_that_is_skipped(run, disk):
    done, left = run("clean", "--yes", "--free", "6M", meanwhile="echo > one/d/__pycache__/notes", status=1)
    assert left == ["one/a", "one/b", "one/d"]
    assert "cannot be met" not in done.stderr


def test_stops_early_when_space_turns_up(run, disk):
    ballast = "head -c 3M /dev/zero > one/ballast"
    done, left = run("clean", "--yes", "--json", "--free", "7M", first=ballast, meanwhile="rm one/ballast")
    result = json.loads(done.stdout)
    assert (len(left), len(result["items"]), result["cancelled"]) == (3, 1, False)


def test_space_that_is_linked_from_elsewhere_does_not_count(run, disk):
    _, left = run("clean", "--yes", "--free", "6M", first="ln one/d/__pycache__/*.pyc one/held")
    assert "one/c" not in left
    assert {"one/a", "one/b"} <= set(left)


def test_each_disk_has_its_own_target(run, home, disk):
    project(home, "seed/two/ancient", 4, 400)
    assert run("clean", "--yes", "--free", "6M")[1] == ["one/a", "one/b", "one/c", "two/ancient"]


def test_a_dry_run_does_not_credit_one_disk_with_the_space_of_another(run, home, disk):
    home.write("seed/two/data", b"\1" * (15 * MIB))
    done, left = run("clean", "--dry-run", "--free", "10M", status=1)
    assert len(left) == 4
    assert "5.0 MiB would be free on the disk of ~/two" in done.stderr
    assert "~/one" not in done.stderr


def test_a_plan_holds_just_enough(run, disk):
    done, left = run("plan", "--json", "--free", "6M")
    assert [item["path"].split("/")[-2] for item in json.loads(done.stdout)["items"]] == ["d"]
    assert len(left) == 4


def test_what_can_be_rebuilt_goes_before_what_is_gone_for_good(home):
    payload = trashed(home, "x.bin", days=60)
    age(home / ".local", 60)
    project(home, "lib", 0, 30)
    report = home.scan()
    order = report.enough_to_free(report.select(), 1 << 60)
    assert [finding.path for finding in order] == [home / "lib/__pycache__", payload]
