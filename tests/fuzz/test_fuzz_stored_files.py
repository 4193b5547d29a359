"""Malformed plans, settings and history: a value or a clear error, in bounded memory."""

import json
import os
import tomllib
import tracemalloc
from pathlib import Path

import pytest
import tomli_w
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cleanfw import Config, InputError, Plan
from cleanfw._disk.names import NameTable
from cleanfw._model.keep import KeepRules
from cleanfw._scanning.keep_rules import keep_patterns
from cleanfw._system.user import User
from cleanfw._views import run_view
from support.mutations import mutated

SAMPLES = Path(__file__).parents[1] / "removal/schema-1"
PLAN, CONFIG = ((SAMPLES / name).read_bytes() for name in ("plan.toml", "config.toml"))
[RUN] = SAMPLES.glob("*.jsonl")
HUGE_NUMBER = b"0x" + b"f" * 5000
# Each example overwrites the one file, so they can share a home.
fuzz = settings(max_examples=250, suppress_health_check=[HealthCheck.function_scoped_fixture])

texts = st.text(max_size=8) | st.text("/~.*[]-!\\$\0\n a", max_size=8)
scalars = st.booleans() | st.integers() | st.floats() | texts
json_values = st.none() | scalars | st.just("/\ud800") | st.lists(scalars, max_size=2) | st.just({})
toml_values = scalars | st.dates() | st.lists(scalars, max_size=2) | st.lists(texts) | st.just({"a": 1})


@st.composite
def with_one_value_replaced(draw, document, values):
    if isinstance(document, dict | list) and document and draw(st.integers(0, 4)):
        key = draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
        copy = document.copy()
        copy[key] = draw(with_one_value_replaced(document[key], values))
        return copy
    return draw(values)


def damaged_toml(sample):
    documents = with_one_value_replaced(tomllib.loads(sample.decode()), toml_values)
    return mutated(sample) | documents.filter(lambda one: isinstance(one, dict)).map(
        lambda one: tomli_w.dumps(one).encode()
    )


@fuzz
@given(damaged_toml(PLAN))
@example(PLAN.replace(b"schema = 1", b"schema = " + HUGE_NUMBER))
@example(PLAN.replace(b"8192", HUGE_NUMBER).replace(b"16384", HUGE_NUMBER))
@example(PLAN.replace(b"8192", b"inf"))
def test_plans(home, data):
    file = home.write("plan.toml", data)
    try:
        plan = Plan.load(file, home=home.path)
    except InputError as error:
        assert "plan" in str(error)
        return
    for item in plan.items:
        assert item.path.is_absolute() and ".." not in item.path.parts and "\0" not in str(item.path)
        assert (item.verdict, item.action) == ("recommended", "delete")
    json.dumps(plan.to_json())


@fuzz
@given(damaged_toml(CONFIG), st.sampled_from(["config.toml", "managed.toml"]))
@example(b"schema = " + HUGE_NUMBER, "config.toml")
@example(b"trash-retention = " + HUGE_NUMBER, "config.toml")
@example(b"strict-processes = [" + HUGE_NUMBER + b"]", "config.toml")
@example(b"keep = ['[z-a]', '[[:x', '~nobody-at-all/x', '\\', '/', '..', '**']", "config.toml")
def test_settings(home, data, name):
    file = home.write(f".config/cleanfw/{name}", data)
    try:
        config = Config.load(home.environ)
    except InputError as error:
        assert name in str(error)
    else:
        json.dumps(config.to_json())
        rules = KeepRules(keep_patterns(config, User.of(home.environ)))
        NameTable((), rules.last_names)
        assert rules.covering("/some/where") in (None, *rules.patterns)
    finally:
        file.unlink()


def damaged_history():
    records = [json.loads(line) for line in RUN.read_text().splitlines()]
    changed = with_one_value_replaced(records, json_values).filter(lambda one: isinstance(one, list))
    return mutated(RUN.read_bytes()) | changed.map(lambda one: "\n".join(map(json.dumps, one)).encode())


@fuzz
@given(damaged_history())
@example(b"[" * 100_000)
@example(RUN.read_bytes().replace(b"8192", b"9" * 400))
def test_history(home, data):
    home.write(f".local/state/cleanfw/history/{RUN.name}", data)
    [run] = home.cleaner().history()
    json.dumps(run.to_json(), ensure_ascii=False).encode()
    shown = [run_view.tally(run), *run_view.outcomes(run.outcomes, home.path, 80, evidence=True)]
    assert "\0" not in "".join(shown)
    assert all(outcome.path.is_absolute() for outcome in run.outcomes)


@pytest.mark.parametrize(
    "content",
    [None, b"a" + b".a" * 20_000 + b"=1", b"[a" + b'. "a"' * 20_000 + b"]", b"a=" + b"[" * 100_000],
    ids=["a terabyte", "long key", "long table name", "deep"],
)
def test_enormous_files_are_refused_in_bounded_memory(home, content):
    names = ("plan.toml", ".config/cleanfw/config.toml", f".local/state/cleanfw/history/{RUN.name}")
    files = [home.write(name, content or b"") for name in names]
    for file in files if content is None else ():
        os.truncate(file, 1 << 40)
    tracemalloc.start()
    try:
        with pytest.raises(InputError):
            Plan.load(files[0])
        with pytest.raises(InputError):
            Config.load(home.environ)
        home.config = Config()
        assert home.cleaner().history()[0].warnings
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()
        for file in files:
            file.unlink()
