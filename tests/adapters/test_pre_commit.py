import shutil

import pytest

from support.edits import EDITS
from support.python_index import SITE, index, project
from support.tools import needs

STORE = ".cache/pre-commit"


def install(home, language="system", name="hook"):
    """Run a hook from a repository of its own, and return pre-commit's clone of that."""
    needs("pre-commit")
    project(home, name, [])
    home.write(f"{name}/.pre-commit-hooks.yaml", f"- {{id: h, name: h, entry: 'true', language: {language}}}")
    home.commit(name)
    commit = home.run("git", "rev-parse", "HEAD", cwd=name).strip()
    hook = f"{{repo: {home / name}, rev: '{commit}', hooks: [{{id: h}}]}}"
    home.write(f"{name}-user/.pre-commit-config.yaml", f"repos: [{hook}]")
    home.commit(f"{name}-user")
    before = set(home.path.glob(f"{STORE}/repo*"))
    run(home, name)
    (clone,) = set(home.path.glob(f"{STORE}/repo*")) - before
    return clone


def run(home, name="hook"):
    assert "Passed" in home.run("pre-commit", "run", "--all-files", cwd=f"{name}-user")


def test_clones_go_with_their_rows_and_patches_stay(home):
    clone, edited = install(home), install(home, name="other")
    (edited / "backend.py").write_text("mine")
    patch = home.write(f"{STORE}/patch1700000000-42")

    home.clean(STORE)

    assert [path.exists() for path in (clone, edited, patch)] == [False, True, True]
    run(home)
    run(home, "other")
    assert len(list(home.path.glob(f"{STORE}/repo*"))) == 2


def test_an_environment_goes_only_whole_and_unchanged(home):
    with index(home):
        clone = install(home, "python")
    (site,) = clone.glob(f"py_env-*/{SITE}")
    mine = home.write(site / "mine.py")
    assert home.assert_verdict(site, "manual-only", because="mine.py").path == clone
    assert [finding.path for finding in home.scan(STORE).findings if finding.verdict != "blocked"] == [clone]
    mine.unlink()
    home.clean(STORE)
    assert not clone.exists()


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_clone_stays(home, edit):
    clone = install(home)
    EDITS[edit](clone / "backend.py")
    home.assert_verdict(clone, "manual-only", because="file was")


@pytest.mark.parametrize(
    ("change", "because"),
    [
        (lambda home, clone: home.commit(clone), "commits that were made here"),
        (lambda home, clone: shutil.rmtree(home / "hook"), "last copy"),
        (lambda home, clone: (home / STORE / "db.db").unlink(), "does not say where it came from"),
    ],
)
def test_a_clone_that_may_be_the_last_copy_stays(home, change, because):
    clone = install(home)
    home.assert_verdict(clone, "recommended")
    change(home, clone)
    home.assert_verdict(clone, "manual-only", because=because)
