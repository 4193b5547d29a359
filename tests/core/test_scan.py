import json
import os
import random
import signal
import subprocess
import sys

import pytest

from cleanfw import Config, InputError, Verdict
from support.cli import COMMAND, cleanfw, cleanfw_json, without_capabilities
from support.compiler import SHIM, compiled
from support.plugins import install
from support.projects import age, bytecode, crate, python_repository, trashed
from support.tools import needs, needs_root

MIB = 1 << 20


def recommended(report):
    return sorted(finding.path for finding in report.select())


def test_sizes_count_each_inode_once_and_agree_with_du(home):
    first = home.write("out/a", os.urandom(MIB))
    os.link(first, home / "out/b")
    os.truncate(home.write("out/deep/sparse", ""), 20 * MIB)
    os.link(home.write("shared", os.urandom(2 * MIB)), home / "out/deep/c")
    finding = home.explain("out")
    assert finding.bytes == int(home.run("du", "-sB1", "out").split()[0])
    assert finding.bytes - finding.reclaimable_bytes == (home / "shared").stat().st_blocks * 512


def test_a_selections_total_counts_inodes_that_it_shares(home):
    one, other = trashed(home, "one", files=["a"]), trashed(home, "other", files=["a"])
    os.link(home.write(one / "big", os.urandom(MIB)), other / "big")
    report = home.scan()
    assert all(finding.reclaimable_bytes < MIB for finding in report.findings)
    assert MIB < report.reclaimable_bytes(report.findings) < 2 * MIB


@pytest.mark.parametrize("verdict", [Verdict.RECOMMENDED, Verdict.MANUAL_ONLY])
def test_totals_count_a_shared_inode_once(home, verdict):
    files = ["a"] if verdict is Verdict.RECOMMENDED else ["Makefile"]
    one, other = trashed(home, "one", files=files), trashed(home, "other", files=files)
    os.link(home.write(one / "big", os.urandom(MIB)), other / "big")
    report = home.scan()
    assert MIB < report.totals()[verdict] <= report.scanned_bytes < 2 * MIB
    assert report.totals(report.findings[:1])[verdict] == report.findings[0].bytes


def test_paths_limit_the_scope(home):
    inside, _ = python_repository(home, "a"), python_repository(home, "b")
    assert recommended(home.scan("a/pkg")) == recommended(home.scan(inside)) == [inside]
    assert recommended(home.cleaner().scan(["~/a/", home / "a/pkg"])) == [inside]
    with pytest.raises(InputError, match="missing"):
        home.scan("missing")


def test_links_are_not_followed(home, tmp_path):
    bytecode(home, tmp_path / "outside")
    (home / "link").symlink_to(tmp_path / "outside")
    (home / "loop").symlink_to(home.path)
    assert home.scan().findings == ()


def test_large_things_that_no_adapter_knows_account_for_the_disk(home):
    blob = os.urandom(11 * MIB)
    for path in ("video.mkv", ".cache/ide/index/a", "src/p/data/b", "src/p/tracked.bin"):
        home.write(path, blob if path != "src/p/tracked.bin" else "small")
    home.write("src/p/.gitignore", "data\n")
    home.commit("src/p")
    report = home.scan()
    assert {str(one.path.relative_to(home.path)): one.category for one in report.findings} == dict.fromkeys(
        ["video.mkv", ".cache/ide", "src/p/data"], "uncertain-purpose"
    )
    assert 0 <= report.scanned_bytes - sum(report.totals().values()) < MIB


@pytest.mark.parametrize(
    "target", ["{}", "{}/x", "../pkg/__pycache__/x", "../alias/__pycache__/x", "../alias/../pkg/__pycache__"]
)
def test_an_inbound_link_holds_an_item(home, target):
    cache = bytecode(home, "pkg")
    (home / "alias").symlink_to("pkg")
    (home / "bin").mkdir()
    assert recommended(home.scan()) == [cache]
    (home / "bin/tool").symlink_to(target.format(cache))
    assert recommended(home.scan()) == []
    [held] = [finding for finding in home.scan().findings if finding.path == cache]
    assert any("bin/tool points into it" in evidence.detail for evidence in held.evidence)


def test_links_on_the_path_count_outside_the_scope(home, tmp_path):
    cache = bytecode(home, "pkg")
    (tmp_path / "bin").mkdir()
    (tmp_path / "hop").symlink_to(next(cache.iterdir()))
    (tmp_path / "bin/tool").symlink_to(tmp_path / "hop")
    assert recommended(home.scan("pkg")) == [cache]
    home.environ["PATH"] += f":{tmp_path / 'bin'}"
    assert recommended(home.scan("pkg")) == []


def test_a_veto_on_one_part_leaves_the_other_parts(home):
    target = crate(home, "p")
    assert recommended(home.scan()) == [target]
    (home / "app").symlink_to(target / ".rustc_info.json")
    assert recommended(home.scan()) == [target / "debug"]


def test_build_output_below_a_hidden_folder_of_the_home_stays(home):
    home.assert_verdict(crate(home, ".editor/plugin") / "debug", "manual-only", because="installed software")


@pytest.mark.parametrize(
    "rule",
    [
        "~/a",
        "~/a/",
        "$HOME/a/pkg",
        "~/A",
        "a",
        "~/*/pkg/__pycache__/mod.*",
        "mod.*.pyc",
        "~/**/mod.*.pyc",
        "~/link",
        "~/l*/pkg",
        "~/a ",
        "{}/a",
    ],
)
def test_a_keep_rule_holds_what_it_names_and_whatever_holds_that(home, rule):
    kept, free = bytecode(home, "a/pkg"), bytecode(home, "b/pkg", "other")
    (home / "link").symlink_to("a")
    home.config = Config(keep=[rule.format(home.path)])
    assert recommended(home.scan()) == [free]
    assert home.assert_verdict(kept, "manual-only", because="kept by").kept


def test_a_keep_rule_may_be_a_name_with_brackets(home):
    bytecode(home, "[id]")
    home.config = Config(keep=["~/[id]"])
    assert recommended(home.scan()) == []


@pytest.mark.parametrize("folder", ["", "files/old", "files/old/deep"])
def test_a_keep_marker_holds_what_is_around_it(home, folder):
    payload = trashed(home, "old", files=["deep/a"])
    home.write(payload.parents[1] / folder / ".cleanfw-keep")
    assert recommended(home.scan()) == recommended(home.scan(payload)) == []


def test_an_unreadable_folder_gives_a_warning_and_holds_what_holds_it(home):
    payload, cache = trashed(home, "old", files=["deep/a"]), bytecode(home, "pkg")
    age(home.path, 1)
    (payload / "deep").chmod(0)
    report = cleanfw_json(home, "scan", home.path, prefix=without_capabilities())
    (payload / "deep").chmod(0o700)
    assert any("old/deep" in warning for warning in report["warnings"])
    verdicts = {finding["path"]: (finding["verdict"], finding["ownership"]) for finding in report["findings"]}
    assert verdicts == {
        str(cache): ("recommended", "authoritative"),
        str(payload): ("manual-only", "incomplete"),
    }


def test_entries_that_vanish_give_a_warning(home):
    cache, file, folder = bytecode(home, "pkg"), home.write("busy/file"), home.write("busy/folder/a").parent
    file.rename(file.with_name("vanishing-file")), folder.rename(folder.with_name("vanishing-folder"))
    shim = compiled(SHIM, home.path.with_name("shim.so"))
    report = cleanfw_json(home, "scan", home.path, env={"LD_PRELOAD": str(shim)})
    assert [finding["path"] for finding in report["findings"]] == [str(cache)]
    assert ["2 entries vanished" in warning for warning in report["warnings"]] == [True]


def test_mounts(home):
    needs_root()
    needs("unshare")
    old = trashed(home, "old", files=["mnt/a"])
    bytecode(home, "disk/pkg")
    home.write("proc/placeholder")
    script = f'mount --bind disk disk; mount -t proc proc proc; mount -t tmpfs none {old}/mnt; exec "$@"'
    report = json.loads(
        home.run("unshare", "-m", "sh", "-ec", script, "sh", *COMMAND, "scan", "--json", home.path)
    )
    verdicts = {os.path.basename(finding["path"]): finding["verdict"] for finding in report["findings"]}
    assert verdicts == {"old": "blocked", "__pycache__": "recommended"}
    assert report["entries"] < 30


def busy_home(home):
    chance = random.Random(1)
    for number in range(6):
        python_repository(home, f"src/p{number}")
        trashed(home, f"old{number}", days=chance.choice([1, 90]), files=["a", "pkg/app.log"])
    for number in range(6000):
        suffix = ".log" if chance.random() < 0.01 else ""
        home.write(f"data/{chance.randrange(9)}/{chance.randrange(40)}/{number}{suffix}", "")
    age(home.path, 1)


def test_results_are_the_same_with_one_worker_or_many(home):
    busy_home(home)
    reports = [
        cleanfw_json(home, "scan", home.path, env={"CLEANFW_WORKERS": count}) for count in ("1", "2", "16")
    ]
    assert len(reports[0]["findings"]) > 50
    assert reports[0] == reports[1] == reports[2]


DYING = """
import os, signal, sys
from cleanfw import Cleaner
from cleanfw._disk import walk

descend = walk.WALKERS[walk.IN_USE]
def fatal(parent, prefix, names, seen, *rest):
    entries = descend(parent, prefix, names, seen, *rest)
    if any(folder.endswith("/old/deep/") for folder in seen.rows):
        os.kill(os.getpid(), signal.SIGKILL)
    return entries
walk.WALKERS[walk.IN_USE] = fatal
report = Cleaner(workers=4).scan(sys.argv[1:])
print([finding.path.parent.name for finding in report.select()], report.warnings)
"""


def test_a_worker_that_dies_gives_an_incomplete_result(home):
    payload = trashed(home, "old", files=["deep/a"])
    age(home.path, 1)
    printed = home.run(sys.executable, "-c", DYING, payload)
    assert printed.startswith("[] ")
    assert "worker process died" in printed


def test_ctrl_c_leaves_no_process_behind(home):
    python_repository(home, "p")
    os.mkfifo(home / "started")
    home.write("bin/git", f"#!/bin/sh\nexec 3>{home / 'started'}\necho >&3\nexec sleep 600\n").chmod(0o755)
    env = {**home.environ, "PATH": f"{home / 'bin'}:{home.environ['PATH']}"}
    scan = subprocess.Popen(
        [*COMMAND, "scan", home / "p"], env=env, stderr=subprocess.PIPE, start_new_session=True
    )
    with (home / "started").open() as query:
        query.readline()
        os.killpg(scan.pid, signal.SIGINT)
        assert b"Traceback" not in scan.communicate(timeout=60)[1]
        assert scan.returncode == 130
        assert query.read() == ""  # returns once the query, which holds the other end, is dead
    with pytest.raises(ProcessLookupError):
        os.killpg(scan.pid, 0)


def test_a_link_on_the_way_to_the_home_is_blocked(home):
    home.write("real/file")
    (home / "link").symlink_to("real")
    home.environ["HOME"] = str(home / "link")
    home.assert_verdict("link", "blocked", because="home folder")


@pytest.mark.parametrize("command", ["scan", "clean --yes"])
def test_running_out_of_memory_is_a_clear_error(home, command):
    entry = home.write("store/entry")
    install(home, "def cleanfw_inspect(root): raise MemoryError")
    done = cleanfw(home, *command.split(), home.path, status=1)
    assert ("ran out of memory" in done.stderr, "Traceback" in done.stderr, entry.exists()) == (
        True,
        False,
        True,
    )
