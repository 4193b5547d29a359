import pytest

from support.conda_channel import channel, pixi_project, pixi_project_from
from support.edits import EDITS
from support.environments import assert_kept
from support.python_index import serving


def test_an_environment_goes_without_the_settings_beside_it_and_comes_back(home):
    with serving(channel()) as address:
        prefix = pixi_project_from(home, f"{address}/c")
        settings = home.write("p/.pixi/config.toml", "")
        home.assert_verdict(prefix, "recommended", because="matches pixi.lock")

        home.clean()
        assert (prefix.exists(), settings.exists()) == (False, True)
        cleaner = home.cleaner()
        (outcome,) = cleaner.restore(cleaner.plan_restore(prefix)).outcomes

    assert outcome.status == "restored"
    assert home.run(prefix / "bin/alpha") == "1\n"


@pytest.mark.parametrize("change", EDITS)
def test_no_edit_is_lost(home, change):
    prefix = pixi_project(home)
    EDITS[change](prefix / "bin/alpha")
    reasons = [home.explain(prefix).reason, *(outcome.reason for outcome in home.clean(prefix).outcomes)]
    assert prefix.exists()
    assert ("bin/mine.txt" if change in ("added", "moved in") else "bin/alpha") in reasons[-1]


def test_a_package_must_be_in_todays_lockfile_or_a_committed_one(home):
    prefix = pixi_project(home)
    lock = home / "p/pixi.lock"
    lock.write_text(lock.read_text().replace("sha256: ", "sha256: 0"))
    home.assert_verdict(prefix, "recommended")
    (home / "p/.git").rename(home / "history")
    home.commit("p")
    assert_kept(home, "1 package is not in pixi.lock: alpha", prefix)
