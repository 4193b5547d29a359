"""Only what is certain is `auto`."""

import pytest

TEXT = "".join(f"Line {number} of the text, which is long enough to compare.\n" for number in range(30))
OTHER = "".join(f"{number}: something else\n" for number in range(30))
LINK = {"README.md": "[x](old/a.md)\n", "old/a.md": TEXT}
COPIES = {"docs/a.md": TEXT, "docs/b.md": TEXT, "README.md": "[a](docs/a.md) [b](docs/b.md)\n"}


def test_a_link_follows_a_chain_of_renames(repo):
    repo.commit(LINK)
    repo.rename("old/a.md", "new/b.md")
    repo.rename("new/b.md", "last/c.md")
    repo.commit({"new/b.md": OTHER})  # the name in between is used again
    repo.run("apply", "--yes")
    assert repo.read("README.md") == "[x](last/c.md)\n"


@pytest.mark.parametrize(
    "commits",
    [
        [{"old/a.md": None, "new/a.md": OTHER}],
        [{"old/a.md": None, "new/a.md": TEXT[: len(TEXT) * 4 // 5] + OTHER[:200]}],
        [{"old/a.md": None, "new/a.md": TEXT}, {"new/a.md": None}, {"new/a.md": OTHER}],
        [{"old/a.md": None, "new/a.md": TEXT, "new/b.txt": TEXT}],
    ],
    ids=["namesake", "boilerplate", "replaced", "twins"],
)
def test_a_doubtful_successor_is_confirmed(repo, commits):
    for files in (LINK, *commits):
        repo.commit(files)
    assert repo.concerns() == ["Git did not clearly see the old target renamed to this one"]


def test_a_judge_cannot_make_a_guess_automatic(repo):
    repo.commit({**LINK, "c.md": OTHER})
    repo.rename("old/a.md", "new/a.md")
    for target, is_auto in (("new/a.md", True), ("c.md", False)):
        proposal = repo.proposal("README.md", "replace-text", (1, 1), match="old/a.md", replacement=target)
        assert (repo.concerns(*repo.offering(proposal)) == [""]) == is_auto


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("Rename `old/a.md` to `new/a.md`.", "backticks"),
        ("Rename [it](old/a.md) to [this](new/a.md).", "both the old path and the new"),
    ],
)
def test_a_sentence_about_the_rename_is_not_falsified(repo, line, why):
    repo.commit({**LINK, "README.md": line})
    repo.rename("old/a.md", "new/a.md")
    (concern,) = repo.concerns()
    assert why in concern


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"run.py": "open('docs/index.txt')"}, ""),
        ({"README.md": "No links."}, "no link leads to it"),
        ({"README.md": "[a](docs/a.md) [a](docs/a.md) [b](docs/b.md) `docs/b.md`"}, "backticks"),
        ({"docs/b.md": TEXT.replace("\n", "\r\n")}, "not identical"),
        ({"run.py": "open(f'docs/{name}.md')"}, "run.py"),
        ({"run.js": "readdirSync(join(root, 'docs'))"}, "run.js"),
        ({"run.go": 'Glob(dir + "/*.md")'}, "run.go"),
        ({"tool.yml": "sources: docs/\n"}, "tool.yml"),
        ({"docs/__init__.py": ""}, "beside it"),
        ({"mkdocs.yml": "site_name: x"}, "its site publishes it"),
    ],
)
def test_a_copy_goes_unasked_only_if_links_alone_reach_it(repo, files, why):
    repo.commit({**COPIES, **files})
    (concern,) = repo.concerns()
    assert why in concern if why else concern == ""


@pytest.mark.parametrize(
    ("path", "front", "why"),
    [
        ("plans/a.md", "status: complete", ""),
        ("docs/api.md", "status: complete", "still in use"),
        ("plans/a.md", "status: done (phase 1)", "still in use"),
        ("plans/active/a.md", "status: done", "work goes on"),
        ("plans/a.md", "status: done\n---\nState: in-progress\n", "work goes on"),
        ("tasks/a.md", "id: 7\nstatus: done", "task tracker"),
        ("todos/a.md", "issue_id: '007'\nstatus: complete", "task tracker"),
        ("plans/a.md", "status: done\n---\n- [x] Build\n- [ ] Deploy\n", "line 5 is still open"),
        ("skills/a/SKILL.md", "status: done", "read its front matter"),
        ("prompts/a.md", "status: superseded", "load prompts"),
        ("design/2025-01-02-a.md", "status: superseded", "dated series"),
    ],
)
def test_what_a_status_alone_may_do(repo, path, front, why):
    repo.commit({path: f"---\n{front}\n---\n# A\n"})
    (concern,) = repo.concerns()
    assert why in concern if why else concern == ""
