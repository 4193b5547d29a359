"""Ctrl-C, and its kin."""

import errno
import os
import signal
import sys
from itertools import count

import pytest

from cleanfw import Command, Hazard
from cleanfw._cli.run_plan import carry_out
from cleanfw._removal import remover
from support.cli import cleanfw, cleanfw_json
from support.faults import Workshop, at_change, in_child, names_in, once_before, statuses
from support.projects import TRASH, trashed
from support.tools import needs


def test_cancelling_at_any_point_tells_the_truth_and_can_be_finished(tmp_path):
    seen = set()
    for step in range(9):
        shop = Workshop(tmp_path / str(step))
        shop.built("a"), shop.built("b")
        plan, asked = shop.plan(), []
        run = in_child(
            lambda shop=shop, plan=plan, asked=asked: shop.apply(plan, cancel=lambda: bool(asked)),
            at_change(step, lambda asked=asked: asked.append(True)),
        )
        assert run.cancelled and not run.ok and shop.cleaner().history()[0].cancelled
        [outcome] = run.outcomes
        seen.add(str(outcome.status))
        assert (shop / "work/a").exists() == (outcome.status == "skipped")
        assert names_in(shop / "work/b") == ["a.o", "sub"]
        assert shop.clean().ok and names_in(shop / "work") == []
    assert seen == {"skipped", "partial", "deleted"}


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_ends_the_command_with_130_and_a_report(home, name):
    needs("strace")
    trashed(home, "old", files=["a/1", "b/2", "c/3"])
    inject = ("-e", "trace=unlinkat", "-e", f"inject=unlinkat:signal={name}:when=2")
    heeding = ("env", "--default-signal", "strace", "-o", os.devnull, *inject)
    done = cleanfw(home, "clean", "--yes", home / TRASH, prefix=heeding, status=130)
    assert "the next clean finishes it" in " ".join(done.stdout.split())
    assert cleanfw_json(home, "history")["runs"][0]["items"][0]["status"] == "partial"
    assert home.clean().ok and names_in(home / TRASH / "files") == []


def test_a_second_ctrl_c_stops_at_once_and_loses_nothing(tmp_path):
    def press_twice():
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    for step in range(7):
        shop = Workshop(tmp_path / str(step))
        shop.built("out"), shop.write("work/notes.txt")
        in_child(lambda shop=shop: interrupted(shop), at_change(step, press_twice))
        assert shop.clean().ok and names_in(shop / "work") == ["notes.txt"]


def clean_as_the_command_does(shop):
    return carry_out(shop.cleaner(), shop.plan(), yes=True, allow_network=False)


def interrupted(shop):
    with pytest.raises(KeyboardInterrupt):
        clean_as_the_command_does(shop)


def managed(shop, script, **options):
    command = Command(
        [sys.executable, "-ISc", script, shop / "work/cache"], hazards=[Hazard.DESTRUCTIVE], **options
    )
    return shop.built("cache", command=command)


def test_one_ctrl_c_lets_a_manager_finish(shop):
    script = "import os, shutil, sys; os.kill(os.getppid(), 2); shutil.rmtree(sys.argv[1])"
    managed(shop, script), shop.built("later")
    run = in_child(lambda: clean_as_the_command_does(shop))
    assert run.cancelled and statuses(run) == {"cache": "deleted"}
    assert names_in(shop / "work") == ["later"]


def test_a_second_ctrl_c_asks_the_manager_to_stop_in_good_order(shop):
    script = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.kill(os.getppid(), signal.SIGINT)
os.kill(os.getppid(), signal.SIGTERM)
signal.sigwait([signal.SIGTERM])
open(sys.argv[1] + "/tidied", "w")
"""
    cache = managed(shop, script)
    in_child(lambda: interrupted(shop))
    assert (cache / "tidied").exists()


def test_a_manager_that_fails_half_way_is_reported_as_partial(shop):
    managed(shop, "import os, sys; os.unlink(sys.argv[1] + '/a.o'); sys.exit('index is corrupt')")
    shop.built("later")
    run = shop.clean()
    assert statuses(run) == {"cache": "partial", "later": "deleted"}
    assert "index is corrupt" in run.outcomes[0].reason
    assert 0 < run.outcomes[0].freed_bytes < run.outcomes[0].bytes


def test_a_manager_that_hangs_is_ended(shop):
    managed(shop, "import signal; signal.pause()", timeout=0.2)
    [outcome] = shop.clean().outcomes
    assert outcome.status == "failed" and "no answer" in outcome.reason


def test_a_disk_error_half_way_leaves_the_rest_aside_for_the_next_run(shop):
    def break_listing():
        real, calls = remover.measure_folder, count()

        def measure_folder(folder):
            if next(calls) == 0:
                raise OSError(errno.EIO, os.strerror(errno.EIO))
            return real(folder)

        remover.measure_folder = measure_folder

    out, _ = shop.built("a"), shop.built("b")
    run = in_child(shop.clean, once_before("os.remove", break_listing))
    assert statuses(run) == {"a": "partial", "b": "deleted"}
    assert "Input/output error; the rest is at" in run.outcomes[0].reason and not out.exists()
    assert shop.clean().ok and names_in(shop / "work") == []
