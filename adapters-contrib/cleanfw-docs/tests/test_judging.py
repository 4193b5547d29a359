import hashlib
import json

import jsonschema
import pytest

DOC = "---\nstatus: stale\n---\n# Café\n\nUse [it](lost.md), twice twice.\n\nShared text.\n"
FILES = {"a.md": DOC, "b.md": "# B\n\nShared text.\n", "c.md": "---\nstatus: stale\n---\nC\n"}


@pytest.fixture
def repo(repo):
    repo.commit(FILES)
    return repo


def freeze(repo, path="a.md", **extra):
    return repo.proposal(path, "insert-frontmatter", key="hygiene", value="frozen", extra=extra)


def outcomes(report):
    return {
        candidate["path"]: (candidate["status"], candidate["judge"]) for candidate in report["candidates"]
    }


def test_the_export_is_enough_to_answer_from(repo):
    request = json.loads(repo.run("export").stdout)
    jsonschema.Draft202012Validator.check_schema(request["proposal_schema"])
    jsonschema.validate([freeze(repo)], request["proposal_schema"])
    first = request["candidates"][0]
    assert (first["path"], first["line_count"]) == ("a.md", 8) and "4| # Café" in first["content"]


def test_the_assembler_computes_what_the_judge_may_not(repo):
    (entry,) = repo.report(*repo.offering(repo.proposal("a.md", "delete-range", (8, 8))))["entries"]
    assert entry["expected_sha256"] == hashlib.sha256(DOC.encode()).hexdigest()
    names = ("token_estimate", "git_state", "is_destructive", "is_reversible", "safety_tier")
    assert [entry[name] for name in names] == [4, "clean", True, True, "confirm"]


@pytest.mark.parametrize(
    ("kind", "lines", "fields", "tier"),
    [
        ("replace-text", (6, 6), {"match": "[it](lost.md)", "replacement": "[it](b.md#b)"}, "confirm"),
        ("replace-text", (6, 6), {"match": "lost.md", "replacement": "b.md#no"}, "confirm"),
        ("replace-text", (6, 6), {"match": "[it](lost.md)", "replacement": "[so](b.md)"}, "confirm"),
        ("replace-text", (6, 6), {"match": "lost.md", "replacement": "b.md) and [x](b.md"}, "confirm"),
        ("replace-text", (6, 6), {"match": "lost.md", "replacement": ""}, "confirm"),
        ("replace-text", (6, 6), {"match": "Use", "replacement": "Avoid"}, "confirm"),
        ("dedupe", (8, 8), {"canonical_ref": "b.md#b"}, "auto"),
        ("dedupe", (6, 8), {"canonical_ref": "b.md"}, "confirm"),
        ("move-to-archive", (1, 8), {"dest_path": "archive/a.md"}, "auto"),
        ("move-to-archive", (2, 4), {"dest_path": "archive/a.md"}, "confirm"),
        ("move-to-archive", (1, 8), {"dest_path": "AGENTS.md"}, "confirm"),
        ("insert-frontmatter", None, {"key": "draft", "value": "true"}, "confirm"),
        (None, (6, 8), {}, "confirm"),
    ],
)
def test_tiers(repo, kind, lines, fields, tier):
    (entry,) = repo.report(*repo.offering(repo.proposal("a.md", kind, lines, **fields)))["entries"]
    assert entry["safety_tier"] == tier


@pytest.mark.parametrize(
    ("kind", "lines", "fields", "reason"),
    [
        (None, (1, 2), {"extra": {"safety_tier": "auto"}}, "safety_tier must be left out"),
        ("delete-range", (1, 2), {"expected_sha256": "0"}, "expected_sha256 must be left out"),
        (None, (1, 2), {"extra": {"path": "b.md"}}, "not a candidate"),
        (None, (1, 2), {"extra": {"signals": [{"name": "lifecycle"}]}}, "signal names"),
        (None, (1, 2), {"extra": {"category": {"class": "bloat", "subtype": "orphaned"}}}, "class bloat"),
        (None, (1, 2), {"extra": {"op_type": "deterministic"}}, "exact_edit"),
        ("shred", (1, 2), {}, "'shred' is not one of"),
        ("delete-range", (3, 2), {}, "not a range"),
        ("delete-range", (1, 9), {}, "not a range"),
        ("delete-range", (0, 1), {}, "minimum"),
        ("delete-range", (True, 1), {}, "integer"),
        ("delete-range", (1, 2), {"dest_path": "x.md"}, "dest_path"),
        ("replace-text", (6, 6), {"match": "twice"}, "'replacement' is a required"),
        ("replace-text", (6, 6), {"match": "twice", "replacement": ""}, "not 2 times"),
        ("replace-text", (4, 4), {"match": "Use", "replacement": ""}, "not 0 times"),
        ("move-to-archive", (1, 8), {"dest_path": "b.md"}, "already exists"),
        ("move-to-archive", (1, 8), {"dest_path": "../a.md"}, "leaves the root"),
        ("move-to-archive", (1, 8), {"dest_path": "/a.md"}, "leaves the root"),
        ("move-to-archive", (1, 8), {"dest_path": "out/a.md"}, "symlink"),
        ("move-to-archive", (1, 8), {"dest_path": ".git/a.md"}, "version control"),
        ("dedupe", (1, 8), {"canonical_ref": "a.md"}, "not another"),
        ("insert-frontmatter", None, {"key": "status", "value": "x"}, "already has"),
        ("delete", (1, 8), {}, "needs a lifecycle signal"),
    ],
)
def test_a_bad_proposal_is_rejected_alone_with_its_reason(repo, home, kind, lines, fields, reason):
    (repo.top / "out").symlink_to(home)
    report = repo.report(*repo.offering(repo.proposal("a.md", kind, lines, **fields), freeze(repo, "c.md")))
    (rejected,) = report["rejected"]
    assert rejected["number"] == 1 and reason in rejected["reason"]
    assert [entry["path"] for entry in report["entries"]] == ["c.md"]
    assert outcomes(report)["a.md"][0] == "needs-judgment"


def test_edits_that_conflict(repo):
    report = repo.report(
        *repo.offering(
            repo.proposal("a.md", "delete-range", (6, 7)),
            repo.proposal("a.md", None, (7, 8)),
            repo.proposal("c.md", "dedupe", (1, 4), canonical_ref="a.md"),
            "not an object",
        )
    )
    reasons = [rejected["reason"] for rejected in report["rejected"]]
    assert len(reasons) == 3 and "overlaps" in reasons[0] and "must survive" in reasons[1]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace('_line": 4', '_line": "4"').encode(),
        lambda text: f"Here you go [1]:\n\n```json\n{text}\n```\nAnything else?".encode(),
        lambda text: f"My answer: {text}".encode(),
        lambda text: f'{{"proposals": {text}}}'.encode(),
        lambda text: text.replace("replace-text", "Replace-Text").replace('"a.md"', '"./a.md"').encode(),
        lambda text: text.replace('"op":', '"gloss": null, "op":').encode(),
    ],
)
def test_proposal_files_as_they_are_really_saved(repo, home, saved):
    proposal = repo.proposal("a.md", "replace-text", (4, 4), match="Café", replacement="Thé")
    clean = repo.report(*repo.offering(proposal))
    (home / "saved").write_bytes(saved(json.dumps([proposal], indent=1, ensure_ascii=False)))
    assert clean["entries"] and repo.report("--proposals", str(home / "saved")) == clean


@pytest.mark.parametrize(
    "content", ["", "Sorry.", "42", '[\n{"path": "a.md"},\n{"path', "[]\n[]", "[" * 100_000], ids=range(6)
)
def test_a_file_without_an_array_is_bad_input(repo, home, content):
    (home / "bad.json").write_text(content)
    result = repo.run("check", "--proposals", str(home / "bad.json"))
    assert result.exit_code == 2 and "cannot use" in result.stderr


def test_a_judge_clears_opinions_but_not_broken_links(repo):
    repo.configure(judge=repo.python("print([])"))
    assert outcomes(repo.report())["c.md"] == ("needs-judgment", "rules")  # not asked without --judge
    assert outcomes(repo.report("--judge")) == {
        "a.md": ("needs-judgment", "judge"),
        "c.md": ("cleared", "judge"),
    }


@pytest.mark.parametrize(
    "code", ["sys.exit('no credit')", "print('I cannot')", "pass", "import time; time.sleep(60)", None]
)
def test_a_failing_judge_loses_nothing(repo, code):
    repo.commit({"d.md": "[x](B.md)"})
    repo.configure(judge=repo.python(code) if code else "no-such-program", timeout_seconds=1)
    report = repo.report("--judge")
    assert "no usable answer" in report["warnings"][0]
    assert outcomes(report)["c.md"] == ("needs-judgment", "rules")
    assert [entry["path"] for entry in report["entries"]] == ["d.md"]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (None, [("judge", "confirm")]),
        ("sys.exit(1)", [("judge", "confirm")]),
        ("print(json.dumps([{'path': 'c.md'}]))", [("judge", "confirm")]),
        ("print([])", []),
        ("assert len(request['candidates']) == 1; print(SURE)", [("second-judge", "auto")]),
    ],
)
def test_escalation(repo, second, expected):
    unsure, sure = (repr(json.dumps([freeze(repo, "c.md", escalate=flag)])) for flag in (True, False))
    more = {"second_judge": repo.python(second.replace("SURE", sure))} if second else {}
    repo.configure(judge=repo.python(f"print({unsure})"), **more)
    assert [(entry["judge"], entry["safety_tier"]) for entry in repo.report("--judge")["entries"]] == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "needs a command"), ({"juge": "x"}, "did you mean judge"), ({"judge": []}, "must be a command")],
)
def test_bad_settings_are_named(repo, settings, message):
    repo.configure(**settings)
    result = repo.run("check", "--judge")
    assert result.exit_code == 2 and message in result.stderr and "docs.toml" in result.stderr
