import shutil

import pytest

from support.system_roots import filled_flatpak, flatpak


@pytest.fixture(autouse=True)
def _filled(home):
    filled_flatpak(home)


def runtimes(home):
    return sorted(flatpak(home, "--user", "list", "--runtime", "--columns=application").split())


def findings(home):
    return [one for one in home.scan().findings if one.adapter == "flatpak"]


def test_an_unused_runtime_goes_and_comes_back_while_the_rest_stays(home):
    data = home.write(".var/app/org.test.AppOld/data/letter.txt")
    (found,) = findings(home)
    assert found.verdict == "recommended" and 30_000 <= found.bytes < 40_000
    assert len(runtimes(home)) == 3

    assert home.clean().ok

    assert runtimes(home) == ["org.test.Pinned", "org.test.Used"] and data.exists()
    flatpak(home, *found.restore.split()[1:], "--noninteractive")
    assert "org.test.Old" in runtimes(home)


def test_a_runtime_that_was_pinned_after_the_plan_stays(home):
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(home.path))
    flatpak(home, "--user", "pin", "runtime/org.test.Old/*/*")
    assert [outcome.status for outcome in cleaner.apply(plan).outcomes] == ["skipped"]
    assert "org.test.Old" in runtimes(home)


def test_a_runtime_stays_whose_remote_is_gone(home):
    shutil.rmtree(home / "remote")
    (found,) = findings(home)
    assert found.verdict == "manual-only" and "remote is gone" in found.reason


def test_a_missing_flatpak_is_reported(home):
    home.environ["PATH"] = str(home / "nothing")
    assert any("flatpak is not on PATH" in str(warning) for warning in home.scan().warnings)
