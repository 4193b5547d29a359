import pytest

BOOK = ".cleanfw-docs.toml"
TEMPORARY = '[[rule]]\nglob = "plans/*.md"\nlifetime = "temporary"\nmax_age_days = 30\n'
DIRECTORIES = TEMPORARY.replace("*.md", "*/")


def tiers(repo, *options):
    return {entry["path"]: entry["safety_tier"] for entry in repo.report(*options)["entries"]}


def test_nothing_expires_without_a_rulebook(repo):
    repo.commit({"plans/a.md": "A"}, days_ago=4000)
    assert repo.report()["candidates"] == []


def test_a_temporary_doc_goes_only_past_both_its_rank_and_its_age(repo):
    for name, age in (("a", 90), ("b", 60), ("c", 10)):
        repo.commit({f"plans/{name}.md": name, BOOK: TEMPORARY + "retain_recent = 2\n"}, days_ago=age)
    signal = repo.signals("lifecycle")[0]
    assert signal["served"]["kind"] == "scanner-proven"
    assert (signal["age_days"], signal["retention"]) == (90, {"rank": 3, "kept": False, "deletable": True})
    assert tiers(repo) == {"plans/a.md": "auto"}
    repo.commit({"plans/d.md": "d", "plans/e.md": "e"})
    assert tiers(repo) == {"plans/a.md": "auto", "plans/b.md": "auto"}
    repo.run("apply", "--yes")
    assert sorted(path.name for path in (repo.top / "plans").iterdir()) == ["c.md", "d.md", "e.md"]
    assert repo.run("check").exit_code == 0


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "[x](plans/a.md)"},
        {"README.md": "[x](a.md)"},  # its repair would link to the doc
        {"README.md": "See [[a]]."},
        {"build.py": "open('plans/a.md')"},
        {"plans/a.md": "edited"},
    ],
)
def test_a_deletion_is_auto_only_if_clean_and_unused(repo, files):
    repo.commit({"plans/a.md": "A", BOOK: TEMPORARY}, days_ago=90)
    repo.write({**files, "plans/untracked.md": "U"}, days_ago=90)
    found = tiers(repo)
    assert found["plans/a.md"] == found["plans/untracked.md"] == "confirm"
    assert repo.run("apply", "--yes").exit_code == 1
    assert (repo.top / "plans/a.md").exists() and (repo.top / "plans/untracked.md").exists()


@pytest.mark.parametrize("rule", [TEMPORARY, DIRECTORIES])
@pytest.mark.parametrize(
    "keep",
    [
        '[[rule]]\nglob = "**/A.md"\nlifetime = "keep"\n',
        TEMPORARY.replace("30", "365").replace("*.md", "**/a.md"),
        None,
    ],
)
def test_keep_wins(repo, rule, keep):
    marker = {} if keep else {"plans/.cleanfw-keep": ""}
    repo.commit({"plans/a.md": "1", "plans/x/a.md": "2", BOOK: rule + (keep or ""), **marker}, days_ago=90)
    assert tiers(repo) == {}


def test_a_directory_is_one_entry_and_comes_back_whole(repo):
    repo.commit(
        {
            "plans/x/a.md": "[b](no.md)",
            "plans/x/d/p.png": b"\0\xff",
            "plans/y/a.md": "Y",
            BOOK: DIRECTORIES,
            ".gitignore": ".env\n",
        },
        days_ago=90,
    )
    repo.write({"plans/y/.env": "ignored, so Git has no copy"}, days_ago=90)
    before = repo.snapshot()
    assert tiers(repo) == {"plans/x": "auto", "plans/y": "confirm"}
    repo.run("apply", "--yes")
    assert [path.name for path in (repo.top / "plans").iterdir()] == ["y"]
    assert repo.run("undo").exit_code == 0
    assert repo.snapshot() == before


def test_a_directory_that_holds_a_repository_stays(repo):
    repo.commit({"plans/x/a.md": "A", BOOK: DIRECTORIES}, days_ago=90)
    repo.git("init", "-q", "plans/x/inner")
    assert tiers(repo) == {}


def test_served_when_path_is_proof_and_frozen_does_not_silence_it(repo):
    rule = '[[rule]]\nglob = "plans/*.md"\nlifetime = "until-served"\nserved_when_path = "src/{stem}.*"\n'
    repo.commit({"plans/a.md": "---\nhygiene: frozen\n---\n", "plans/b.md": "B", "src/a.py": "", BOOK: rule})
    assert tiers(repo) == {"plans/a.md": "auto"}
    (rejected,) = repo.report(*repo.offering(repo.proposal("plans/b.md", "delete", (1, 1))))["rejected"]
    assert "does not let it go" in rejected["reason"]


def test_a_judged_deletion_is_never_auto(repo):
    repo.commit(
        {
            "plans/a.md": "A",
            BOOK: '[[rule]]\nglob = "plans/*"\nlifetime = "until-served"\nserved_when = "shipped"',
        }
    )
    assert repo.report()["candidates"][0]["status"] == "needs-judgment"
    assert tiers(repo, *repo.offering(repo.proposal("plans/a.md", "delete", (1, 1)))) == {
        "plans/a.md": "confirm"
    }


def test_a_shallow_clone_proves_no_age(repo, home):
    repo.commit({"plans/a.md": "A", BOOK: TEMPORARY}, days_ago=100)
    repo.commit({"b.txt": ""}, days_ago=90)
    repo.git("clone", "-q", "--depth=1", repo.top.as_uri(), str(home / "shallow"))
    report = repo.report(root="../shallow")
    assert report["entries"] == [] and "shallow" in report["warnings"][0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rulebook_as_windows_saves_it(repo, encoding):
    book = TEMPORARY.replace("plans/", "./été/").replace("temporary", "Temporary").replace("\n", "\r\n")
    repo.commit({"été/a.md": "A", BOOK: book.encode(encoding)}, days_ago=90)
    assert tiers(repo) == {"été/a.md": "auto"}


def test_exclude_and_a_rulebook_in_a_subdirectory(repo):
    files = {"sub/plans/a.md": "A", "plans/a.md": "B", "notes/x.md": "[x](no.md)"}
    repo.commit({**files, f"sub/{BOOK}": TEMPORARY, BOOK: 'exclude = ["notes/"]'}, days_ago=90)
    assert [candidate["path"] for candidate in repo.report()["candidates"]] == ["sub/plans/a.md"]


@pytest.mark.parametrize(
    ("book", "message"),
    [
        ("[[rule", "not valid TOML"),
        ("version = 2", "upgrade"),
        (TEMPORARY.replace("max_age_days", "max_age"), "did you mean max_age_days"),
        (TEMPORARY.replace("30", '"30"'), "must be a whole number"),
        (TEMPORARY.replace("30", "-1"), "negative"),
        (TEMPORARY.replace("max_age_days = 30", ""), "needs retain_recent or max_age_days"),
        (TEMPORARY.replace("temporary", "brief"), "lifetime must be one of"),
        (TEMPORARY.replace("plans", "../x"), "below the rulebook"),
        ('judge = "rm"', "unknown key judge"),
    ],
)
def test_a_bad_rulebook_stops_everything(repo, book, message):
    repo.commit({"plans/a.md": "A", BOOK: book}, days_ago=90)
    result = repo.run("apply", "--yes")
    assert result.exit_code == 2 and message in result.stderr and BOOK in result.stderr
    assert (repo.top / "plans/a.md").exists()


@pytest.mark.parametrize("pattern", ["~/project/plans/", "$HOME/project", "A.md"])
def test_what_cleanfw_is_told_to_keep_is_not_deleted_unasked(repo, home, pattern):
    repo.commit({"plans/a.md": "A", BOOK: TEMPORARY}, days_ago=90)
    repo.configure()
    (home / "config/cleanfw/config.toml").write_text(f'keep = ["{pattern}"]')
    assert tiers(repo) == {"plans/a.md": "confirm"}


def test_a_keep_rule_matches_either_spelling_of_an_accent(repo):
    keep = '[[rule]]\nglob = "plans/\u00e9.md"\nlifetime = "keep"\n'
    repo.commit({"plans/e\u0301.md": "A", BOOK: TEMPORARY + keep}, days_ago=90)
    assert tiers(repo) == {}
