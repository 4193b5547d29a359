"""What is public is public for ever. `surface.txt` lists it, one name or parameter a line."""

import re
from pathlib import Path

import cleanfw
from library.surface import MADE_BY_CLEANFW, surface
from support.docs import page

PINNED = Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_nothing_public_is_removed_or_changed():
    assert sorted(set(PINNED) - set(surface())) == [], "callers may rely on these; put them back"


def test_nothing_becomes_public_by_accident():
    advice = (
        "make these private, or promise them: python tests/library/surface.py > tests/library/surface.txt"
    )
    assert sorted(set(surface()) - set(PINNED)) == [], advice


def test_the_package_shows_only_its_public_names():
    assert dir(cleanfw) == sorted(cleanfw.__all__)
    assert set(" ".join(cleanfw._MODULES.values()).split()) == set(cleanfw.__all__)


def test_the_promise_names_the_constructors_that_are_not_pinned():
    listed = re.search(r"the constructors of (.*?);", page("library.md"), re.DOTALL)[1]
    assert set(re.findall(r"`(\w+)`", listed)) == MADE_BY_CLEANFW
