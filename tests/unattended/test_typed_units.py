from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanfw import InputError
from cleanfw._model.units import exact_size, format_duration, format_size, parse_duration, parse_size

GIB = 1 << 30


@pytest.mark.parametrize(
    ("size", "spellings"),
    [
        (20 * GIB, ["20G", "20g", "20GB", "20 GiB", "20Gi", " 20\xa0gb ", "20 gigs", "20 gigabytes"]),
        (GIB * 3 // 2, ["1.5G", "+1.5G", "1,5G", "1,50 GB", "1536M"]),
        (512, ["512", "512B", "512 bytes", ".5k"]),
    ],
)
def test_sizes_as_people_type_them(size, spellings):
    assert {parse_size(text) for text in spellings} == {size}


@pytest.mark.parametrize("text", ["", "G", "-5G", "10%", "1,500M", "1e9", "20 GX", "nan", "9" * 400])
def test_what_is_no_size_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="like 20G"):
        parse_size(text)


@pytest.mark.parametrize(
    ("days", "spellings"),
    [
        (30, ["30", "+30", "30d", "30D", "30 days", "1mo", "1 month", "30 days ago", "30 days old", "720h"]),
        (1.5, ["1.5d", "1,5d", "1d12h", "1d 12h", "1 day, 12 hours", "1 day and 12 hours"]),
        (0, ["0", "0s"]),
    ],
)
def test_durations_as_people_type_them(days, spellings):
    assert {parse_duration(text) for text in spellings} == {timedelta(days=days)}


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("6m", "minutes or months"),
        ("-3d", "like 30d"),
        ("", "like 30d"),
        ("1,500d", "like 30d"),
        ("9999y", "shorter"),
    ],
)
def test_what_is_no_duration_is_refused(text, hint):
    with pytest.raises(InputError, match=hint):
        parse_duration(text)


@given(st.integers(0, 1 << 20), st.sampled_from([1, 60, 1024, 86400, 1 << 20]))
def test_exact_forms_read_back(number, unit):
    assert parse_size(exact_size(number * unit)) == number * unit
    duration = timedelta(seconds=min(number * unit, 10**10))
    assert parse_duration(format_duration(duration)) == duration


@given(st.text(alphabet="0123456789.,- dhmkgGibyo٣²\n", max_size=12))
def test_any_text_is_read_or_refused(text):
    with suppress(InputError):
        assert parse_size(text) >= 0
    with suppress(InputError):
        assert parse_duration(text) >= timedelta(0)


@given(st.integers(0, 1 << 49))
def test_a_size_fits_its_column(size):
    assert len(format_size(size)) <= 9
