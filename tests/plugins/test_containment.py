"""A faulty adapter is named in a warning, and can only make verdicts more careful."""

import json
import threading

import pytest

from cleanfw import (
    Category,
    Claim,
    Command,
    Disposable,
    Hazard,
    InputError,
    Keep,
    Namespace,
    Proof,
    WorkTree,
    hookimpl,
)
from cleanfw.testing import Home
from support.cli import cleanfw, cleanfw_json
from support.plugins import adapter, install, proven
from support.projects import age, bytecode

workers = pytest.mark.parametrize("workers", ["1", "4"])


@pytest.fixture
def items(home):
    """An entry of the third party's, and bytecode that has nothing to do with it."""
    found = home.write("store/entry"), bytecode(home, "app")
    home.write(".config/cleanfw/config.toml", 'trusted-adapters = ["extra"]\n')
    age(home.path, 1)
    return found


def verdicts(report, items):
    by_path = {finding["path"]: finding["verdict"] for finding in report["findings"]}
    return [by_path.get(str(item)) == "recommended" for item in items]


def in_inspect(statement):
    return f"def cleanfw_inspect(root, host):\n    yield from proven(root / 'entry')\n    {statement}\n"


@workers
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("raise RuntimeError('boom')", "RuntimeError: boom"),
        ("sys.exit(0)", "SystemExit"),
        ("yield 42", "stated a int"),
        ("raise KeyboardInterrupt", "adapter failed"),
    ],
)
def test_a_failed_inspection_costs_only_its_root(home, items, workers, statement, cause):
    install(home, in_inspect(statement))
    done = cleanfw(home, "clean", "--yes", home.path, env={"CLEANFW_WORKERS": workers})
    assert "the extra adapter failed" in done.stderr
    assert cause in done.stderr
    assert [item.exists() for item in items] == [True, False]


@workers
def test_a_hang_ends_at_the_time_out(home, items, workers):
    install(home, in_inspect("threading.Event().wait()"))
    home.write(".config/cleanfw/config.toml", 'trusted-adapters = ["extra"]\nadapter-timeout = "3s"\n')
    report = cleanfw_json(home, "scan", home.path, env={"CLEANFW_WORKERS": workers})
    assert any("extra adapter failed: it gave no answer in 3 s" in line for line in report["warnings"])
    assert verdicts(report, items) == [False, True]


@pytest.mark.parametrize("statement", ["os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_an_adapter_that_kills_its_worker_costs_only_its_root(home, items, statement):
    install(home, in_inspect(statement))
    report = cleanfw_json(home, "scan", home.path, env={"CLEANFW_WORKERS": "4"})
    assert any("extra adapter failed: its worker process died" in line for line in report["warnings"])
    assert verdicts(report, items) == [False, True]


@workers
def test_what_an_adapter_prints_stays_out_of_the_results(home, items, workers):
    noise = "print('noise'); os.write(1, b'noise')"
    install(home, f"{noise}\n{in_inspect(noise)}")
    done = cleanfw(home, "scan", "--json", home.path, env={"CLEANFW_WORKERS": workers})
    assert verdicts(json.loads(done.stdout), items) == [True, True]
    assert "noise" in done.stderr


@workers
def test_failing_to_name_its_roots_stops_all_removal(home, items, workers):
    install(home, "def cleanfw_roots(host):\n    raise OSError('boom')")
    report = cleanfw_json(home, "scan", home.path, env={"CLEANFW_WORKERS": workers})
    assert any("extra adapter failed" in line for line in report["warnings"])
    assert verdicts(report, items) == [False, False]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("raise RuntimeError('boom')", "RuntimeError: boom"),
        ("sys.exit(0)", "SystemExit"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("def cleanfw_adapter(): return Adapter(api_version=2, summary='')", "API version 2"),
        ("cleanfw_inspect = hookimpl(wrapper=True)(cleanfw_inspect)", "wraps hooks"),
    ],
)
def test_an_adapter_that_cannot_load_stops_all_removal_until_disabled(home, items, source, problem):
    install(home, source)
    report = cleanfw_json(home, "scan", home.path)
    assert any("extra adapter cannot be loaded" in line and problem in line for line in report["warnings"])
    assert verdicts(report, items) == [False, False]
    cleanfw(home, "adapters", "disable", "extra")
    assert verdicts(cleanfw_json(home, "scan", home.path), items) == [False, True]


@pytest.mark.parametrize("name", ["bytecode", "core"])
def test_a_repeated_name_cannot_take_the_place_or_the_trust_of_the_first(home, items, name):
    install(home, name=name)
    report = cleanfw_json(home, "scan", home.path)
    assert any(f"{name}@cleanfw-extra" in line and "repeats the name" in line for line in report["warnings"])
    assert verdicts(report, items) == [False, False]
    cleanfw(home, "adapters", "disable", f"{name}@cleanfw-extra")
    assert verdicts(cleanfw_json(home, "scan", home.path), items) == [False, True]


def test_two_third_parties_of_one_name_are_both_refused(home, items):
    install(home)
    install(home, distribution="other")
    states = {one["name"]: one["state"] for one in cleanfw_json(home, "adapters", "list")["adapters"]}
    assert states["extra@cleanfw-extra"] == states["extra@other"] == "broken"


def test_a_hang_while_loading_makes_it_broken(tmp_path, monkeypatch):
    monkeypatch.setattr("cleanfw._plugins.registry.LOAD_TIMEOUT", 0.1)
    release = threading.Event()
    home = Home(
        tmp_path / "home", adapters={"it": adapter(None, adapter=lambda: release.wait())}, installed=False
    )
    [info] = home.cleaner().adapters()
    release.set()
    assert (info.state, info.problem) == ("broken", "it did not load within 0.1 s")


class UnspeakableError(Exception):
    def __str__(self):
        raise ValueError


def unspeakable(root):
    raise UnspeakableError


class Lookalike(Claim):
    pass


def claim(path, **changed):
    return Claim(path, "an entry", **{"category": Category.CACHE, "identity": "entry", **changed})


@pytest.mark.parametrize(
    "nonsense",
    [
        lambda root: 42,
        lambda root: "text",
        lambda root: proven(root / "entry")[0],
        lambda root: [*proven(root / "entry"), None],
        lambda root: [*proven(root / "entry"), *proven("entry")],
        lambda root: proven(f"{root}/../app"),
        lambda root: proven(root.parent / "app"),
        lambda root: proven(f"{root}/a\0b"),
        lambda root: proven(f"{root}/\ud800"),
        lambda root: proven(bytes(root / "entry")),
        lambda root: [claim(root / "entry", category="cache")],
        lambda root: [claim(root / "entry", identity=None)],
        lambda root: [claim(root / "entry", last_used=float("nan"))],
        lambda root: [claim(root / "entry", locks=("lock",))],
        lambda root: [claim(root / "entry", companions=[root.parent / "app"]), proven(root / "entry")[1]],
        lambda root: [claim(root), Disposable(root, "x", proof=Proof.CACHE_FORMAT, spare=["/etc"])],
        lambda root: [Lookalike(root / "entry", "x", category=Category.CACHE, identity="x")],
        unspeakable,
    ],
)
def test_nonsense_blocks_the_root_and_nothing_else(home, items, nonsense):
    home.adapters["it"] = adapter(nonsense)
    assert any("the it adapter failed" in line for line in home.scan().warnings)
    home.assert_verdict(items[0], "blocked")
    home.assert_verdict(items[1], "recommended")


def test_a_veto_that_was_stated_before_a_crash_still_holds(home, items):
    def inspect(root):
        yield Keep(items[1], "is needed")
        raise RuntimeError

    home.adapters["it"] = adapter(inspect)
    home.assert_verdict(items[1], "manual-only", because="is needed")


@pytest.mark.parametrize(
    ("hooks", "problem"),
    [
        ({"inspekt": lambda root: []}, "cleanfw_inspekt"),
        ({"inspect": lambda root, machine: []}, "machine"),
        ({"inspect": hookimpl(hookwrapper=True)(lambda root: (yield))}, "wraps hooks"),
        ({"description": {"markers": ("a/b",)}}, "without a slash"),
        ({"description": {"markers": "name"}}, "Adapter.markers must be tuple[str, ...]"),
    ],
)
def test_a_slip_in_the_hooks_is_named_at_load(tmp_path, hooks, problem):
    home = Home(tmp_path / "home", adapters={"it": adapter(**{"inspect": None, **hooks})}, installed=False)
    [info] = home.cleaner().adapters()
    assert info.state == "broken"
    assert problem in info.problem


def test_an_object_cannot_take_a_shipped_name(home):
    home.adapters["git"] = adapter(lambda root: [])
    with pytest.raises(InputError, match="is taken"):
        home.scan()


def test_an_adapter_cannot_vouch_for_what_git_tracks(home, items):
    home.commit("store")
    clean_slate = WorkTree(home / "store", "nothing is tracked", tracked=(), untracked=())
    home.adapters["it"] = adapter(lambda root: [clean_slate, *proven(root / "entry")])
    home.assert_verdict(items[0], "blocked")


def test_an_adapter_cannot_offer_what_lies_in_the_namespace_of_another(home, items):
    home.adapters["owner"] = adapter(lambda root: [Namespace(root, "mine")])
    home.adapters["it"] = adapter(lambda root: proven(root / "entry"))
    home.assert_verdict(items[0], "blocked", because="owner controls")


def test_a_command_with_a_hazard_is_not_run_by_a_scan(home, items):
    def inspect(root, host):
        host.run(Command(["touch", root / "ran"], hazards=[Hazard.DESTRUCTIVE]))

    home.adapters["it"] = adapter(inspect)
    assert any("tagged as a hazard" in line for line in home.scan().warnings)
    assert not (home / "store/ran").exists()
