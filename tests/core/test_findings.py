"""What a finding says of its content, and the kinds of item that are not one whole folder."""

import os
import sys
from types import SimpleNamespace

import pytest

from cleanfw import (
    Adapter,
    Category,
    Claim,
    Command,
    Content,
    Disposable,
    Lock,
    Managed,
    Proof,
    RefusedError,
    Status,
    Unproven,
)
from cleanfw.testing import Home
from support.plugins import adapter, proven


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", installed=False)


def claim(path, category=Category.CACHE, **more):
    return Claim(path, "an entry", category=category, identity="entry", restore="make", **more)


@pytest.mark.parametrize(
    ("doubts", "content", "restore", "needs_network"),
    [
        ([], "unverified", "make", False),
        ([{"needs_network": True}], "unverified", "make", True),
        ([{"content": Content.VERIFIED}], "verified", "make", False),
        ([{"needs_network": True}, {"content": Content.CHANGED}], "changed", "", False),
    ],
)
def test_the_most_doubtful_content_wins_and_an_edit_has_no_way_back(
    home, doubts, content, restore, needs_network
):
    home.write("store/entry/file")
    home.adapters["one"] = adapter(
        lambda root: [
            claim(root / "entry"),
            *(Unproven(root / "entry", f"doubt {n}", **more) for n, more in enumerate(doubts)),
        ]
    )
    finding = home.explain("store/entry")
    assert (finding.content, finding.restore, finding.needs_network) == (content, restore, needs_network)


def test_what_is_spared_is_a_finding_of_its_own_and_can_be_picked(home):
    for name in ("blob", "notes", "lock"):
        home.write(f"store/entry/{name}", b"x" * 8192)
    entry = home / "store/entry"
    home.adapters["one"] = adapter(
        lambda: [
            claim(entry, locks=(Lock(entry / "lock"),)),
            Disposable(
                entry, "cached", proof=Proof.CACHE_FORMAT, spare=[entry / "notes"], leave=[entry / "lock"]
            ),
        ]
    )
    report = home.scan()
    outer, spared = report.findings
    assert (outer.path, outer.kept_back_bytes) == (entry, 8192)
    assert (spared.path, spared.verdict, spared.content) == (entry / "notes", "manual-only", "unknown")
    assert list(report.totals().values()) == [outer.bytes, spared.bytes, 0]
    cleaner = home.cleaner()
    assert cleaner.apply(cleaner.plan_removal(entry / "notes")).outcomes[0].status is Status.TRASHED


def test_a_link_to_what_an_item_leaves_in_place_does_not_hold_it(home):
    blob, stays = home.write("store/entry/blob"), home.write("store/entry/stays")
    entry = blob.parent
    home.adapters["one"] = adapter(
        lambda: [claim(entry), Disposable(entry, "cached", proof=Proof.CACHE_FORMAT, leave=[stays])]
    )
    (home / "one").symlink_to(stays)
    home.assert_verdict(entry, "recommended")
    (home / "two").symlink_to(blob)
    home.assert_verdict(entry, "manual-only", because="two points into it")


def test_a_proven_model_is_kept_until_the_user_says_otherwise(home):
    model = home.write("store/model/weights").parent
    home.adapters["one"] = adapter(lambda: [claim(model, Category.MODEL), proven(model)[1]])
    home.assert_verdict(model, "manual-only", because="keep-models")
    home.write(".config/cleanfw/config.toml", "keep-models = false")
    home.assert_verdict(model, "recommended")


def test_what_the_full_comparison_turned_down_is_not_recommended_again_until_it_changes(home):
    file = home.write("store/entry/file")

    def inspect(root, host):
        if host.removing(file) and file.read_text() != "as made":
            return [claim(file.parent), Unproven(file.parent, "file was edited", content=Content.CHANGED)]
        return [claim(file.parent), proven(file.parent)[1]]

    home.adapters["one"] = adapter(inspect)
    assert home.clean().outcomes[0].status is Status.SKIPPED
    assert home.assert_verdict(file, "manual-only", because="file was edited").content == "changed"
    file.write_text("as made")
    home.assert_verdict(file, "recommended")


def manager(home, fails=False):
    """Its items are the files in `images`, under addresses below its record."""
    record = home.write("manager/record")

    def managed(scope):
        if fails:
            raise OSError("no answer")
        for image in sorted((home / "images").iterdir()):
            remove = Command([sys.executable, "-c", "import os, sys; os.remove(sys.argv[1])", image])
            proof = Proof.MANAGER_EFFECT_SET if image.name == "old" else None
            yield Managed(
                record / image.name,
                "an image",
                category=Category.IMAGE,
                identity=image.read_text(),
                name=image.name,
                bytes=5000,
                command=remove,
                proof=proof,
            )

    return SimpleNamespace(
        cleanfw_adapter=lambda: Adapter(api_version=1, summary="images"), cleanfw_managed=managed
    )


def test_an_item_with_no_file_is_planned_proven_again_and_removed_by_its_manager(home):
    old, named = home.write("images/old", "1"), home.write("images/named", "2")
    home.adapters["images"] = manager(home)
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(home.path))
    assert ([item.path.name for item in plan.items], plan.reclaimable_bytes) == (["old"], 5000)
    old.write_text("another")
    assert "not the item that was planned" in cleaner.apply(plan).outcomes[0].reason
    assert (home.clean().freed_bytes, old.exists(), named.exists()) == (5000, False, True)

    address = home / "manager/record/named"
    assert home.assert_verdict(address, "manual-only").managed
    with pytest.raises(RefusedError, match="cannot go to the trash"):
        cleaner.plan_removal(address)
    assert cleaner.apply(cleaner.plan_removal(address, permanent=True)).ok
    assert os.listdir(home / "images") == []


def test_a_manager_that_fails_costs_only_its_own_items(home):
    entry = home.write("store/entry")
    home.adapters |= {"images": manager(home, fails=True), "one": adapter(lambda: proven(entry))}
    report = home.scan()
    assert ([finding.path for finding in report.select()], report.halted) == ([entry], "")
    assert "the images adapter failed: OSError: no answer" in report.warnings
