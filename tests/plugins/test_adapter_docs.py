"""The pages for adapter authors say what the code has, and does."""

import enum
import inspect
import re

import attrs
import pytest

import cleanfw
import cleanfw.kit
import cleanfw.testing
from cleanfw import Candidate, Category, Contradiction, Fact, Gap, Host, Keep, Namespace, Unproven
from cleanfw._plugins.hooks import Specs
from cleanfw.testing import Home, check_adapter
from support.docs import page
from support.plugins import adapter, proven


def words_in_code(*names):
    text = "".join(map(page, names))
    spans = re.findall(r"`([^`\n]+)`", text) + re.findall(r"```text\n(.*?)```", text, re.DOTALL)
    return {word for span in spans for word in (span, *re.findall(r"\w+", span))}


def members(kind):
    if issubclass(kind, enum.Enum):
        return {member.value for member in kind}
    names = attrs.fields_dict(kind) if attrs.has(kind) else vars(kind)
    return {name for name in names if not name.startswith("_")}


def test_every_public_name_is_documented():
    known = words_in_code("adapters/reference.md", "library.md")
    assert {*cleanfw.__all__, *cleanfw.testing.__all__} - known == set()
    assert members(cleanfw.Cleaner) - known == set()
    assert set(cleanfw.kit.__all__) - words_in_code("adapters/kit.md") == set()


def test_the_reference_has_every_hook_with_its_arguments():
    for name in members(Specs):
        arguments = ", ".join(list(inspect.signature(getattr(Specs, name)).parameters)[1:])
        assert f"`{name}({arguments})`" in page("adapters/reference.md")


def test_the_reference_has_every_field_member_and_value():
    exported = [getattr(cleanfw, name) for name in cleanfw.__all__]
    facts = [kind for kind in exported if inspect.isclass(kind) and issubclass(kind, Fact)]
    others = "Adapter Command Lock Output Category Proof Provenance Confidence Recovery Hazard"
    kinds = [*facts, Host, Home, *(getattr(cleanfw, name) for name in others.split())]
    known = words_in_code("adapters/reference.md")
    assert {f"{kind.__name__}.{name}" for kind in kinds for name in members(kind) - known} == set()


def test_the_reference_has_every_check(home):
    assert {check.name for check in check_adapter(home, "tmp")} <= words_in_code("adapters/reference.md")


def test_the_index_has_every_shipped_adapter(home):
    shipped = {info.name for info in home.cleaner().adapters() if info.distribution == "cleanfw"}
    assert shipped - set(re.findall(r"[\w-]+", page("adapters/README.md"))) == set()


def merge_rule(facts):
    row = re.search(rf"^\| {facts} \| `(.*?)` \| (.*) \|$", page("adapters/merge.md"), re.MULTILINE)
    return row[1], row[2]


@pytest.mark.parametrize("kind", [Unproven, Keep, Gap, Contradiction])
@pytest.mark.parametrize("place", ["store", "store/item", "store/item/file"])
def test_restrictions_reach_as_far_as_the_merge_rules_say(home, kind, place):
    verdict, reach = merge_rule(f"`{kind.__name__}`")
    home.write("store/item/file")
    home.adapters["it"] = adapter(lambda root: [*proven(root / "item"), kind(home / place, "a reason")])
    is_reached = place == "store/item" or reach == "above and below"
    home.assert_verdict("store/item", verdict if is_reached else "recommended")


@pytest.mark.parametrize(
    ("facts", "inspect_"),
    [
        ("`Claim` and `Disposable`", lambda root: proven(root / "item")),
        ("`Claim` alone", lambda root: proven(root / "item")[:1]),
        ("`Candidate`", lambda root: [Candidate(root / "item", "a guess", category=Category.CACHE)]),
        ("`Namespace`", lambda root: [Namespace(root, "mine")]),
    ],
)
def test_offers_get_the_verdict_that_the_merge_rules_say(home, facts, inspect_):
    home.write("store/item")
    home.adapters["it"] = adapter(inspect_)
    home.assert_verdict("store/item", merge_rule(facts)[0])
