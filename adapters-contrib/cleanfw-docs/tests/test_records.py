"""Plans, task lists and agents' instruction files."""

DONE = "---\nstatus: completed\n---\n# Login\n"
TICKED = "- [x] One\n- [X] Two\n1. [x] Three\n"


def flagged(repo, files):
    repo.commit(files)
    return {c["path"]: [s["name"] for s in c["signals"]] for c in repo.report()["candidates"]}


def test_a_finished_plan_is_flagged_unless_it_is_filed_or_no_plan(repo):
    plans = [
        "docs/plans/2025-01-02-login.md",
        "docs/2025-01-02-login.md",
        "plans/v2/fix-release-notes.md",
        "openspec/changes/login/tasks.md",
    ]
    others = ["plans/archive/a.md", "plans/completed/a.md", "adr/0001-plan.md", "blog/2025-01-02-a.md"]
    files = {path: DONE + path for path in plans + others}
    assert flagged(repo, files) == {path: ["frontmatter_marker"] for path in plans}


def test_a_status_in_the_opening_text(repo):
    finished = [
        "**Status:** \u2705 Complete",
        "Status: DONE (2025-01-02)",
        "> **Status**: Implemented | **Next:** not known",
        "| Status | Shipped |",
        "**Status**: Resolved during review",
        "Status: closeout-complete",
        "## Status\n\nFully implemented.",
        "- __Status:__ superseded by the new plan",
    ]
    unfinished = [
        "Status: not completed",
        "Status: Complete except for the tests",
        "Status: Deprecated",
        "Status: research complete",
        "Status: work in progress",
        "Status: done | open | blocked",
        "## Step 1\n\nStatus: done",
        "```\nstatus: done\n```",
        "Status codes: done is 200",
    ]
    files = {f"n{n}.md": f"# Login\n\n{text}\n" for n, text in enumerate(finished + unfinished)}
    assert set(flagged(repo, files)) == {f"n{n}.md" for n in range(len(finished))}
    assert set(repo.concerns()) == {"its status was read from its text"}
    assert repo.run("check").exit_code == 0


def test_a_fully_ticked_list(repo):
    prose = "Some prose.\n\n" * 20
    files = {
        "notes.md": TICKED,
        "plans/2025-01-02-a.md": prose + TICKED,
        "plans/open.md": TICKED + "- [ ] Four\n",
        "plans/started.md": TICKED + "- [~] Four\n",
        "README.md": "# Features\n" + TICKED,
        "guide.md": "# Guide\n" + prose + TICKED,
    }
    assert set(flagged(repo, files)) == {"notes.md", "plans/2025-01-02-a.md"}


def test_a_record_has_one_finding_and_its_broken_links(repo):
    gone = "Edit `src/a.py`.\n\nEdit `src/b.py`.\n"
    repo.commit({"src/a.py": "a", "src/b.py": "b"})
    files = {
        "src/a.py": None,
        "src/b.py": None,
        "guide.md": gone,
        "skills/plans/SKILL.md": "# Skill\n" + gone,
        "TASKS.md": "# Tasks\n" + gone,
        "login.md": "# Login implementation plan\n" + gone,
        "plans/old.md": DONE + TICKED + gone,
        "plans/linked.md": gone + "[x](../src/a.py)\n[y](../src/b.py)",
        "plans/archive/linked.md": "[x](../../src/a.py)\n[y](../../src/b.py)",
        "signup.md": "# Signup\n## Files changed\n" + gone,
        "audit/2025-01-02/code.md": "# Audit\n" + gone,
    }
    assert flagged(repo, files) == {
        "guide.md": ["broken_reference"] * 2,
        "skills/plans/SKILL.md": ["broken_reference"] * 2,
        "plans/old.md": ["frontmatter_marker"],
        "plans/linked.md": ["broken_reference"],
        "plans/archive/linked.md": ["broken_reference"],
    }
    assert "(and 1 more broken link, on line 5)" in repo.run("check").stdout


def test_a_record_has_one_finding_and_still_gets_each_repair(repo):
    links = "[a](../old/a.md)\n[b](../old/b.md)\n[c](c.md)\n"
    plans = {"plans/a.md": "# A\nStatus: done\n\n" + links, "plans/b.md": links}
    repo.commit({"old/a.md": "a\n" * 30, "old/b.md": "b\n" * 30, **plans})
    repo.rename("old/a.md", "new/a.md")
    repo.rename("old/b.md", "new/b.md")
    found = flagged(repo, {"README.md": "# P"})
    assert found == {"plans/a.md": ["frontmatter_marker"], "plans/b.md": ["broken_reference"]}
    result = repo.run("check", root="plans/a.md")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[:3] == [
        "plans/a.md:2: frontmatter_marker: its status is done (and 3 broken links, on lines 4, 5, 6)",
        "    auto: Repair 2 links.",
        "    needs judgment: Line 6: Point it at the right file, or remove it.",
    ]
    proposal = repo.proposal("plans/a.md", "replace-text", (6, 6), match="c.md", replacement="b.md")
    for names in (["frontmatter_marker"], ["frontmatter_marker", "broken_reference"]):
        offer = repo.offering(proposal | {"signals": [{"name": name} for name in names]})
        assert repo.report(*offer)["rejected"] == []
    repo.run("apply", "--yes")
    assert all(repo.read(path) == text.replace("old/", "new/") for path, text in plans.items())


def test_overgrown_instructions(repo):
    sizes = {
        "CLAUDE.md": 301,
        "a/AGENTS.md": 300,
        "docs/agents.md": 900,
        "s/SKILL.md": 500,
        "t/SKILL.md": 501,
    }
    files = {path: f"{path}\n" * lines for path, lines in sizes.items()} | {"AGENTS.md": "word " * 7000}
    expected = ("AGENTS.md", "CLAUDE.md", "t/SKILL.md")
    assert flagged(repo, files) == {path: ["overgrown_instructions"] for path in expected}
