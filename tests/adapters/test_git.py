import os
import random
import shutil
import subprocess

import pytest

from cleanfw import Config
from support.projects import bytecode, python_repository

CACHE = "p/pkg/__pycache__"


def git(home, *arguments, cwd="p"):
    return home.run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments, cwd=cwd)


def test_tracked_content_and_administration_data_are_blocked(home):
    python_repository(home, "p")
    for path in ("p", "p/pkg", "p/pkg/mod.py", "p/.git", "p/.git/HEAD"):
        assert home.assert_verdict(path, "blocked").category == "source"
    assert home.assert_verdict(CACHE, "recommended").project == home / "p"


def test_a_force_added_file_protects_what_holds_it(home):
    python_repository(home, "p")
    git(home, "add", "--force", "pkg")
    home.assert_verdict(CACHE, "blocked", because="Git tracks")


def test_being_ignored_proves_nothing(home):
    home.write("p/.gitignore", ".env\ndist\n")
    home.commit("p")
    home.write("p/.env")
    home.write("p/dist/release.bin")
    home.assert_verdict("p/.env", "manual-only", because="no producer")
    finding = home.assert_verdict("p/dist/release.bin", "manual-only", because="ignored by Git")
    assert (finding.path, finding.category) == (home / "p/dist", "uncertain-purpose")
    assert finding in home.scan().findings


@pytest.mark.parametrize(
    "rules", ["p/pkg/.gitignore", "p/.git/info/exclude", ".config/git/ignore", "global-rules"]
)
def test_every_source_of_ignore_rules_counts(home, rules):
    home.write("p/pkg/mod.py")
    home.commit("p")
    bytecode(home, "p/pkg")
    home.assert_verdict(CACHE, "manual-only", because="does not ignore")
    home.write(rules, "__pycache__/\n")
    if rules == "global-rules":
        home.write(".gitconfig", "[core]\nexcludesFile = ~/global-rules\n")
    home.assert_verdict(CACHE, "recommended")


def test_a_nested_negation_un_ignores(home):
    python_repository(home, "p")
    home.write("p/pkg/.gitignore", "!__pycache__/\n")
    home.assert_verdict(CACHE, "manual-only", because="does not ignore")


def test_a_submodule_has_its_own_index_and_rules(home):
    python_repository(home, "library")
    home.write("p/.gitignore", "*.pyc\n")
    home.commit("p")
    git(home, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(home / "library"), "sub")
    bytecode(home, "p/sub/pkg")
    home.assert_verdict("p/sub/pkg/__pycache__", "recommended")
    git(home, "add", "--force", "pkg", cwd="p/sub")
    home.assert_verdict("p/sub/pkg/__pycache__", "blocked")
    (home / "p/sub/.git").unlink()
    home.assert_verdict("p/sub/pkg/__pycache__", "blocked", because="not checked out")


def test_a_linked_worktree_has_its_own_index_even_after_a_move(home):
    python_repository(home, "p")
    git(home, "worktree", "add", "--quiet", "../linked")
    (home / "linked").rename(home / "moved")
    bytecode(home, "moved/pkg")
    home.assert_verdict("moved/pkg/__pycache__", "recommended")
    home.assert_verdict("p/.git/worktrees", "blocked", because="administration")
    git(home, "add", "--force", "pkg", cwd="moved")
    home.assert_verdict("moved/pkg/__pycache__", "blocked")
    home.assert_verdict(CACHE, "recommended")


@pytest.mark.parametrize(
    "variant",
    [
        ("update-index", "--split-index"),
        ("update-index", "--index-version", "4"),
        ("sparse-checkout", "set", "--cone", "--sparse-index", "pkg", "kept"),
        "sha256",
    ],
    ids=str,
)
def test_unusual_repositories_are_read(home, variant):
    if variant == "sha256":
        home.run("git", "init", "--quiet", "--object-format=sha256", "p")
    home.write("p/elsewhere/file")
    python_repository(home, "p")
    bytecode(home, "p/kept")
    git(home, "add", "--force", "kept")
    git(home, "commit", "--quiet", "--message=bytecode")
    if variant != "sha256":
        git(home, *variant)
    home.assert_verdict(CACHE, "recommended")
    home.assert_verdict("p/kept/__pycache__", "blocked")


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: os.truncate(folder / "index", (folder / "index").stat().st_size - 40),
        lambda folder: os.truncate(folder / "index", 0),
        lambda folder: (folder / "index").unlink(),
        lambda folder: (folder / "HEAD").unlink(),
        lambda folder: (folder / "config").write_text("[core]\nrepositoryformatversion = 0\nworktree = /\n"),
    ],
    ids=["truncated index", "empty index", "no index", "no HEAD", "work tree elsewhere"],
)
def test_a_work_tree_whose_state_is_unknown_stays_source_bearing(home, damage):
    home.write("outer/.gitignore", "*\n")
    home.commit("outer")
    python_repository(home, "outer/p")
    damage(home / "outer/p/.git")
    report = home.scan()
    assert not report.select()
    assert any("cannot be established" in warning for warning in report.warnings)
    assert home.assert_verdict("outer/p/pkg/mod.py", "blocked").ownership == "incomplete"


@pytest.mark.parametrize("cause", ["disabled", "missing"])
def test_without_git_repositories_are_unavailable_and_not_unprotected(home, cause):
    python_repository(home, "p")
    bytecode(home, "loose")
    if cause == "disabled":
        home.config = Config(disabled_adapters=["git"])
    else:
        home.environ["PATH"] = "/nonexistent"
    assert home.assert_verdict(CACHE, "blocked").ownership == "unavailable"
    assert [finding.path for finding in home.scan().select()] == [home / "loose/__pycache__"]


def test_in_a_dotfiles_repository_only_tracked_files_count(home):
    bytecode(home, "a")
    bytecode(home, "b")
    home.run("git", "init", "--quiet")
    home.run("git", "add", "b")
    home.assert_verdict("a/__pycache__", "recommended")
    home.assert_verdict("b/__pycache__", "blocked")


@pytest.mark.parametrize("bare", [(), ("--bare",)])
def test_an_item_that_holds_a_repository_is_blocked(home, bare):
    home.write("p/.gitignore", "out\n")
    home.commit("p")
    home.run("git", "init", "--quiet", *bare, "p/out/deep/clone")
    home.assert_verdict("p/out", "blocked", because="repository")


def test_a_scan_runs_no_configured_program_and_writes_nothing(home):
    python_repository(home, "p")
    hook = home.write("hook", f"#!/bin/sh\ntouch {home / 'ran'}\n")
    hook.chmod(0o755)
    home.write("p/.gitattributes", "* filter=x\n")
    for key in ("core.fsmonitor", "filter.x.clean", "core.pager"):
        git(home, "config", key, str(hook))
    os.utime(home / "p/pkg/mod.py")
    before = home.snapshot()
    home.assert_verdict(CACHE, "recommended")
    assert home.snapshot() == before


def test_inherited_git_variables_do_not_hide_tracked_files(home):
    python_repository(home, "p")
    git(home, "add", "--force", "pkg")
    home.environ |= {"GIT_INDEX_FILE": str(home / "none"), "GIT_DIR": str(home / "none")}
    home.assert_verdict(CACHE, "blocked", because="Git tracks")


@pytest.mark.parametrize(
    ("marker", "program"), [(".hg", "hg"), (".svn", "svn"), (".jj", "jj"), ("CVS", "cvs")]
)
def test_another_vcs_is_manual_only_with_a_warning_and_never_run(home, marker, program):
    home.write(f"p/{marker}/Root")
    bytecode(home, "p/pkg")
    home.write(f"bin/{program}", f"#!/bin/sh\ntouch {home / 'ran'}\n").chmod(0o755)
    home.environ["PATH"] = f"{home / 'bin'}:{home.environ['PATH']}"
    home.assert_verdict(CACHE, "manual-only", because="only Git is supported")
    home.assert_verdict(f"p/{marker}", "blocked")
    assert any("unsupported VCS" in warning for warning in home.scan().warnings)
    assert not (home / "ran").exists()


@pytest.mark.parametrize("lookalike", ["p/_darcs", "p/CVS/applicant.pdf"])
def test_a_name_alone_makes_no_working_copy(home, lookalike):
    home.write(lookalike)
    home.assert_verdict(bytecode(home, "p/pkg"), "recommended")


def test_last_use_includes_the_index(home):
    cache = python_repository(home, "p")
    for path in (cache.parents[1], *cache.parents[1].rglob("*")):
        os.utime(path, (1e9, 1e9))
    os.utime(home / "p/.git/index", (1.5e9, 1.5e9))
    assert home.explain(CACHE).last_used.timestamp() == 1.5e9


PACKAGES = ["a", "a/b", "a/b/c", "d", "d/b", ":e", "caf\udce9 x"]
RULES = [
    "__pycache__",
    "__pycache__/",
    "/__pycache__",
    "*.pyc",
    "b/",
    "/a",
    "**/b/__pycache__",
    "d/*",
    "mod.*",
    "*",
    "*/",
]


@pytest.mark.parametrize("seed", range(40))
def test_ignored_and_tracked_status_agree_with_git(home, seed):
    """The product asks `ls-files`; the expectation comes from `check-ignore` and from what was added."""
    chance = random.Random(seed)
    home.run("git", "init", "--quiet", "p")
    files = {package: next(bytecode(home, f"p/{package}").iterdir()) for package in PACKAGES}
    for rules in (
        "p/.gitignore",
        "p/a/.gitignore",
        "p/d/b/.gitignore",
        "p/.git/info/exclude",
        ".config/git/ignore",
    ):
        lines = [chance.choice(["", "", "!"]) + chance.choice(RULES) for _ in range(chance.randrange(3))]
        home.write(rules, chance.choice(["\n", "\r\n"]).join([*lines, ""]))
    tracked = chance.sample(PACKAGES, chance.randrange(3))
    for package in tracked:
        git(home, "add", "--force", *chance.choice([(), ("--intent-to-add",)]), str(files[package]))
    asked = subprocess.run(
        [shutil.which("git"), "check-ignore", "--no-index", "-z", "--stdin"],
        input=b"".join(os.fsencode(path) + b"\0" for path in files.values()),
        cwd=home / "p",
        env=home.environ,
        capture_output=True,
    )
    assert asked.returncode in (0, 1)
    ignored = os.fsdecode(asked.stdout).split("\0")

    expected = {
        file.parent: "blocked"
        if package in tracked
        else "recommended"
        if str(file) in ignored
        else "manual-only"
        for package, file in files.items()
    }
    assert {one.path: one.verdict for one in home.scan().findings if one.adapter == "bytecode"} == expected


@pytest.mark.parametrize("bare", ["w", "w/.bare"])
def test_a_worktree_among_a_bare_clones_folders_is_an_ordinary_one(home, bare):
    python_repository(home, "p")
    home.run("git", "clone", "--quiet", "--bare", "p", bare)
    if bare != "w":
        home.write("w/.git", "gitdir: ./.bare\n")
    git(home, "worktree", "add", "--quiet", "-b", "work", "work", cwd="w")
    home.assert_verdict(bytecode(home, "w/work/pkg"), "recommended")
    home.write("w/work/draft")
    home.assert_verdict("w/work/pkg/mod.py", "blocked")
    home.assert_verdict(f"{bare}/objects", "blocked")


def test_an_empty_git_folder_and_a_deprecated_setting_block_nothing(home):
    python_repository(home, "p")
    (home / ".git").mkdir()
    home.write(".gitconfig", "[core]\nfsyncObjectFiles = true\n")
    home.assert_verdict(CACHE, "recommended")


def test_a_linked_ignore_file_casts_doubt_only_on_its_folder(home):
    python_repository(home, "p")
    inner = bytecode(home, "p/sub")
    home.assert_verdict(inner, "recommended")
    (home / "p/sub/.gitignore").symlink_to("../.gitignore")
    home.assert_verdict(inner, "manual-only", because="cannot read its .gitignore")
    home.assert_verdict(CACHE, "recommended")


@pytest.mark.parametrize(
    ("complaint", "verdict"),
    [
        (
            "ERROR: ld.so: object 'a.so' from /etc/ld.so.preload cannot be preloaded (x): ignored.",
            "recommended",
        ),
        ("warning: could not open directory 'data/': Permission denied", "recommended"),
        ("warning: could not open directory 'pkg/': Permission denied", "manual-only"),
        ("warning: could not open directory 'da?ta/': Permission denied", "blocked"),
        ("warning: unable to access '.git/info/exclude': Permission denied", "blocked"),
    ],
)
def test_a_complaint_counts_only_for_what_it_bears_on(home, complaint, verdict):
    python_repository(home, "p")
    home.write("p/data/file")
    home.write("bin/git", f'#!/bin/sh\necho "{complaint}" >&2\nexec {shutil.which("git")} "$@"').chmod(0o755)
    home.environ["PATH"] = f"{home / 'bin'}:{os.defpath}"
    home.assert_verdict(CACHE, verdict, because="" if verdict == "recommended" else "Permission denied")
