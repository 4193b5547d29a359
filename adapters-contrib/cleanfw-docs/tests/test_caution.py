"""Edits that look harmless, and that `--yes` must leave alone."""

import pytest

SUPERSEDED = "---\nstatus: superseded\n---\n# Old\n"
RULEBOOK = '[[rule]]\nglob = "tmp/*.md"\nlifetime = "temporary"\nmax_age_days = 1\n'
DOC = "[x](no.md)\n\n| a |\n|---|\n| 1 |\n| 2 |\n\nShared\n\n## End\n\nLast\n"


def assert_untouched(repo, *options):
    before = repo.snapshot()
    result = repo.run("apply", "--yes", *options)
    assert repo.snapshot() == before
    return result.output


@pytest.mark.parametrize(
    ("kind", "lines", "fields", "why"),
    [
        ("dedupe", (5, 5), {"canonical_ref": "b.md"}, "a table"),
        ("dedupe", (8, 8), {"canonical_ref": "b.md#no"}, "names no heading"),
        ("move-to-archive", (10, 10), {"dest_path": "archive/a.md"}, "leaves some of the text"),
    ],
)
def test_a_cut_that_damages_what_stays(repo, kind, lines, fields, why):
    repo.commit({"a.md": DOC, "b.md": "| 1 |\n\nShared\n"})
    assert why in assert_untouched(repo, *repo.offering(repo.proposal("a.md", kind, lines, **fields)))


def test_new_text_keeps_the_blank_lines_on_both_sides(repo):
    repo.commit({"a.md": DOC, "b.md": "Shared\n"})
    repo.run("apply", "--yes", *repo.offering(repo.proposal("a.md", "dedupe", (7, 9), canonical_ref="b.md")))
    assert repo.read("a.md") == DOC.replace("Shared", "See [b.md](b.md).")


@pytest.mark.parametrize(
    "front", ["---\n{title: x}\n---", "---\n  title: x\n---", "---\ntitle: x\n...", '{\n"title": "x"\n}']
)
def test_front_matter_that_one_more_line_would_spoil(repo, front):
    repo.commit({"a.md": f"{front}\n\n[x](no.md)\n"})
    proposal = repo.proposal("a.md", "insert-frontmatter", key="hygiene", value="frozen")
    assert "add hygiene by hand" in assert_untouched(repo, *repo.offering(proposal))


@pytest.mark.parametrize(
    "files",
    [
        {"pkg/README.md": SUPERSEDED},
        {".agent/commands/t.md": "Run\ntests\n", ".agent/commands/test.md": "Run\ntests\n"},
        {"old.md": SUPERSEDED + '<picture><source srcset="a.png"></picture>\n', "a.png": ""},
        {"old.md": SUPERSEDED, "a.md": "```{toctree}\nold\n```\n"},
        {"old.md": SUPERSEDED, "a.md": '{{< card link="old" >}}\n'},
        {"old.md": SUPERSEDED, "a.md": "[x]({% link old.md %})\n"},
        {"tmp/x.md": "X", "a.md": "[x](https://forge.invalid/o/r/blob/main/tmp/x.md)"},
        {"tmp/x.md": "X", "archive/a.md": "---\nsuperseded_by: ../tmp/x.md\n---\n"},
    ],
)
def test_a_doc_that_is_used_in_a_way_that_cannot_be_updated(repo, files):
    repo.commit({".cleanfw-docs.toml": RULEBOOK, **files}, days_ago=9)
    assert "Asks first because" in assert_untouched(repo)


def test_a_doc_does_not_give_way_to_a_copy_that_will_expire(repo):
    text = "# Design\n\nIn full.\n"
    repo.commit(
        {".cleanfw-docs.toml": RULEBOOK.replace("tmp", "plans"), "plans/x.md": text, "manual/design.md": text}
    )
    assert_untouched(repo)
    proposal = repo.proposal("manual/design.md", "dedupe", (1, 3), canonical_ref="plans/x.md")
    assert "lets plans/x.md expire" in assert_untouched(repo, *repo.offering(proposal))


def test_text_that_only_looks_like_the_broken_link(repo):
    repo.commit({"a.md": "Write \\[x](b.md) to get [x](b.md).\n", "b.md": "B"})
    repo.rename("b.md", "guide/b.md")
    assert_untouched(repo)
    repo.commit({"a.md": "Write [x](b.md).\n"})
    assert repo.concerns() == [""]


def test_a_directory_in_prose_is_not_replaced_by_a_namesake(repo):
    repo.commit({"a.md": "Read from `site/docs/`.\n", "site/docs/x.txt": "One"})
    repo.commit({"site/docs/x.txt": None, "docs/y.txt": "Another"})
    assert repo.broken() == [("a.md", 1, "site/docs/")] and repo.concerns() == []


def test_a_short_name_is_not_mistaken_for_a_new_mention(repo):
    rulebook = RULEBOOK.replace("*.md", "*/")
    files = {".cleanfw-docs.toml": rulebook, "tmp/a/x.md": "X", "b.md": "[x](c.md)", "c.md": "C"}
    repo.commit(files, days_ago=9)
    repo.rename("c.md", "manual/c.md")
    assert repo.run("apply", "--yes").exit_code == 0
    assert not (repo.top / "tmp/a").exists()


def test_new_text_that_cannot_be_saved_is_shown(repo):
    repo.commit({"a.md": "Café [x](no.md)\n".encode("cp1252")})
    repo.configure(judge=repo.python("print('Left \\u2192 right')"))
    options = repo.offering(repo.proposal("a.md", lines=(1, 1)))
    assert "Left → right" in repo.run("apply", "--judge", *options, answers="y\ny\n").output


def test_undo_prefers_the_project_it_is_run_in(repo, home, monkeypatch):
    other = type(repo)(home / "other", home, monkeypatch)
    for project in (repo, other):
        project.commit({"old.md": SUPERSEDED})
        project.run("apply", "--yes")
    monkeypatch.chdir(repo.top)
    repo.run("undo")
    assert [(project.top / "old.md").exists() for project in (repo, other)] == [True, False]
