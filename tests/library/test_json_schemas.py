"""The shipped JSON Schemas, against real output."""

import json
import os
import tomllib
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from cleanfw import Category, Confidence, Hazard, Ownership, Provenance, Recovery, Verdict
from cleanfw.testing import Home
from support.cli import cleanfw, cleanfw_json
from support.docs import code_blocks
from support.projects import age, bytecode, python_repository, trashed


def schema(name):
    loaded = json.loads(files("cleanfw").joinpath(f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(loaded)
    return loaded


def errors(name, document, *, closed=False):
    """With `closed`, a field that the schema does not describe is an error too."""
    rules = json.loads(
        json.dumps(schema(name)),
        object_hook=lambda part: (
            part | {"additionalProperties": False} if closed and "required" in part else part
        ),
    )
    return [error.message for error in Draft202012Validator(rules).iter_errors(document)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("schemas"))
    python_repository(home, "app")
    bytecode(home, "tracked")
    home.commit("tracked")
    bytecode(home, os.fsdecode(b"caf\xe9"))
    trashed(home, "old.txt")
    home.write("server.log")
    age(home.path, 1)
    return home


def test_a_real_report_fits_and_is_described_in_full(home):
    report = cleanfw_json(home, "scan", home.path)
    assert {finding["verdict"] for finding in report["findings"]} == set(Verdict)
    assert any("path_bytes" in finding for finding in report["findings"])
    assert errors("report", report, closed=True) == []
    assert errors("report", home.scan().to_json(), closed=True) == []


def test_real_plans_fit_and_are_described_in_full(home, tmp_path):
    cleaner, report = home.cleaner(), home.scan()
    plan = cleaner.plan(report, picked=[one for one in report.findings if one.path.name == "server.log"])
    assert {item.action for item in plan.items} == {"delete", "trash"}
    assert errors("plan", plan.to_json(), closed=True) == []
    for scope in (home.path, home / "tracked"):
        cleanfw(home, "plan", scope, "-o", tmp_path / "plan.toml")
        assert errors("plan", tomllib.loads((tmp_path / "plan.toml").read_text()), closed=True) == []


def test_later_fields_are_allowed_and_wrong_ones_are_not(home):
    report = home.scan()
    for name, document in (("report", report.to_json()), ("plan", home.cleaner().plan(report).to_json())):
        text = json.dumps(document)
        assert errors(name, json.loads(text, object_hook=lambda part: part | {"later": [1]})) == []
        assert errors(name, json.loads(text.replace('"recommended"', '"sure"')))
        assert errors(name, json.loads(text.replace('"path":', '"place":')))
        assert errors(name, document | {"schema": 2})


def test_the_schemas_know_the_whole_vocabulary():
    parts = schema("report")["$defs"]
    fields = parts["finding"]["properties"] | parts["evidence"]["properties"]
    for kind in (Category, Confidence, Ownership, Provenance, Recovery, Verdict):
        assert fields[kind.__name__.lower()]["enum"] == list(kind)
    assert fields["hazards"]["items"]["enum"] == list(Hazard)
    assert schema("plan")["$defs"]["item"]["properties"]["category"]["enum"] == list(Category)


def test_the_documented_lines_load_a_schema():
    names = {}
    exec(code_blocks("library.md", "python")[-1], names)
    assert names["schema"] == schema("report")
