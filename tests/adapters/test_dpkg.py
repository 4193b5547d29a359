import pytest

from support.apt_root import AptRoot
from support.projects import bytecode


@pytest.fixture
def system(home):
    apt = AptRoot(home)
    apt.publish("alpha", files=["var/log/alpha/shipped.log", "lib/alpha/helper", "usr/bin/tool"])
    apt.get("update")
    (apt.path / "usr/lib").mkdir(parents=True)
    (apt.path / "lib").symlink_to("usr/lib")
    apt.get("install", "alpha")
    home.environ["DPKG_ROOT"] = str(apt.path)
    return apt


@pytest.mark.parametrize(
    "path", ["usr/share/alpha/data", "usr/share/alpha", "var/log/alpha/shipped.log", "usr/lib/alpha/helper"]
)
def test_what_a_package_installed_is_blocked(home, system, path):
    home.assert_verdict(system.path / path, "blocked", because="the package alpha")


def test_a_diverted_file_and_the_database_are_blocked(home, system):
    home.run("dpkg-divert", f"--root={system.path}", "--local", "--rename", "/usr/bin/tool")
    home.assert_verdict("root/usr/bin/tool.distrib", "blocked", because="the package alpha")
    home.assert_verdict("root/var/lib/dpkg/status", "blocked", because="dpkg's record")


def test_other_files_in_a_packages_folder_are_not(home, system):
    home.assert_verdict(home.write("root/var/log/alpha/today.log"), "manual-only")


def test_bytecode_that_a_package_ships_stays(home):
    apt = AptRoot(home)
    shipped, own = (bytecode(home, f"root/opt/{name}") for name in ("shipped", "own"))
    apt.publish("alpha", files=["opt/shipped/mod.py"])
    apt.get("update")
    apt.get("install", "alpha")
    with (apt.path / "var/lib/dpkg/info/alpha.list").open("a") as listing:
        listing.write(f"/{next(shipped.iterdir()).relative_to(apt.path)}\n")
    home.environ["DPKG_ROOT"] = str(apt.path)
    home.clean("root/opt")
    assert any(shipped.iterdir()) and not own.exists()


def test_bytecode_compiled_from_a_packages_source_is_for_review(home, system):
    home.assert_verdict(bytecode(home, "root/usr/lib/alpha"), "manual-only", because="the package alpha")


def test_a_list_that_cannot_be_read_holds_back_only_what_dpkg_might_own(home, system):
    (system.path / "var/lib/dpkg/info/broken.list").mkdir()
    home.assert_verdict(bytecode(home, "root/opt/app"), "manual-only", because="file lists")
    home.assert_verdict(bytecode(home, "app"), "recommended")


def test_termuxs_prefix_is_protected_but_for_its_temporary_folder(home):
    home.write("usr/var/lib/dpkg/status", "")
    home.environ["PREFIX"] = f"{home / 'usr'}/"
    home.assert_verdict(bytecode(home, "usr/lib/python3"), "blocked", because="Termux")
    home.assert_verdict(home.write("usr/etc/old.log"), "blocked", because="Termux")
    assert home.assert_verdict(home.write("usr/tmp/scrap"), "manual-only").category == "temporary"


@pytest.mark.parametrize("prefix", ["{}/local", "{}", "/usr/local", "/", "local", ""])
def test_a_makefiles_prefix_changes_nothing(home, prefix):
    cache = bytecode(home, "local/src/app")
    home.environ["PREFIX"] = prefix.format(home.path)
    home.assert_verdict(cache, "recommended")
    assert home.cleaner().roots("dpkg") == []
