"""Malformed trash records, downloads and bytecode: never recommended, never an exception."""

import os
import re
import tracemalloc
from datetime import UTC, datetime
from urllib.parse import quote_from_bytes

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cleanfw_adapters.desktop import downloads
from cleanfw_adapters.desktop.trash.info import parse
from support.faults import Workshop
from support.mutations import mutated
from support.projects import TRASH, bytecode, trashed

RECORD = b"[Trash Info]\nPath=/home/dev/a%20b\nDeletionDate=2004-08-31T22:32:08\n"
MAGIC = [b"PK\3\4", b"\x1f\x8b\x08", b"BZh9", b"\xfd7zXZ\0", b"!<arch>\ndebian-binary", bytes(257) + b"ustar"]
# A scan costs far more than a file, so each example is a folder of many.
scans = settings(max_examples=12, suppress_health_check=list(HealthCheck))


def many(strategy):
    return st.lists(strategy, min_size=25, max_size=25)


def findings(shop):
    report = shop.scan()
    assert not any(finding.verdict == "blocked" for finding in report.findings)  # as after an adapter's crash
    return {finding.path.name: finding for finding in report.findings}


@given(mutated(RECORD) | st.binary())
@example(RECORD.replace(b"2004-08-31", b"0001-01-01"))
@example(RECORD.replace(b"2004-08-31T22:32:08", b"9999-12-31T23:59:59-99:59"))
@settings(max_examples=400)
def test_a_trash_record_parses_or_names_its_fault(data):
    try:
        info = parse(data, "/")
    except ValueError as error:
        assert re.match("(is|has) ", str(error))
    else:
        assert b"[Trash Info]" in data and "\0" not in info.original and ".." not in info.original.split("/")


@given(
    st.binary(min_size=1).filter(lambda name: not {0, 47} & set(name) and name.strip(b".")),
    st.datetimes(datetime(1971, 1, 1), datetime(9000, 1, 1)),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_valid_trash_record_reads_back(name, when, newline):
    text = f"[Trash Info]\nPath=/{quote_from_bytes(name)}\nDeletionDate={when.isoformat()}Z\n"
    info = parse(text.replace("\n", newline).encode(), "/")
    assert info == ("/" + os.fsdecode(name), when.replace(tzinfo=UTC, microsecond=0).timestamp())


@scans
@given(many(mutated(RECORD)))
def test_only_a_whole_trash_record_recommends(tmp_path_factory, records):
    shop = Workshop(tmp_path_factory.mktemp("home"))
    for number, data in enumerate([RECORD, *records]):
        trashed(shop, str(number))
        shop.write(f"{TRASH}/info/{number}.trashinfo", data)
    found = findings(shop)
    assert found["0"].verdict == "recommended"
    for number, data in enumerate(records, start=1):
        if found[str(number)].verdict == "recommended":
            assert re.search(rb"\[Trash Info]", data) and re.search(rb"Path\s*=.", data)
            assert re.search(rb"DeletionDate\s*=\s*\d{4}-?\d\d-?\d\dT\d\d:\d\d:\d\d", data)


@scans
@given(
    many(
        st.tuples(
            st.sampled_from([suffix for known in downloads.FORMATS for suffix in known.suffixes]),
            st.sampled_from(MAGIC).flatmap(mutated) | st.binary(),
        )
    )
)
def test_a_download_is_manual_only_whatever_it_holds(tmp_path_factory, files):
    shop = Workshop(tmp_path_factory.mktemp("home"))
    names = [shop.write(f"Downloads/{at}{suffix}", data).name for at, (suffix, data) in enumerate(files)]
    found = findings(shop)
    assert {(found[name].verdict, found[name].adapter) for name in names} == {("manual-only", "downloads")}


@scans
@given(
    many(mutated(b"\xa7\r\r\n" + bytes(12)) | mutated(b"\xa7\r\r\n\1" + bytes(11)) | st.binary(max_size=20))
)
def test_only_a_whole_bytecode_header_recommends(tmp_path_factory, headers):
    shop = Workshop(tmp_path_factory.mktemp("home"))
    headers = [b"", b"\xa7\r\r\n" + bytes(12), *headers]
    for number, header in enumerate(headers):
        shop.write(f"p/m{number}.py"), shop.write(f"p/__pycache__/m{number}.cpython-311.pyc", header)
    found = findings(shop)
    assert found["m1.cpython-311.pyc"].verdict == "recommended"
    for number, header in enumerate(headers):
        if found[f"m{number}.cpython-311.pyc"].verdict == "recommended":
            assert len(header) >= 16 and header[2:4] == b"\r\n"
            assert header[:2] != b"\xa7\r" or header[4:8] in (b"\0\0\0\0", b"\3\0\0\0")


def huge(path):
    os.truncate(path, 1 << 40)


def fifo(path):
    path.unlink()
    os.mkfifo(path)


def endless(path):
    path.unlink()
    path.symlink_to("/dev/zero")


@pytest.mark.parametrize("spoil", [huge, fifo, endless])
def test_a_file_without_end_is_not_read_to_its_end(tmp_path, spoil):
    shop = Workshop(tmp_path / "home")
    payload, cache = trashed(shop, "old"), bytecode(shop, "p")
    unchecked = shop.write(next(cache.iterdir()), b"\xa7\r\r\n\1" + bytes(11))
    download = shop.write("Downloads/a.zip", b"PK\3\4")
    for path in (shop / TRASH / "info/old.trashinfo", shop / "p/mod.py", download):
        spoil(path)
    tracemalloc.start()
    try:
        verdicts = {shop.explain(path).verdict for path in (payload, unchecked, download)}
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()
        for path in (shop / TRASH / "info/old.trashinfo", shop / "p/mod.py", download):
            path.unlink()
    assert "recommended" not in verdicts
