"""An ordinary user among processes that they cannot read, and root on that user's behalf."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from cleanfw import Command, Config, Hazard, UnavailableError
from cleanfw._system import processes
from cleanfw._system.programs import Programs
from cleanfw._system.user import User
from support.cli import cleanfw
from support.faults import (
    USER,
    Workshop,
    become_user,
    drop_capabilities,
    give_away,
    in_child,
    names_in,
    other_process,
    statuses,
)
from support.projects import TRASH, python_repository, trashed
from support.tools import needs_root

SUDO = {"SUDO_UID": str(USER), "SUDO_GID": str(USER)}
list_every_process = processes.list_processes


def furnish(shop):
    python_repository(shop, "p"), trashed(shop, "old"), shop.write("app.log")
    return shop


@pytest.fixture
def open_folder():
    """Unlike pytest's own folders, one that another user can enter."""
    needs_root()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


@pytest.fixture
def theirs(open_folder, shop):
    # The interpreter may lie where only root can read, so a rehearsal imports all that is needed.
    furnish(shop).clean(), shop.remove("app.log"), shop.cleaner().undo()
    home = furnish(Workshop(open_folder / "home"))
    give_away(home.path)
    return home


def not_theirs(home):
    return [
        path for path in home.path.rglob("*") if (path.lstat().st_uid, path.lstat().st_gid) != (USER, USER)
    ]


def test_recommendations_come_though_other_processes_are_unreadable(theirs, monkeypatch):
    def scenario():
        theirs.assert_verdict("p/pkg/__pycache__", "recommended", because="the observation is incomplete")
        theirs.config = Config(strict_processes=True)
        theirs.assert_verdict("p/pkg/__pycache__", "blocked", because="strict-processes")
        theirs.config = None
        assert statuses(theirs.clean()) == {"__pycache__": "deleted", "old": "deleted"}
        assert theirs.remove("app.log").ok and theirs.cleaner().undo().ok

    monkeypatch.setattr(processes, "list_processes", list_every_process)
    in_child(scenario, become_user)


def test_a_file_that_an_unreadable_process_has_open_stays(theirs):
    # Anyone can read a command line, so that must not give the file away.
    backwards = str(theirs / TRASH / "files/old")[::-1]
    with other_process("held = open(sys.argv[1][::-1])", backwards):
        run = in_child(theirs.clean, become_user)
    assert statuses(run) == {"old": "skipped", "__pycache__": "deleted"}
    assert "open in another process" in run.outcomes[0].reason


@pytest.mark.parametrize("environ", [SUDO, {}], ids=["sudo", "su, keeping HOME"])
def test_root_leaves_nothing_of_its_own_in_the_home(theirs, environ):
    shutil.rmtree(theirs / ".local")
    for arguments in (
        ("plan", "p", "-o", "plan.toml"),
        ("apply", "--yes", "plan.toml"),
        ("remove", "--yes", "app.log"),
        ("config", "keep", "p"),
    ):
        cleanfw(theirs, *arguments, env=environ)
    assert not (theirs / "p/pkg/__pycache__").exists() and names_in(theirs / TRASH / "files") == ["app.log"]
    assert not_theirs(theirs) == []
    assert in_child(theirs.cleaner().undo, become_user).ok


def test_sudo_puts_no_file_of_roots_in_the_users_trash(theirs, open_folder):
    theirs.environ |= SUDO
    log = theirs.write(open_folder / "system.log")
    assert "not yours" in theirs.remove(log).outcomes[0].reason and not_theirs(theirs) == []
    assert theirs.remove(log, permanent=True).ok and not log.exists()


def test_under_sudo_the_history_and_undo_have_only_the_users_rights(theirs, open_folder):
    theirs.environ |= SUDO
    theirs.remove("app.log")
    theirs.path.chmod(0o555)
    assert statuses(theirs.cleaner().undo()) == {"app.log": "failed"}

    theirs.path.chmod(0o755)
    (open_folder / "roots").mkdir(0o775)
    (open_folder / "roots").chmod(0o775)
    shutil.rmtree(theirs / ".local/state")
    (theirs / ".local/state").symlink_to(open_folder / "roots")
    run = in_child(theirs.clean, lambda: os.setgroups([0]))
    assert run.ok and "history could not be written" in run.warnings[0]
    assert names_in(open_folder / "roots") == []


def test_root_that_may_not_change_its_user_says_so(open_folder):
    shop = Workshop(open_folder / "home")
    shop.environ |= SUDO
    shop.built("out"), shop.write("app.log")

    def scenario():
        run = shop.clean()
        assert run.ok and f"may not act as user {USER}" in run.warnings[0]
        assert "may not act as user" in shop.remove("app.log").outcomes[0].reason
        assert (os.geteuid(), os.getegid()) == (0, 0)

    in_child(scenario, drop_capabilities)
    assert names_in(shop.path) == ["app.log", "work"]


@pytest.mark.parametrize("uid", ["", "x", "-1", "9" * 5000, "4294967295"])
def test_a_meaningless_sudo_uid_is_ignored(home, uid):
    assert User.of({**home.environ, "SUDO_UID": uid}).uid == os.geteuid()


def program(path, mode=0o755):
    path.parent.mkdir(exist_ok=True)
    path.write_text('#!/bin/sh\necho "$(id -u) $HOME $LD_LIBRARY_PATH"\n')
    path.chmod(mode)
    return path


def sudo_programs(top):
    path = f"{top}/bin:/usr/bin:/bin"
    return Programs(User.of({"HOME": f"{top}/home", "PATH": path, "LD_LIBRARY_PATH": f"{top}/lib", **SUDO}))


def link_through_a_users_folder(top):
    (top / "theirs").mkdir()
    (top / "theirs/hop").symlink_to(program(top / "real/tool"))
    give_away(top / "theirs")
    (top / "bin").mkdir()
    (top / "bin/tool").symlink_to("../theirs/hop")


def users_link_in_a_sticky_folder(top):
    top.chmod(0o1777)
    (top / "bin").symlink_to(program(top / "real/tool").parent)
    os.chown(top / "bin", USER, USER, follow_symlinks=False)


@pytest.mark.parametrize(
    "plant",
    [
        lambda top: os.chown(program(top / "bin/tool"), USER, USER),
        lambda top: os.chown(program(top / "bin/tool").parent, USER, USER),
        lambda top: os.chown(program(top / "bin/tool", 0o775), 0, USER),
        lambda top: program(top / "bin/tool", 0o777),
        lambda top: program(top / "bin/tool").parent.chmod(0o1777),
        link_through_a_users_folder,
        users_link_in_a_sticky_folder,
    ],
)
def test_sudo_runs_no_program_that_the_user_can_replace(open_folder, plant):
    plant(open_folder)
    with pytest.raises(UnavailableError, match="only root can write"):
        sudo_programs(open_folder).run(Command(["tool"], privileged=True))


def test_sudo_runs_a_program_as_the_user_unless_it_needs_root(open_folder):
    (open_folder / "bin").symlink_to(program(open_folder / "real/tool").parent.name)
    programs = sudo_programs(open_folder)
    assert programs.run(Command(["tool"])).stdout.decode().split() == [str(USER), f"{open_folder}/home"]
    as_root = programs.run(Command(["tool"], privileged=True, hazards=[Hazard.DESTRUCTIVE]))
    assert as_root.stdout.decode().split() == ["0", os.path.expanduser("~root")]
