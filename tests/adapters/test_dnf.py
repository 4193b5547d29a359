import os
import shutil

import pytest

from support.edits import EDITS
from support.system_roots import filled_dnf

ALPHA, BETA = (f"{name}-1-1.noarch.rpm" for name in ("alpha", "beta"))


@pytest.mark.parametrize(
    "options", [(), ("--general-compress-type=xz",), ("--zck",), ("--zck", "--zck-dict-dir=words")]
)
def test_listed_archives_go_and_a_changed_or_foreign_one_stays(home, options):
    home.write("words/primary.xml.zdict", '<package type="rpm"><name>alpha</name><arch>noarch</arch>' * 9)
    packages = filled_dnf(home, *options)
    if "--zck" in options:  # not every build of dnf fetches this form, which is Fedora's
        for index in packages.parent.glob("repodata/*primary*"):
            index.unlink()
        shutil.copy(
            next(home.path.glob("repository/repodata/*primary.xml.zck")), packages.parent / "repodata"
        )
    mine = home.write(packages / "mine-1-1.noarch.rpm")
    EDITS["cp -p"](packages / BETA)
    home.clean()
    assert set(packages.iterdir()) == {packages / BETA, mine}
    assert (home / "repository/noarch" / ALPHA).exists()
    home.assert_verdict(packages / BETA, "manual-only", because="differs")


def test_archives_stay_while_dnf_runs_and_once_their_repository_is_given_up(home):
    packages = filled_dnf(home)
    home.assert_verdict(packages / ALPHA, "recommended")
    lock = home.write("root/var/cache/dnf/download_lock.pid", "1")
    home.assert_verdict(packages / ALPHA, "manual-only", because="holds the lock")
    lock.unlink()

    earlier = shutil.copytree(packages.parent, packages.parent.with_name(f"test-{'0' * 16}"))
    os.utime(earlier / "repodata", (1e9, 1e9))
    home.assert_verdict(earlier / "packages" / ALPHA, "manual-only", because="no longer uses")
    (home / "root/etc/yum.repos.d/test.repo").unlink()
    home.assert_verdict(packages / ALPHA, "manual-only", because="no longer uses")
