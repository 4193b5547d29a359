"""A linked worktree can be picked whole only if its repository has all of its work."""

import shutil

import pytest

from support.cli import cleanfw
from support.projects import bytecode, python_repository


def git(home, *arguments, cwd="tree"):
    return home.run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments, cwd=cwd)


@pytest.fixture
def home(home):
    python_repository(home, "p")
    home.write("p/.gitignore", "__pycache__\n.env\n")
    home.commit("p")
    git(home, "branch", "--move", "main", cwd="p")
    git(home, "worktree", "add", "--quiet", "../tree", cwd="p")
    return home


def edit(home):
    home.write("tree/pkg/mod.py", "x = 2\n")


@pytest.mark.parametrize(
    "steps",
    [
        [edit],
        [edit, ("add", "pkg")],
        [edit, ("commit", "-am", "work")],
        [edit, ("checkout", "--detach"), ("commit", "-am", "work")],
        [edit, ("update-index", "--assume-unchanged", "pkg/mod.py")],
        [edit, ("update-index", "--skip-worktree", "pkg/mod.py")],
        [lambda home: home.write("tree/draft")],
        [lambda home: (home / "tree/pkg/mod.py").unlink()],
        [("worktree", "lock", ".")],
        [("bisect", "start")],
    ],
)
def test_work_in_a_worktree_blocks_it(home, steps):
    assert home.assert_verdict("tree", "manual-only", because="commit is on main").category == "worktree"
    for step in steps:
        step(home) if callable(step) else git(home, *step)
    home.assert_verdict("tree", "blocked")


def test_it_is_finished_once_another_branch_has_moved_past_its_commit(home):
    edit(home)
    home.commit("tree")
    git(home, "merge", "--quiet", "--no-ff", "tree", cwd="p")
    home.assert_verdict("tree", "manual-only", because="commit is on main")
    home.assert_verdict("p", "blocked")


def test_it_names_its_ignored_files_and_its_artifacts_stay_findings(home):
    cache = bytecode(home, "tree/pkg")
    assert home.explain("tree").content == "verified"
    home.write("tree/.env")
    assert home.assert_verdict("tree", "manual-only", because="Git ignores: .env").content == "changed"
    assert cache in [finding.path for finding in home.scan().select()]
    assert home.explain("tree/pkg/mod.py").path == home / "tree"


def test_looking_at_it_runs_no_filter_and_writes_nothing(home):
    git(home, "config", "filter.x.clean", f"touch {home / 'ran'}; cat")
    home.write("p/.git/info/attributes", "* filter=x\n")
    (home / "tree/pkg/mod.py").touch()
    before = home.snapshot()
    home.assert_verdict("tree", "manual-only", because="commit is on main")
    assert home.snapshot() == before


def test_it_comes_back_by_undo_and_by_its_receipt(home):
    cleanfw(home, "remove", "--yes", "tree")
    assert not (home / "tree").exists()
    cleanfw(home, "undo")
    assert git(home, "status", "--short", "--branch") == "## tree\n"
    restore = home.explain("tree").restore
    shutil.rmtree(home / "tree")
    home.run("sh", "-c", restore, cwd="p")
    assert git(home, "status", "--short", "--branch") == "## tree\n"
