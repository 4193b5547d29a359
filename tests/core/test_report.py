"""The report's sections and sums."""

import click
import pytest

from cleanfw import Category, Claim, Command, Content, Managed, Unproven, Verdict
from cleanfw._views.query import Query
from cleanfw._views.report_view import ReportView
from cleanfw._views.summary import Summary
from support.plugins import adapter, proven

MIB = 1 << 20
LONG = "was compared with nothing at all, because the record that its producer keeps of it has gone missing"


@pytest.fixture
def report(home):
    """Each kind of finding. Of the files that `store` links to, one is in a tree that stays."""
    sizes = {"p/store/a": 4, "p/store/b": 2, "p/tree/own": 1, "p/offline/x": 8, "p/edited/x": 3}
    for name, mebibytes in {**sizes, "stuff/x": 11, "stuff/run.log": 1, "notes": 5}.items():
        home.write(name, b"\1" * (mebibytes * MIB))
    (home / "p/tree/a").hardlink_to(home / "p/store/a")
    (home / "p/offline/b").hardlink_to(home / "p/store/b")

    def inspect():
        yield from (*proven(home / "p/store"), *proven(home / "p/tree"))
        for name in ("offline", "edited"):
            yield Claim(home / "p" / name, "is a tree", category=Category.DEPENDENCIES, identity=name)
        yield Unproven(home / "p/offline", LONG, needs_network=True)
        yield Unproven(home / "p/edited", "1 file was edited: x", content=Content.CHANGED)

    home.adapters["mine"] = adapter(inspect, root="p")
    return home.scan()


def shown(home, report, columns=80, height=100, **asked):
    view = ReportView(Summary(report, report.findings), Query(**asked), home.path, columns, everything=False)
    return [click.unstyle(line) for line in view.report(height)]


def test_the_sections_count_each_byte_once(home, report):
    summary = Summary(report, report.findings)
    sizes = [summary.recommended.size, *(section.size for section in summary.left), summary.other]
    assert [size // MIB for size in sizes] == [5, 10, 3, 12, 5]
    assert summary.recommended.size == home.cleaner().plan(report).reclaimable_bytes
    totals = report.totals()
    assert [totals[verdict] // MIB for verdict in Verdict] == [5, 25, 0]


@pytest.mark.parametrize("columns", [50, 80])
def test_one_headline_plain_groups_and_whole_reasons(home, report, columns):
    lines = shown(home, report, columns)
    text = " ".join(" ".join(lines).split())
    assert max(map(len, lines)) <= columns
    assert lines[0] == "Clean would free 5.0 MiB: 2 recommended items"
    for wanted in (
        "Not checked: 10.0 MiB in 1 item 8.0 MiB ~/p/offline " + LONG + " 2.0 MiB shared",
        "Holds your changes: 3.0 MiB in 1 item 3.0 MiB ~/p/edited 1 file was edited",
        "Unknown, maybe an only copy: 12.0 MiB in 2 items",
        "cleanfw scan --allow-network may prove 10.0 MiB more",
    ):
        assert wanted in text


def test_a_low_terminal_counts_what_it_leaves_out_but_shows_your_changes(home, report):
    text = "\n".join(shown(home, report, height=5))
    assert "~/p/edited" in text
    assert "10.0 MiB in 1 item (not shown)" in text


def test_the_network_is_not_suggested_twice(home, report):
    text = "\n".join(shown(home, report, allow_network=True))
    assert "cleanfw clean --allow-network" in text
    assert "may prove" not in text


def test_an_item_with_no_file_goes_by_its_name_and_counts_as_scanned(home):
    address = home.write("store/record") / "0f3a"
    known = {"category": Category.IMAGE, "identity": "0f3a", "command": Command(["false"])}
    image = Managed(address, "is an image", name="Image app:latest", bytes=300 * MIB, **known)
    home.adapters["mine"] = adapter(lambda root: [], managed=lambda: [image])
    text = "\n".join(shown(home, home.scan()))
    assert "300 MiB Image app:latest" in text
    assert "Scanned 300 MiB" in text
    assert "0f3a" not in text
