import pytest

PROJECT = {"pyproject.toml": '[project]\nname = "my-tool"\nversion = "3.2.0"\n'}
BODY = "# Setup\n\nRun the installer.\n"


@pytest.mark.parametrize(
    ("text", "skewed"),
    [
        ("```\npip install my_tool==2.1\n```", True),
        ("Run `npx my-tool@1`.", True),
        ("This guide covers my-tool v2.0.", True),
        ("`pip install my-tool==3.0.1`", False),
        ("`pip install my-tool>=2.0`", False),
        ("Added in my-tool 2.0.", False),
        ("my-tool 2.0 introduces plugins.", False),
        ("This has worked since\nmy-tool 2.0.", False),
        ("It needs my-tool 2.0 or later.", False),
        ("Use other-my-tool==1.0 and Python 2.7.", False),
        ("To install a specific version:\n\n```\npip install my-tool==2.1\n```", False),
        ("## Upgrading\n\n`my-tool==2.0`", False),
    ],
)
def test_version_skew(repo, text, skewed):
    repo.commit({**PROJECT, "a.md": text, "CHANGELOG.md": text})
    assert [signal["path"] for signal in repo.signals("version_skew")] == ["a.md"] * skewed


def test_before_one_point_zero_the_minor_counts_and_a_tag_can_give_the_version(repo):
    repo.commit({"pyproject.toml": '[project]\nname = "t"\n', "a.md": "`t==0.9.1`\n\n`t==0.10.0`"})
    repo.git("tag", "v0.9.0")
    repo.git("tag", "v0.10.2")
    assert [signal["line"] for signal in repo.signals("version_skew")] == [1]


def test_churn_needs_both_a_quiet_doc_and_busy_code(repo):
    repo.commit(
        {"a.md": "See `src/a.py`.", "lock.md": "[x](uv.lock)", "src/a.py": "", "uv.lock": ""}, days_ago=400
    )
    repo.commit({"recent.md": "[x](src/a.py)"}, days_ago=100)
    for number in range(9):
        repo.commit({"src/a.py": str(number), "uv.lock": str(number)}, days_ago=50 - number)
    assert repo.signals("edit_recency_vs_churn") == []
    repo.commit({"src/a.py": "last", "uv.lock": "last"})
    (signal,) = repo.signals("edit_recency_vs_churn")
    assert signal["path"] == "a.md" and "400 days" in signal["detail"] and "10 commits" in signal["detail"]
    assert repo.run("check").exit_code == 0  # advice does not fail CI


def test_a_stale_name_only_supports_another_signal(repo):
    broken = "[x](no.md)"
    repo.commit(
        {"old-a.md": "A", "old-b.md": broken, "threshold.md": broken, "p-v2.md": broken, "p-v3.md": broken}
    )
    assert [signal["path"] for signal in repo.signals("stale_name_location")] == ["old-b.md", "p-v2.md"]


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("- [x] done\n" * 60 + "- [ ] open\n" * 40, True),
        ("- [x] done\n" * 59 + "- [ ] open\n" * 41, False),
        ("- [x] done\n" * 98 + "- [ ] open\n", False),
        ("## Phase 1 (done)\n### Part\n" + "text\n" * 80 + "## Next\n" + "text\n" * 20, True),
        ("## A complete example\n" + "text\n" * 120, False),
        ("```\n" + "- [x] done\n" * 120 + "```\n", False),
    ],
    ids=range(6),
)
def test_archive_to_live_ratio(repo, text, flagged):
    repo.commit({"a.md": text})
    assert len(repo.signals("archive_to_live_ratio")) == flagged


@pytest.mark.parametrize(
    ("front", "kinds"),
    [
        ("---\nStatus: Superseded\n---", ["move-to-archive"]),
        ("---\ntitle: a: b\nsuperseded-by: new.md\n---", ["move-to-archive"]),
        ("---\nstatus: completed\n---", ["insert-frontmatter"]),
        ('+++\nstatus = "done"\n+++', ["insert-frontmatter"]),
        ("---\nsuperseded_by: nowhere.md\n---", []),
        ("---\nstatus: deprecated\n---", []),
        ("---\nexpires: 2027-01-14\n---", []),
        ("---\nexpires: 2027-01-17\n---", None),
        ("---\nstatus: superseded\nhygiene: frozen\n---", None),
        ("Status: Deprecated", None),
    ],
)
def test_front_matter(repo, front, kinds):
    repo.commit({"a.md": f"{front}\n{BODY}", "docs/adr/1.md": f"{front}\n{BODY}", "new.md": "New"})
    report = repo.report()
    assert [candidate["path"] for candidate in report["candidates"]] == ["a.md"] * (kinds is not None)
    assert [entry["exact_edit"]["kind"] for entry in report["entries"]] == (kinds or [])
    if kinds:
        repo.run("apply", "--yes")
        assert repo.report()["candidates"] == []


def test_only_accidental_copies_are_duplicates(repo):
    deliberate = ["docs/fr/setup.md", "docs/v1/setup.md", "pkg/setup.md"]
    repo.commit(
        {**dict.fromkeys(["docs/setup.md", "setup copy.md", *deliberate], BODY), "pkg/package.json": "{}"}
    )
    (entry,) = repo.report()["entries"]
    assert (entry["path"], entry["exact_edit"]["canonical_ref"]) == ("setup copy.md", "docs/setup.md")


@pytest.mark.parametrize(
    "files",
    [
        {"latest/setup.md": BODY, "next/setup.md": BODY},
        {"runs/latest.md": BODY, "runs/run-7.md": BODY},
        {f"{part}/options.md": BODY for part in ("one", "two", "three")},
        {f"{tree}/{name}.md": BODY + name for tree in ("free", "paid") for name in "abc"},
    ],
)
def test_copies_in_parallel_trees_are_deliberate(repo, files):
    repo.commit(files)
    assert repo.report()["candidates"] == []
