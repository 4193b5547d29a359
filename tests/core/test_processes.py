import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from cleanfw import Adapter, Category, Claim, Disposable, Proof
from cleanfw._system import processes
from support.cli import cleanfw_json, without_capabilities
from support.projects import age, bytecode
from support.tools import needs_root

USES = {
    "open in": "file = open(path)",
    "mapped by": "import ctypes; f = os.open(path, 0); ctypes.CDLL(None).mmap(0, 9, 1, 1, f, 0); os.close(f)",
    "working directory": "os.chdir(os.path.dirname(path))",
}


@contextmanager
def process(code, path):
    script = f"import os, sys; path = sys.argv[1]; {code}; print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline()
        yield child


@pytest.mark.parametrize("use", USES)
def test_content_in_use_is_manual_only(home, use):
    cache = bytecode(home, "pkg")
    with process(USES[use], next(cache.iterdir())) as child:
        assert str(child.pid) in home.assert_verdict(cache, "manual-only", because=use).reason
    home.assert_verdict(cache, "recommended", because="no reference observed")


def test_use_is_seen_by_inode_and_not_by_name(home):
    cache = bytecode(home, "pkg")
    os.link(next(cache.iterdir()), home / "other-name")
    with process(USES["open in"], home / "other-name"):
        home.assert_verdict(cache, "manual-only", because="open in")


def test_a_script_that_an_interpreter_has_read_and_closed_is_in_use(home):
    cache = bytecode(home, "pkg")
    with process("pass", next(cache.iterdir())):
        home.assert_verdict(cache, "manual-only", because="command line")


def test_the_embedding_programs_own_files_count(home):
    cache = bytecode(home, "pkg")
    with next(cache.iterdir()).open("rb"):
        home.assert_verdict(cache, "manual-only", because="this process")


def test_working_above_an_item_is_not_using_it(home):
    cache = bytecode(home, "pkg")
    with process(USES["working directory"], cache.with_name("mod.py")):
        home.assert_verdict(cache, "recommended")


class Locked:
    def cleanfw_adapter(self):
        return Adapter(api_version=1, summary="a locked tree", markers=("tree.lock",))

    def cleanfw_inspect(self, root):
        yield Claim(root.with_name("tree"), "made it", category=Category.DEPENDENCIES, identity="tree")
        yield Disposable(root.with_name("tree"), "locked", proof=Proof.CACHE_FORMAT, lockfile=root)


def test_working_beside_a_lockfile_holds_its_trees_unless_it_is_us(home, monkeypatch):
    home.adapters["locked"] = Locked()
    home.write("p/tree.lock")
    home.write("p/.gitignore", "/tree\n")
    source = home.write("p/src/server")
    home.commit("p")
    home.write("p/tree/file")
    with process(USES["working directory"], source):
        home.assert_verdict("p/tree", "manual-only", because="project is in use")
    monkeypatch.chdir(home / "p")
    home.assert_verdict("p/tree", "recommended")


def grow(path):
    with path.open("ab") as file:
        file.write(b"more")


def replace(path):
    status, content = path.stat(), path.read_bytes()
    other = path.parents[1] / "other"
    other.write_bytes(content)
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(path)


@pytest.mark.parametrize("change", [grow, replace, lambda path: os.utime(path, (1, 1))])
def test_a_change_between_two_samples_a_second_apart_is_seen(home, change):
    cache = bytecode(home, "pkg")
    home.clock.on_sleep = lambda: change(next(cache.iterdir()))
    home.assert_verdict(cache, "manual-only", because="actively changing")
    assert home.clock.monotonic() >= 1


def test_one_wait_serves_every_item_and_only_fresh_ones_need_it(home):
    for name in "abc":
        bytecode(home, name)
    assert len(home.scan().select()) == 3
    assert home.clock.monotonic() == 1
    home.clock.advance(60)
    before = home.clock.monotonic()
    assert len(home.scan().select()) == 3
    assert home.clock.monotonic() == before


def test_unreadable_processes_are_reported_and_block_only_by_a_setting(home):
    needs_root()  # whose own processes cannot be read once the capabilities are dropped
    cache = bytecode(home, "pkg")
    age(home.path, 1)
    report = cleanfw_json(home, "scan", home.path, prefix=without_capabilities())
    [finding] = report["findings"]
    assert (report["process_observation"], finding["verdict"]) == ("incomplete", "recommended")
    assert any("incomplete" in evidence["detail"] for evidence in finding["evidence"])
    home.write(".config/cleanfw/config.toml", "strict-processes = true")
    assert cleanfw_json(home, "explain", cache, prefix=without_capabilities())["verdict"] == "blocked"


@pytest.mark.parametrize("bound", ["MAX_PROCESSES", "MAX_REFERENCES"])
def test_hitting_a_bound_blocks(home, monkeypatch, bound):
    cache = bytecode(home, "pkg")
    monkeypatch.setattr(processes, bound, 0)
    assert home.assert_verdict(cache, "blocked", because="could not be completed").ownership == "incomplete"
