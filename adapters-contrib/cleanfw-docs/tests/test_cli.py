import os

from cleanfw_docs.reading.text import MAX_TEXT_BYTES


def test_findings_come_with_remedies(repo):
    repo.commit({"a.md": "[x](B.md)\n[y](b.md#instal)\n", "b.md": "# Install\n"})
    result = repo.run("check")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[:5] == [
        "a.md:1: broken_reference: B.md: no such file",
        "    confirm: Write b.md.",
        "      Asks first because Git did not clearly see the old target renamed to this one.",
        "a.md:2: broken_reference: b.md#instal: b.md has no anchor #instal",
        "    needs judgment: Did you mean #install?",
    ]


def test_unverified_links_are_listed_on_request(repo):
    text = "[a](/route)\n[b](built/x.md)\n[c](no.md) [d](https://example.invalid) [e](a.md)\n"
    repo.commit({"a.md": text, ".gitignore": "built/\n"})
    assert "2 links could not be verified offline; --unverified" in repo.run("check").stdout
    assert "a.md:2: unverified: built/x.md: Git ignores" in repo.run("check", "--unverified").stdout
    assert [link["target"] for link in repo.report("--unverified")["unverified"]] == ["/route", "built/x.md"]


def test_a_clean_project_passes(repo):
    repo.write({"a.md": "# No commit yet\n"})
    result = repo.run("check")
    assert (result.exit_code, result.output) == (0, "Checked 1 doc: nothing to fix.\n")


def test_names_and_content_stay_text(repo):
    repo.commit({os.fsdecode(b"a\x1b[2J\xff.md"): "\x1b[31m [x](B.md)", "b.md": "B"})
    for result in (repo.run("check"), repo.run("apply", answers="y\n"), repo.run("undo")):
        assert "a\\x1b[2J\\xff.md" in result.output and "\x1b" not in result.output


def test_a_missing_root_is_bad_input(repo):
    result = repo.run("check", root="nowhere")
    assert result.exit_code == 2 and "does not exist" in result.stderr


def test_a_doc_that_cannot_be_read_fails_the_check_but_not_the_others(repo):
    repo.commit({"pipe.md": ""})
    repo.write({"pipe.md": None, "big.md": "x" * (MAX_TEXT_BYTES + 1), "a.md": "A"})
    os.mkfifo(repo.top / "pipe.md")
    result = repo.run("check")
    assert result.exit_code == 1 and "Checked 1 doc" in result.stdout
    assert "larger than 4 MiB" in result.stderr and "not a regular file" in result.stderr


def test_a_damaged_repository_is_checked_without_git(repo):
    repo.commit({"a.md": "[x](no.md)"})
    (repo.top / ".git/index").write_text("")
    report = repo.report()
    assert "Git's state is unknown" in report["warnings"][0] and len(report["candidates"]) == 1
