"""cleanfw inside another program."""

import json
import sys
import textwrap
import threading

import pytest

from cleanfw import Adapter, CancelledError, Cleaner, Config, InputError
from support.docs import code_blocks
from support.plugins import adapter, proven
from support.projects import age, bytecode, python_repository


class MyTool:
    """An adapter with state of its own, and no entry point."""

    def __init__(self, folder):
        self.folder = folder

    def cleanfw_adapter(self):
        return Adapter(api_version=1, summary="mine")

    def cleanfw_roots(self):
        return [self.folder]

    def cleanfw_inspect(self, root, host):
        return [fact for entry in host.entries(root) for fact in proven(entry.path)]


def cleaner_with_entries(home, count):
    entries = [home.write(f"store/{number}") for number in range(count)]
    home.adapters["mine"] = MyTool(home / "store")
    return home.cleaner(), entries


def test_the_documented_ten_lines_scan_select_plan_and_apply(home, monkeypatch):
    source, names = code_blocks("library.md", "python")[0], {}
    assert len(source.splitlines()) <= 10
    exec(source, names)
    monkeypatch.setenv("HOME", str(home.path))
    home.write(".config/cleanfw/config.toml", 'keep = ["~/store/theirs"]')
    theirs = home.write("store/theirs")
    old, kept, others = home.write("store/old"), home.write("store/a.sqlite"), bytecode(home, "app")
    age(home.path, 30)
    recent = home.write("store/recent")
    age(recent, 1)
    size, seen = old.stat().st_blocks * 512, []

    assert names["tidy"](home.path, MyTool(home / "store"), seen.append, lambda: False) == (size, [])
    assert [path.exists() for path in (old, kept, theirs, recent, others)] == [False, *[True] * 4]
    assert list(dict.fromkeys(progress.stage for progress in seen)) == ["scanning", "proving", "removing"]


def test_the_documented_workspace_is_cleaned_only_because_it_is_vouched_for(home, monkeypatch):
    names = {}
    exec(code_blocks("library.md", "python")[1], names)
    monkeypatch.setenv("HOME", str(home.path))
    cache = python_repository(home, ".runner/work/app")
    age(home.path, 1)
    home.assert_verdict(cache, "manual-only")
    assert names["clean_workspace"](home / ".runner/work").ok
    assert not cache.exists()


def test_a_scan_can_be_cancelled_while_an_adapter_is_stuck(home):
    stuck, release = threading.Event(), threading.Event()
    home.write("store/entry")

    def inspect():
        stuck.set()
        release.wait()

    home.adapters["mine"] = adapter(inspect)
    with pytest.raises(CancelledError):
        home.cleaner().scan(home.path, cancel=stuck.is_set)
    release.set()


def test_a_cancelled_run_returns_what_it_did_and_leaves_the_rest(home):
    cleaner, entries = cleaner_with_entries(home, 3)
    plan = cleaner.plan(cleaner.scan(home.path))
    run = cleaner.apply(plan, cancel=lambda: not entries[0].exists())
    assert run.cancelled
    assert not run.ok
    assert [outcome.path for outcome in run.outcomes if outcome.ok] == entries[:1]
    assert [entry.exists() for entry in entries] == [False, True, True]


def test_callbacks_come_in_the_callers_thread_which_need_not_be_the_main_one(home):
    cleaner, entries = cleaner_with_entries(home, 1)
    threads = set()

    def note(*_):
        threads.add(threading.current_thread())

    def work():
        report = cleaner.scan(home.path, progress=note, cancel=note)
        cleaner.apply(cleaner.plan(report), progress=note, cancel=note)

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()
    assert threads == {worker}
    assert not entries[0].exists()


def test_two_cleaners_share_nothing(home):
    mine, entries = cleaner_with_entries(home, 1)
    shared = {"environ": home.environ, "clock": home.clock}
    careful = Cleaner(Config(keep=["store"]), adapters=home.adapters, **shared)
    plain = Cleaner(Config(), **shared)
    chosen = [
        [found.path for found in one.scan(home.path).select()] for one in (careful, mine, plain, careful)
    ]
    assert chosen == [[], entries, [], []]


def test_bad_input_is_an_exception(home):
    with pytest.raises(InputError, match="check the path"):
        home.scan("missing")


EMBEDDER = """
    import gc, json, locale, logging, os, signal, sys, threading, warnings

    def state():
        mask = os.umask(0o22)
        os.umask(mask)
        return repr([
            dict(os.environ), os.getcwd(), mask, os.nice(0), sys.path, sys.dont_write_bytecode, sys.stdout,
            sys.excepthook, sys.getrecursionlimit(), gc.get_threshold(), gc.get_freeze_count(),
            logging.root.handlers, logging.root.level, warnings.filters, locale.setlocale(locale.LC_ALL),
            [signal.getsignal(number) for number in signal.Signals], signal.pthread_sigmask(0, []),
            sorted(os.listdir("/proc/self/fd")),
        ])

    forks, before = [], state()
    sys.addaudithook(lambda event, _: event.startswith("os.fork") and forks.append(event))
    import cleanfw
    on_import = [name for name in sys.modules if name.startswith(("cleanfw.", "attr", "pluggy"))]
    from cleanfw import *
    from cleanfw.testing import FakeClock
    cleaner = Cleaner(clock=FakeClock())
    run = cleaner.apply(cleaner.plan(cleaner.scan(cleaner.home)))
    cleaner.history()
    result = {
        "removed": [outcome.path.name for outcome in run.outcomes if outcome.ok],
        "on import": on_import,
        "interface": [name for name in ("click", "rich", "textual") if name in sys.modules],
        "forks": forks,
        "same state": state() == before,
    }
    print(json.dumps(result), end="")
"""


def test_a_whole_clean_leaves_the_process_as_it_was_and_prints_nothing(home):
    python_repository(home, "app")
    printed = home.run(
        "sh", "-c", '"$@" 2>&1', "-", sys.executable, "-Wdefault", "-c", textwrap.dedent(EMBEDDER)
    )
    expected = {"removed": ["__pycache__"], "on import": [], "interface": [], "forks": [], "same state": True}
    assert json.loads(printed) == expected
