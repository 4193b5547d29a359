import os

import click
import pytest

from cleanfw_docs import cli
from cleanfw_docs.editing import files

STALE = "---\nstatus: stale\n---\n"
OLD = "---\nsuperseded_by: new.md\n---\n# Old\n\n"
OLD += "[n](new.md) [s](old.md#old) ![p](../p.png) [i](../../../issues)\n"
SUPERSEDED = {
    "docs/old.md": OLD,
    "docs/new.md": "New",
    "p.png": "",
    "README.md": "[o](docs/old.md#old) `docs/old.md`\n",
}
EXPIRED = {
    "plans/a.md": "# Plan\n\nWe chose X.\n",
    ".cleanfw-docs.toml": '[[rule]]\nglob = "plans/*"\nlifetime = "temporary"\nmax_age_days = 1\n',
}


def test_a_move_rewrites_links_both_ways_and_can_be_undone(repo):
    repo.commit(SUPERSEDED)
    (repo.top / "docs/old.md").chmod(0o640)
    before = repo.snapshot()
    assert repo.run("apply", "--yes").exit_code == 0
    assert repo.read("README.md") == "[o](docs/archive/old.md#old) `docs/archive/old.md`\n"
    moved = repo.read("docs/archive/old.md")
    assert moved.endswith("[n](../new.md) [s](old.md#old) ![p](../../p.png) [i](../../../../issues)\n")
    assert (repo.top / "docs/archive/old.md").stat().st_mode & 0o777 == 0o640
    assert repo.run("check").exit_code == 0
    assert "1 edit" in repo.run("undo", "--list").stdout
    assert repo.run("undo").exit_code == 0
    assert repo.snapshot() == before
    assert repo.run("undo").stdout == "Nothing to undo.\n"


def test_edits_that_depend_on_each_other_leave_no_broken_link(repo):
    gone = "---\nstatus: superseded\n---\n"
    copy = "# Same\n\n[a](a.md)\n"
    repo.commit(
        {
            "a.md": gone + "[b](B.md) [c](copy.md)",
            "b.md": gone + "[a](a.md)",
            "same.md": copy,
            "copy.md": copy,
            "sub/c.md": "[repaired to a doc that moves](b.md)",
        }
    )
    before = repo.snapshot()
    assert repo.run("apply", answers="y\n" * 5).exit_code == 0
    assert repo.read("archive/a.md").endswith("[b](b.md) [c](../same.md)")
    assert repo.read("sub/c.md").endswith("(../archive/b.md)")
    assert repo.report()["candidates"] == []
    repo.run("undo")
    assert repo.snapshot() == before


def test_a_page_in_a_sites_navigation_is_not_moved_unasked(repo):
    repo.commit({**SUPERSEDED, "mkdocs.yml": "nav:\n  - old.md\n"})
    (entry,) = repo.report()["entries"]
    assert entry["confirm_because"] == ["mkdocs.yml names it"]


def test_nothing_outside_the_root_is_written(repo):
    repo.commit(SUPERSEDED)
    before = repo.snapshot()
    repo.run("apply", "--yes", root="docs")
    assert repo.snapshot() == before
    assert "use a wider root" in repo.run("check", root="docs").stdout


@pytest.mark.parametrize(("options", "status"), [((), 2), (("--dry-run",), 0), (("--dry-run", "--yes"), 0)])
def test_without_consent_there_are_only_diffs(repo, home, options, status):
    repo.commit(SUPERSEDED)
    before = repo.snapshot()
    result = repo.run("apply", *options)
    assert result.exit_code == status and "+[o](docs/archive/old.md#old)" in result.stdout
    assert repo.snapshot() == before and not (home / "state").exists()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_line_ends_survive(repo, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    repo.commit({"a.md": saved("---\nstatus: done\n---\n# Été\f\n[x](#été) [y](b.md)"), "b.md": "B"})
    repo.rename("b.md", "d/b.md")
    repo.run("apply", "--yes")
    expected = "---\nstatus: done\nhygiene: frozen\n---\n# Été\f\n[x](#été) [y](d/b.md)"
    assert (repo.top / "a.md").read_bytes() == saved(expected)


def test_several_kinds_in_one_doc(repo):
    repo.commit({"a.md": STALE + "## Past\n[b](b.md)\n\nShared.\n\nJunk.\nv1\n", "b.md": "# B\nShared.\n"})
    offer = repo.offering(
        repo.proposal("a.md", "insert-frontmatter", key="note", value="a: b"),
        repo.proposal("a.md", "move-to-archive", (4, 6), dest_path="archive/past.md"),
        repo.proposal("a.md", "dedupe", (7, 8), canonical_ref="b.md#b"),
        repo.proposal("a.md", "delete-range", (9, 9)),
        repo.proposal("a.md", "replace-text", (10, 10), match="v1", replacement="v2\nand v3"),
    )
    assert repo.run("apply", *offer, answers="y\n" * 5).exit_code == 0
    assert repo.read("a.md") == '---\nstatus: stale\nnote: "a: b"\n---\nSee [b.md#b](b.md#b).\n\nv2\nand v3\n'
    assert repo.read("archive/past.md") == "## Past\n[b](../b.md)\n\n"


def test_confirm_entries_are_asked_one_by_one_and_never_covered_by_yes(repo):
    repo.commit({"a.md": STALE + "one\ntwo\n"})
    offer = repo.offering(*(repo.proposal("a.md", "delete-range", (line, line)) for line in (4, 5)))
    assert repo.run("apply", "--yes", *offer, answers="y\ny\n").exit_code == 1
    assert repo.read("a.md") == STALE + "one\ntwo\n"
    assert repo.run("apply", *offer, answers="n\ny\n").exit_code == 0
    assert repo.read("a.md") == STALE + "two\n"


def test_an_interrupted_run_can_be_undone(repo):
    repo.commit({"a.md": "[x](B.md)\n[y](B.md)", "b.md": "B"})
    before = repo.snapshot()
    assert repo.run("apply", answers="y\n").exit_code == 130
    assert repo.read("a.md") == "[x](B.md)\n[y](b.md)"
    repo.run("undo")
    assert repo.snapshot() == before


@pytest.mark.parametrize(("answers", "text"), [("y\ny\n", "Short.\n"), ("y\nn\n", "Long.\nWordy.\n")])
def test_a_rewrite_from_the_editor_is_behind_a_confirmed_diff(repo, monkeypatch, answers, text):
    repo.commit({"a.md": STALE + "Long.\nWordy.\n\nRest.\n"})
    monkeypatch.setenv("EDITOR", "sh -c 'echo Short. > \"$0\"'")
    result = repo.run("apply", *repo.offering(repo.proposal("a.md", None, (4, 6))), answers=answers)
    assert "+Short." in result.stdout
    assert repo.read("a.md") == f"{STALE}{text}\nRest.\n"


@pytest.mark.parametrize("place", ["repo-durable", "cross-repo"])
def test_an_extract_from_the_judge_is_written_and_the_doc_deleted(repo, home, place):
    repo.commit({**EXPIRED, "NOTES.md": "# Notes\r\n"}, days_ago=9)
    code = "assert 'We chose X' in request['text']; print('```markdown\\nX it is.\\n```')"
    repo.configure(judge=repo.python(code), extract_directory="~/vault/")
    proposal = repo.proposal(
        "plans/a.md", "extract-then-delete", (1, 3), extraction_dest=place, extraction_target="NOTES.md"
    )
    before = repo.snapshot()
    assert repo.run("apply", "--judge", *repo.offering(proposal), answers="y\ny\n").exit_code == 0
    assert not (repo.top / "plans/a.md").exists()
    if place == "cross-repo":
        assert (home / "vault/project/a.md").read_text() == "X it is.\n"
    else:
        assert repo.read("NOTES.md") == "# Notes\r\n\r\nX it is.\r\n"
    repo.run("undo")
    assert repo.snapshot() == before and not (home / "vault").exists()


@pytest.mark.parametrize("code", ["sys.exit(1)", "print()"])
def test_without_an_extract_nothing_is_deleted(repo, code):
    repo.commit(
        {**EXPIRED, ".cleanfw-docs.toml": EXPIRED[".cleanfw-docs.toml"] + "extract = true"}, days_ago=9
    )
    repo.configure(judge=repo.python(code))
    before = repo.snapshot()
    assert repo.run("apply", "--judge", answers="y\ny\n").exit_code == 1
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (lambda repo: repo.write({"plans/a.md": "new work"}), "has changed"),
        (lambda repo: repo.git("rm", "-q", "--cached", "plans/a.md"), "Git state has changed"),
        (lambda repo: repo.write({"new.md": "[x](plans/a.md)"}), "come to name it"),
        (lambda repo: repo.write({"plans/.cleanfw-keep": ""}), "rulebook has changed"),
    ],
)
def test_everything_is_checked_again_after_the_question(repo, monkeypatch, meanwhile, reason):
    repo.commit(EXPIRED, days_ago=9)
    monkeypatch.setattr(click, "confirm", lambda *_, **__: meanwhile(repo) or True)
    result = repo.run("apply", answers="")
    assert result.exit_code == 1 and reason in result.stderr
    assert (repo.top / "plans/a.md").exists()


def test_a_step_that_fails_halfway_is_rolled_back(repo, monkeypatch):
    repo.commit(SUPERSEDED)
    before, write = repo.snapshot(), files.write

    def full_disk(path, *arguments):
        if path.name == "README.md":
            raise OSError(28, "No space left on device")
        write(path, *arguments)

    monkeypatch.setattr(files, "write", full_disk)
    result = repo.run("apply", "--yes")
    assert result.exit_code == 1 and "No space left" in result.stderr
    assert repo.snapshot() == before
    assert repo.run("undo").stdout == "Nothing to undo.\n"


def test_nothing_changes_unless_it_can_be_undone(repo, home):
    repo.commit(SUPERSEDED)
    (home / "state").write_text("in the way")
    before = repo.snapshot()
    assert "no copy for undo" in repo.run("apply", "--yes").stderr
    assert repo.snapshot() == before


def test_undo_keeps_later_work(repo):
    repo.commit({"a.md": "[x](C.md)", "b.md": "[y](C.md)", "c.md": "C"})
    repo.run("apply", answers="y\ny\n")
    repo.write({"a.md": "later work"})
    result = repo.run("undo")
    assert result.exit_code == 1 and "has changed since" in result.stderr
    assert (repo.read("a.md"), repo.read("b.md")) == ("later work", "[y](C.md)")
    assert repo.run("undo", "../nothing").exit_code == 2


@pytest.mark.parametrize(("settings", "left"), [({}, 1), ({"undo_days": 200}, 2), ({"undo_days": 0}, 2)])
def test_old_undo_copies_are_pruned_by_a_later_run(repo, home, monkeypatch, settings, left):
    repo.configure(**settings)
    repo.commit({"a.md": "---\nstatus: done\n---\n"})
    repo.run("apply", "--yes")
    foreign = home / "state/cleanfw/docs/1999-notes"
    foreign.mkdir()
    later = cli.clock() + 91 * 86_400
    monkeypatch.setattr(cli, "clock", lambda: later)
    repo.commit({"b.md": "---\nstatus: done\n---\n"})
    repo.run("apply", "--dry-run")
    assert len(repo.run("undo", "--list").stdout.splitlines()) == 1
    repo.run("apply", "--yes")
    assert len(repo.run("undo", "--list").stdout.splitlines()) == left and foreign.exists()


@pytest.mark.parametrize(
    ("extra", "target"), [({}, "a-rare-cases.md"), ({"split_target": "more/rare.md"}, "more/rare.md")]
)
def test_a_split_makes_a_second_file(repo, extra, target):
    repo.commit({"a.md": STALE + "# A\n\n## Rare cases\n\nSee [b](b.md).\n\n## End\n", "b.md": "B"})
    split = {"category": {"class": "bloat", "subtype": "split"}, **extra}
    offer = repo.offering(repo.proposal("a.md", None, (6, 9), extra=split))
    before = repo.snapshot()
    assert "Not applied" in repo.run("apply", "--yes", *offer).stdout and repo.snapshot() == before
    assert repo.run("apply", *offer, answers="y\n", root="a.md").exit_code == 0
    assert repo.read("a.md").endswith(
        f"## Rare cases\n\nSee [{target.split('/')[-1]}]({target}).\n\n## End\n"
    )
    assert repo.read(target) == f"## Rare cases\n\nSee [b]({'../' * ('/' in target)}b.md).\n\n"
    repo.run("undo")
    assert repo.snapshot() == before


def test_a_symlinked_doc_is_never_written_through(repo, home):
    (home / "outside.md").write_text("[x](B.md)")
    os.symlink(home / "outside.md", repo.top / "a.md")
    repo.commit({"b.md": "B"})
    assert repo.run("apply", "--yes").stdout == "No edits to apply.\n"
