import gzip
import os
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanfw import RefusedError
from cleanfw_adapters.system.apt.autoremove import installed_size
from cleanfw_adapters.system.apt.layout import command
from cleanfw_adapters.system.apt.stanzas import stanzas
from support.apt_root import AptRoot
from support.cli import cleanfw, cleanfw_json, without_capabilities
from support.holding import lock_held
from support.tools import needs_root


def filled(apt):
    apt.publish("alpha", "2:1.0+b1", fields="Depends: beta\n")
    apt.publish("beta")
    apt.publish("gamma")
    apt.get("update")
    apt.get("install", "--download-only", "alpha", "gamma")
    return apt


@pytest.fixture
def apt(home):
    return filled(AptRoot(home))


@pytest.fixture
def orphaned(apt):
    apt.get("install", "alpha", "gamma")
    apt.get("remove", "alpha")
    return apt


def debs(apt):
    return sorted(path.name.partition("_")[0] for path in apt.archives.glob("*.deb"))


def spy(home, program, script):
    """Puts a script in front of one of apt's programs."""
    home.write(f"bin/{program}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    home.environ["PATH"] = f"{home / 'bin'}:{home.environ['PATH']}"


def test_listed_archives_go_and_apt_installs_them_again(home, apt):
    foreign = [
        home.write(apt.archives / name) for name in ("mine_9_all.deb", "notes.txt", "partial/a_1_all.deb")
    ]
    home.clean()
    assert debs(apt) == ["mine"]
    assert all(path.exists() for path in (*foreign, apt.archives / "lock"))
    home.assert_verdict(foreign[0], "manual-only", because="only copy")
    apt.get("install", "alpha")
    assert apt.installed() == {"alpha", "beta"}


def test_an_archive_of_the_same_size_with_other_content_stays(home, apt):
    deb = apt.archives / "beta_1.0_all.deb"
    deb.write_bytes(deb.read_bytes()[:-1] + b"!")
    home.assert_verdict(deb, "manual-only", because="differs")


def test_a_large_archive_is_hashed_before_removal(home, apt):
    size = 9 << 20
    for path in (apt.repository / "big.deb", apt.archives / "big_1_all.deb"):
        home.write(path, bytes(size))
    with (apt.repository / "Packages").open("a") as index:
        index.write(
            f"Package: big\nVersion: 1\nArchitecture: all\nFilename: big.deb\n"
            f"Size: {size}\nSHA256: {'0' * 64}\n"
        )
    os.utime(apt.repository / "Packages", (home.clock.now() + 5,) * 2)
    apt.get("update")
    assert any("differs" in outcome.reason for outcome in home.clean().outcomes)
    assert debs(apt) == ["big"]


def test_compressed_lists_are_read(home, apt):
    (listing,) = apt.path.glob("var/lib/apt/lists/*Packages")
    listing.with_name(f"{listing.name}.gz").write_bytes(gzip.compress(listing.read_bytes()))
    listing.unlink()
    home.clean()
    assert debs(apt) == []


def test_archives_of_a_source_that_was_removed_stay(home, apt):
    apt.sources.write_text("")
    home.assert_verdict(apt.archives / "beta_1.0_all.deb", "manual-only", because="apt update")


def test_a_local_repository_must_have_a_copy_of_its_own(home, apt):
    (apt.repository / "beta.deb").unlink()
    (apt.repository / "gamma.deb").unlink()
    (apt.repository / "gamma.deb").symlink_to(apt.archives / "gamma_1.0_all.deb")
    home.clean("root")
    assert debs(apt) == ["beta", "gamma"]


def test_nothing_goes_while_apt_holds_its_lock(home, apt):
    with lock_held(apt.archives / "lock", "lockf"):
        assert {outcome.status for outcome in home.clean().outcomes} == {"skipped"}
    assert len(debs(apt)) == 3


def test_termux_keeps_its_cache_outside_its_prefix(home):
    apt = filled(AptRoot(home, "com.termux/files/usr", cache="com.termux/cache/it's apt"))
    home.environ["PREFIX"] = str(apt.path)
    home.clean()
    assert debs(apt) == []


def test_an_older_termux_keeps_its_cache_inside_its_prefix(home, apt):
    home.environ["PREFIX"] = str(apt.path)
    home.clean()
    assert debs(apt) == []


def test_a_scan_writes_nothing(home, orphaned):
    for cache in orphaned.archives.parent.glob("*.bin"):
        cache.unlink()
    before = home.snapshot()
    assert [finding.packages for finding in home.scan().findings if finding.packages] == [("beta",)]
    assert home.cleaner().packages("apt").bytes == 40 * 1024
    assert home.snapshot() == before


def test_apt_get_is_not_started_with_nothing_to_ask_about(home):
    apt = AptRoot(home)
    home.write(apt.marks, "Package: a\nAuto-Installed: 0\n")
    spy(home, "apt-get", f"echo >>{home / 'ran'}")
    home.scan()
    assert not (home / "ran").exists()
    home.write(apt.archives / "a_1_all.deb")
    home.scan()
    assert (home / "ran").exists()


def test_a_failing_apt_costs_only_its_own_findings(home, orphaned):
    spy(home, "apt-get", "echo 'E: bad sources' >&2; exit 100")
    home.assert_verdict(orphaned.archives / "beta_1.0_all.deb", "blocked", because="bad sources")
    with pytest.raises(RefusedError, match="bad sources"):
        home.cleaner().packages("apt")
    home.assert_verdict(home.write("other.log"), "manual-only")


def test_ownership_is_incomplete_if_apt_fails_and_unavailable_if_it_is_missing(home, apt):
    archive = apt.archives / "beta_1.0_all.deb"
    spy(home, "apt-get", "exit 100")
    assert home.explain(archive).ownership == "incomplete"
    (home / "bin/apt-get").unlink()
    (home / "bin/apt-config").symlink_to("/usr/bin/apt-config")
    home.environ["PATH"] = str(home / "bin")
    assert home.assert_verdict(archive, "blocked", because="not on PATH").ownership == "unavailable"


def test_only_remove_packages_runs_autoremove(home, orphaned):
    home.assert_verdict(orphaned.marks, "manual-only", because="no longer needed")
    cleanfw(home, "clean", "--yes", home.path)
    cleanfw(home, "remove", "--yes", "--permanent", orphaned.marks, status=1)
    cleanfw(home, "remove", "--packages", "apt", status=2)
    assert orphaned.installed() == {"beta", "gamma"}

    shown = cleanfw(home, "remove", "--packages", "apt", "--yes").stdout
    assert "beta" in shown and "cannot be undone" in shown
    assert orphaned.installed() == {"gamma"}
    assert home.cleaner().packages("apt") is None

    orphaned.get(*home.cleaner().history()[0].outcomes[0].restore.split()[1:])
    assert orphaned.installed() == {"beta", "gamma"}


def test_autoremove_is_refused_if_the_set_has_changed(home, orphaned):
    cleaner = home.cleaner()
    shown = cleaner.packages("apt")
    home.run("apt-mark", "auto", "gamma")
    (outcome,) = cleaner.remove_packages(shown).outcomes
    assert outcome.status == "skipped" and "changed" in outcome.reason
    assert orphaned.installed() == {"beta", "gamma"}


def test_the_set_to_confirm_is_worked_out_with_the_repositories(home):
    apt = AptRoot(home)
    apt.publish("alpha")
    apt.publish("beta", listed_fields="Priority: required\n")
    apt.get("update")
    apt.get("install", "--mark-auto", "alpha", "beta")
    cleaner = home.cleaner()
    shown = cleaner.packages("apt")
    cleaner.remove_packages(shown)
    assert shown.packages == ("alpha",) and apt.installed() == {"beta"}


def test_autoremove_keeps_configuration_files_whatever_apt_is_set_to(home, orphaned):
    home.write(orphaned.path / "etc/apt/apt.conf.d/purge", 'APT::Get::Purge "true";\n')
    assert home.cleaner().packages("apt").packages == ("beta",)


def test_autoremove_fails_cleanly_while_dpkg_is_busy(home, orphaned):
    cleaner = home.cleaner()
    with lock_held(orphaned.path / "var/lib/dpkg/lock-frontend", "lockf"):
        (outcome,) = cleaner.remove_packages(cleaner.packages("apt")).outcomes
    assert outcome.status == "failed" and "lock" in outcome.reason
    assert "beta" in orphaned.installed()


def test_without_privileges_the_findings_say_what_to_do(home, orphaned):
    for folder in (orphaned.archives, orphaned.path / "var/lib/dpkg"):
        folder.chmod(0o555)
    (orphaned.archives / "partial").chmod(0)
    report = cleanfw_json(home, "scan", orphaned.path, prefix=without_capabilities())
    assert not any("partial" in warning for warning in report["warnings"])
    ours = [finding for finding in report["findings"] if finding["adapter"] == "apt" and finding["bytes"]]
    assert {finding["category"] for finding in ours} == {"cache", "package"}
    assert all(one["verdict"] == "manual-only" and "sudo" in one["evidence"][0]["detail"] for one in ours)
    done = cleanfw(home, "remove", "--packages", "apt", "--yes", prefix=without_capabilities(), status=1)
    assert "sudo" in done.stderr
    assert "beta" in orphaned.installed()


def test_under_sudo_the_users_own_apt_settings_never_run_as_root(home):
    needs_root()
    host = SimpleNamespace(stat=os.lstat, path_variable=lambda _: settings)
    settings = home.write("apt.conf", "")
    os.chown(settings, 1000, 1000)
    assert not command(host, "apt-get").privileged
    settings = None
    assert command(host, "apt-get").privileged


def test_fields_come_from_the_packages_own_record():
    text = b"Size: 1\nPackage: a\nDescription: x\n Package: b\n Size: 2\n\n"
    text += b"Package: b\nAuto-Built-Package: a\nSize: 3\n"
    assert [record["Size"] for record in stanzas(text, {b"a", b"b"})] == ["1", "3"]


@given(st.lists(st.binary() | st.sampled_from([b"Package: a\n", b"\n", b"Installed-Size: ", b"7"])))
def test_a_malformed_status_file_gives_a_size(pieces):
    assert installed_size(b"".join(pieces), ("a",)) % 1024 == 0
