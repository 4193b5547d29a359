"""Plans and settings as people edit and save them."""

import re

import pytest
from attrs import evolve

from cleanfw import Config, InputError, Plan, Verdict
from support.cli import cleanfw
from support.faults import names_in, statuses

SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
    "padded": lambda text: ("\n\n" + text.replace("\n", " \t\n  ")).encode(),
}


@pytest.fixture
def plan_file(shop, tmp_path):
    shop.built("café"), shop.built("two")
    shop.plan().save(tmp_path / "plan.toml")
    return tmp_path / "plan.toml"


def edit(file, old, new):
    text = file.read_text()
    assert re.search(old, text)
    file.write_text(re.sub(old, new, text))


@pytest.mark.parametrize("way", SAVED)
def test_a_plan_reads_the_same_however_it_is_saved(shop, plan_file, way):
    plan_file.write_bytes(SAVED[way](plan_file.read_text()))
    assert Plan.load(plan_file) == shop.plan()


@pytest.mark.parametrize("spelling", [r"~\2", r"~\2/", r"$HOME\2", r"${HOME}\2", r"/\1/.\2//"])
def test_a_plans_paths_may_be_spelt_as_in_a_shell(shop, plan_file, spelling):
    edit(plan_file, f'path = "({re.escape(str(shop.path))})(.*)"', f'path = "{spelling}"')
    assert Plan.load(plan_file, home=shop.path) == shop.plan()


def test_deleting_a_block_keeps_that_item(shop, plan_file):
    whole = Plan.load(plan_file)
    plan_file.write_text(plan_file.read_text().rpartition("[[items]]")[0])
    plan = Plan.load(plan_file)
    assert plan.reclaimable_bytes == whole.items[0].bytes
    assert shop.apply(plan).ok and names_in(shop / "work") == [whole.items[1].path.name]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("schema = 1", "schema = 2", "upgrade cleanfw"),
        ("schema = 1", "", "not a cleanfw plan"),
        ("schema = 1", "schema = [", "not valid TOML"),
        ("identity =", "identiy =", "identi"),
        ('path = "/', 'path = "', "not an absolute path"),
        ("/work/", "/work/../work/", "not an absolute path"),
        ('"recommended"', '"manual-only"', "only delete recommended"),
        ('"delete"', '"trash"', "only delete recommended"),
        ('"build"', '"junk"', "junk"),
        ("adapter =", 'path_bytes = "L2V0Yw=="\nadapter =', "disagree"),
    ],
)
def test_a_broken_plan_names_its_fault(plan_file, old, new, message):
    edit(plan_file, old, new)
    with pytest.raises(InputError, match=message):
        Plan.load(plan_file)


def test_a_forged_plan_with_true_fingerprints_has_no_authority(shop):
    shop.write("thesis/chapter.txt"), shop.write("app.log")
    picked = shop.cleaner().plan_removal([shop / "thesis", shop / "app.log"], permanent=True)
    before = shop.snapshot()
    run = shop.apply(Plan(items=tuple(evolve(item, verdict=Verdict.RECOMMENDED) for item in picked.items)))
    assert statuses(run) == {"thesis": "skipped", "app.log": "skipped"} and shop.snapshot() == before


def test_a_plan_without_its_scope_still_meets_the_links(shop, plan_file):
    (shop / "link").symlink_to("work/two/a.o")
    run = shop.apply(evolve(Plan.load(plan_file), searched=()))
    assert statuses(run) == {"café": "deleted", "two": "skipped"}


def test_a_plan_replaces_only_a_plan(shop, plan_file):
    shop.plan().save(plan_file)
    with pytest.raises(InputError, match="not a cleanfw plan"):
        shop.plan().save(shop.write("notes.toml", "a = 1\n"))
    assert (shop / "notes.toml").read_text() == "a = 1\n"


@pytest.mark.parametrize("way", SAVED)
def test_settings_read_the_same_however_they_are_saved(shop, way):
    shop.write(".config/cleanfw/config.toml", SAVED[way]('keep = ["~/café"]\ntrash-retention = "2 weeks"\n'))
    config = Config.load(shop.environ)
    assert (config.keep, config.trash_retention.days) == (("~/café",), 14)


@pytest.mark.parametrize(
    "rule",
    [
        "~/work/out/",
        "$HOME/work/out",
        "work/out",
        "./work//out",
        " ~/work/out ",
        "~/Work/OUT",
        "~\\work\\out",
    ],
)
def test_a_keep_rule_holds_however_it_is_spelt(shop, rule):
    shop.built("out"), shop.built("other")
    shop.write(".config/cleanfw/config.toml", f"keep = ['{rule}']\n")
    assert statuses(shop.clean()) == {"other": "deleted"}


@pytest.mark.parametrize(
    ("rule", "name"), [("cafe\u0301", "caf\xe9"), ("caf\xe9", "cafe\u0301"), ("my\xa0app", "my app")]
)
def test_text_that_only_looks_the_same_is_understood(shop, rule, name):
    out = shop.built(name)
    shop.write(".config/cleanfw/config.toml", f"keep = ['~/work/{rule}']\ntrash-retention = '2\xa0weeks'\n")
    shop.assert_verdict(out, "manual-only", because="is kept")


def test_a_plan_that_names_the_root_is_turned_down_without_a_scan_of_it(shop, plan_file):
    edit(plan_file, r'path = ".*/two"', 'path = "/"')
    run = shop.apply(Plan.load(plan_file))
    assert [(one.status, one.reason) for one in run.outcomes] == [
        ("skipped", "it is or holds the home folder"),
        ("deleted", ""),
    ]


def test_a_plan_goes_to_standard_output_or_to_a_folder_that_exists(home):
    assert "schema = 1" in cleanfw(home, "plan", ".", "-o", "/dev/stdout").stdout
    assert "folder does not exist" in cleanfw(home, "plan", ".", "-o", "no/plan.toml", status=2).stderr
