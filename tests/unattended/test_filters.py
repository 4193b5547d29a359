import pytest

from support.cli import cleanfw, cleanfw_json
from support.projects import age, bytecode, trashed


@pytest.fixture
def items(home):
    items = {
        "old": bytecode(home, "old"),
        "new": bytecode(home, "new"),
        "trash": trashed(home, "x.bin", days=50),
    }
    age(home / "old", 90)
    age(home / "new", 2)
    age(home / ".local", 50)
    return items


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["--older-than", "1 month"], {"old", "trash"}),
        (["--only", "Freedesktop_Trash"], {"trash"}),
        (["--only", "bytecode,freedesktop-trash", "--skip", "freedesktop-trash", "--older-than=60"], {"old"}),
    ],
)
def test_scan_plan_and_clean_select_the_same(home, items, filters, expected):
    wanted = {str(items[name]) for name in expected}
    assert {one["path"] for one in cleanfw_json(home, "scan", home.path, *filters)["findings"]} == wanted
    assert {one["path"] for one in cleanfw_json(home, "plan", home.path, *filters)["items"]} == wanted
    cleanfw(home, "clean", "--yes", home.path, *filters)
    assert {name for name, path in items.items() if not path.exists()} == expected


@pytest.mark.parametrize(
    ("filters", "hint"),
    [
        (["--skip", "trash"], "did you mean 'freedesktop-trash'"),
        (["--only", ""], "name an adapter"),
        (["--older-than", "6m"], "minutes or months"),
        (["--free", "lots"], "like 20G"),
    ],
)
def test_a_bad_filter_removes_nothing(home, items, filters, hint):
    before = home.snapshot()
    assert hint in cleanfw(home, "clean", "--yes", home.path, *filters, status=2).stderr
    assert home.snapshot() == before


def test_a_skipped_adapter_still_vetoes(home, items):
    home.commit("old")
    cleanfw(home, "clean", "--yes", "--skip", "git", home.path)
    assert (items["old"].exists(), items["new"].exists()) == (True, False)


def test_an_empty_selection_blames_the_filters(home, items):
    assert "passes the filters" in cleanfw(home, "clean", "--yes", "--older-than", "5y", home.path).stdout


def test_the_library_takes_one_name_as_well_as_several(home, items):
    assert {finding.path for finding in home.scan().select(only="bytecode")} == {items["old"], items["new"]}
