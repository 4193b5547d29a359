"""GLib is the judge here of what a thumbnail is named, and of whether it is valid."""

import hashlib
import os
import re
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cleanfw_thumbnails
from cleanfw.testing import Home, assert_conforms
from cleanfw_thumbnails.png import MAX_TEXT, _chunk, text_chunks, with_texts

NORMAL = ".cache/thumbnails/normal"
THEN = 1_700_000_000


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", adapters={"thumbnails": cleanfw_thumbnails}, installed=False)


@pytest.fixture
def info(home, needs):
    needs("gio")
    return lambda path: home.run("gio", "info", "-a", "thumbnail::*", path, env={"GIO_USE_VFS": "local"})


@pytest.fixture
def picture(home, info):
    """Makes an original and its thumbnail."""

    def make(name, mtime=str(THEN)):
        original = home.write(f"Pictures/{name}")
        os.utime(original, (THEN, THEN))
        uri = re.search(r"^uri: (.*)$", info(original), re.MULTILINE)[1].encode()
        content = with_texts({b"Thumb::URI": uri, b"Thumb::MTime": mtime.encode()})
        return original, home.write(f"{NORMAL}/{hashlib.md5(uri).hexdigest()}.png", content)

    return make


@pytest.mark.parametrize("name", ["plain.jpg", "a (1), é 100%.jpg"])
def test_a_thumbnail_goes_exactly_when_glib_calls_it_invalid(home, info, picture, name):
    original, thumbnail = picture(name)
    assert "is-valid: TRUE" in info(original)
    home.assert_verdict(NORMAL, "manual-only", because="1 up to date")
    os.utime(original, (THEN + 5, THEN + 5))
    assert "is-valid: FALSE" in info(original)
    assert home.clean().ok
    assert not thumbnail.exists()
    assert original.exists()


def test_only_the_stale_one_goes(home, picture):
    stale = picture("edited.jpg", mtime="5")[1]
    picture("current.jpg")
    picture("fraction.jpg", mtime=f"{THEN}.25")
    picture("deleted.jpg", mtime="5")[0].unlink()
    picture("emptied.jpg")[0].write_bytes(b"")
    home.write(f"{NORMAL}/my-avatar.png", stale.read_bytes())
    home.write(f"{NORMAL}/{'0' * 32}.png")
    remote = b"sftp://example.invalid/a.jpg"
    content = with_texts({b"Thumb::URI": remote, b"Thumb::MTime": b"5"})
    home.write(f"{NORMAL}/{hashlib.md5(remote).hexdigest()}.png", content)
    before = home.snapshot()
    assert home.clean().ok
    assert before.keys() - home.snapshot().keys() == {f"{NORMAL}/{stale.name}"}
    home.assert_verdict(NORMAL, "manual-only", because="3 with no original at hand")


def test_an_original_that_goes_after_the_plan_saves_its_thumbnail(home, picture):
    original, thumbnail = picture("edited.jpg", mtime="5")
    cleaner = home.cleaner()
    plan = cleaner.plan(cleaner.scan(home.path))
    assert len(plan.items) == 1
    original.unlink()
    cleaner.apply(plan)
    assert thumbnail.exists()


def with_uri(kind, body, mtime=b"5"):
    plain = with_texts({b"Thumb::MTime": mtime})
    after_header = 33
    return plain[:after_header] + _chunk(kind, b"Thumb::URI\0" + body) + plain[after_header:]


@pytest.mark.parametrize(
    ("kind", "prefix", "pack"),
    [
        (b"zTXt", b"\0", zlib.compress),
        (b"iTXt", b"\1\0UTF-8\0Thumb::URI\0", zlib.compress),
        (b"iTXt", b"\0\0\0\0", bytes),
    ],
)
def test_a_uri_as_qt_writes_it(home, kind, prefix, pack):
    original = home.write("Pictures/a-photo-from-the-holidays.jpg")
    os.utime(original, (THEN, THEN))
    uri = original.as_uri().encode()
    content = with_uri(kind, prefix + pack(uri), str(THEN).encode())
    thumbnail = home.write(f"{NORMAL}/{hashlib.md5(uri).hexdigest()}.png", content)
    home.assert_verdict(NORMAL, "manual-only", because="1 up to date")
    os.utime(original, (THEN + 5, THEN + 5))
    assert home.clean().ok
    assert not thumbnail.exists()


def test_a_compressed_text_must_be_whole_and_within_the_bound():
    longest = zlib.compress(b"a" * MAX_TEXT)
    assert text_chunks(with_uri(b"zTXt", b"\0" + longest))[b"Thumb::URI"] == b"a" * MAX_TEXT
    for body in (b"\0" + zlib.compress(b"a" * (MAX_TEXT + 1)), b"\0" + longest[:-1], b"\0x", b"\1" + longest):
        assert text_chunks(with_uri(b"zTXt", body)) == {b"Thumb::MTime": b"5"}


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 80), st.binary(max_size=20))
def test_a_damaged_file_never_gives_a_wrong_text(cut, junk):
    texts = {b"Thumb::URI": b"file:///a", b"Thumb::MTime": b"12345"}
    assert text_chunks(with_texts(texts)[:cut] + junk).items() <= texts.items()


def test_it_conforms(home):
    assert_conforms(home, "thumbnails")
    home.assert_verdict(NORMAL, "recommended")
