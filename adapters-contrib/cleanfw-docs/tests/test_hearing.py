"""What a judge is shown, what it may not decide, and what is remembered."""

import json

import pytest

from cleanfw_docs.judging import requests
from cleanfw_docs.judging.prose import unwrapped

STALE = "---\nstatus: stale\n---\n"
TEMPORARY = '[[rule]]\nglob = "tmp/*.md"\nlifetime = "temporary"\nmax_age_days = 1\n'


def exported(repo, *options, root=""):
    return [c["path"] for c in json.loads(repo.run("export", *options, root=root).stdout)["candidates"]]


def statuses(repo, *options):
    return {c["path"]: c["status"] for c in repo.report(*options)["candidates"]}


@pytest.fixture
def asked(repo, home):
    """A judge that finds everything fine. Calling this gives the requests since the last call."""
    log = home / "log"
    log.touch()
    repo.configure(judge=repo.python(f"print(json.dumps(request), file=open({str(log)!r}, 'a')); print([])"))

    def since():
        lines = log.read_text().splitlines()
        log.write_text("")
        return [json.loads(line)["candidates"] for line in lines]

    return since


def test_any_doc_can_be_exported_and_judged(repo):
    repo.commit({"a.md": "One\nTwo\n", "b.md": "B", "c.md": STALE})
    cut = repo.proposal("c.md", "delete-range", (2, 2), extra={"path": "a.md", "signals": []})
    assert "not a candidate" in repo.report(*repo.offering(cut))["rejected"][0]["reason"]
    assert exported(repo) == ["c.md"] and exported(repo, "--all") == ["a.md", "b.md", "c.md"]
    assert exported(repo, root="a.md") == ["a.md"]
    assert statuses(repo, *repo.offering(cut)) == {"a.md": "proposed", "c.md": "needs-judgment"}
    repo.run("apply", *repo.offering(cut), answers="y\n")
    assert repo.read("a.md") == "One\n"


def test_a_doc_that_the_judge_failed_on_is_not_cleared(repo):
    repo.commit({"a.md": "A"})
    repo.configure(judge=repo.python("sys.exit(1)"))
    assert statuses(repo, "--all", "--judge") == {"a.md": "needs-judgment"}
    assert "add --judge" in repo.run("check", "--all").stderr


def test_the_evidence_for_whether_a_plan_has_shipped(repo):
    repo.commit({"src/old.py": "0"}, days_ago=20)
    plan = "- [x] Add `src/new.py:10-20`\n- [ ] Add `never.py`, drop `src/old.py`\n"
    repo.commit({"plans/a.md": plan}, days_ago=10)
    repo.commit({"src/new.py": "1", "src/old.py": None}, days_ago=5)
    (candidate,) = json.loads(repo.run("export", root="plans/a.md").stdout)["candidates"]
    evidence = candidate["evidence"]
    assert {tuple(file.values()) for file in evidence["named_files"]} == {
        ("src/new.py", True, True, 1),
        ("src/old.py", False, True, 1),
        ("never.py", False, False, 0),
    }
    assert (evidence["first_committed"], evidence["tasks"]) == ("2027-01-05", {"checked": 1, "open": 1})
    assert [(c["date"], c["subject"]) for c in evidence["commits_to_named_files"]] == [
        ("2027-01-10", "Change")
    ]


def test_a_long_doc_is_judged_in_bounded_parts(repo, asked):
    repo.commit({"CLAUDE.md": ("rule " * 16 + "\n") * 3000 + "x" * 200_000})
    assert statuses(repo, "--judge") == {"CLAUDE.md": "cleared"}
    batches = asked()
    assert max(len(json.dumps(batch)) for batch in batches) <= requests.BATCH_CHARACTERS
    lines = [line for batch in batches for part in batch for line in part["content"].split("\n")]
    assert [int(line.partition("|")[0]) for line in lines] == list(range(1, 3002))


def test_an_export_in_batches_clears_only_what_it_showed(repo):
    names = [f"n{number:02}.md" for number in range(12)]
    repo.commit({name: STALE + name for name in names})
    assert exported(repo) == names
    assert exported(repo, "--next") == names[:10]
    repo.write({names[0]: STALE + "changed after the export"})
    found = statuses(repo, *repo.offering())
    assert [name for name in names if found[name] == "cleared"] == names[1:10]
    assert exported(repo, "--next") == names[10:]


def test_fine_is_remembered_until_the_doc_changes(repo, asked):
    repo.commit({"a.md": STALE, "b.md": "[x](no.md)"})
    repo.run("check", "--judge")
    assert len(asked()[0]) == 2
    assert statuses(repo, "--judge") == {"a.md": "cleared", "b.md": "needs-judgment"} and asked() == []
    assert statuses(repo, "--again")["a.md"] == "needs-judgment"
    assert exported(repo) == ["b.md"] and exported(repo, root="a.md") == ["a.md"]
    repo.write({"a.md": STALE + "More"})
    assert statuses(repo)["a.md"] == "needs-judgment"


def test_not_shipped_is_asked_again_when_a_named_file_arrives(repo, asked):
    rule = '[[rule]]\nglob = "plans/*"\nlifetime = "until-served"\nserved_when = "shipped"'
    repo.commit({"plans/a.md": "Add `src/a.py`.", ".cleanfw-docs.toml": rule})
    repo.run("check", "--judge")
    assert statuses(repo) == {"plans/a.md": "cleared"}
    repo.commit({"src/a.py": ""})
    assert statuses(repo) == {"plans/a.md": "needs-judgment"}


def test_a_damaged_memory_is_a_warning(repo, home, asked):
    repo.commit({"a.md": STALE})
    repo.run("check", "--judge")
    (file,) = (home / "state/cleanfw/docs-judged").iterdir()
    file.write_text("[]")
    result = repo.run("check")
    assert "is damaged" in result.stderr and "needs judgment" in result.stdout


@pytest.mark.parametrize(
    ("path", "kind", "lines", "fields", "reason"),
    [
        ("tmp/a.md", "insert-frontmatter", None, {"key": "hygiene", "value": "frozen"}, "cannot overrule"),
        ("tmp/a.md", "delete", (1, 1), {"extra": {"confidence": "low"}}, None),
        ("b.md", "dedupe", (4, 4), {"canonical_ref": "tmp/a.md"}, "must survive"),
    ],
)
def test_a_judge_cannot_overrule_a_proven_deletion(repo, path, kind, lines, fields, reason):
    repo.commit({"tmp/a.md": "A\n", "b.md": STALE + "A\n", ".cleanfw-docs.toml": TEMPORARY}, days_ago=9)
    result = repo.run("apply", "--yes", *repo.offering(repo.proposal(path, kind, lines, **fields)))
    assert not (repo.top / "tmp/a.md").exists()
    assert reason in result.stderr if reason else result.exit_code == 0


CODE = "Run:\n\n```sh\nmake\n```\n\nDone.\n"


@pytest.mark.parametrize(
    "answer",
    [
        CODE,
        f"```markdown\n{CODE}```",
        f"Sure! Here is the shorter text:\n\n```md\n{CODE}```\n\nLet me know if you want more.\n",
        f"Here is the rewritten section:\n```\n{CODE}```\nI dropped the history.",
        f"Done.\u00a0See below.\n~~~~Markdown\n{CODE}~~~~\nTo check it:\n```sh\nls\n```\n",
        f"Okay.\n```markdown\n{CODE}```\nTo check it:\n```sh\nls\n```\n",
    ],
)
def test_only_the_markdown_of_an_answer_is_taken(answer):
    assert unwrapped(answer, "Long ago.\n" + CODE) == CODE


@pytest.mark.parametrize(
    "text",
    ["Write this:\n\n```markdown\n# Title\n```\n", "Run:\n\n```\nmake\n```\n", "```\nmake\n```\n"],
)
def test_a_code_block_of_the_doc_is_not_taken_for_wrapping(text):
    assert unwrapped(text, text + "More.\n") == text
    reworded = text.replace("Write this", "Type").replace("Run", "Type")
    assert unwrapped(reworded, text) == reworded
