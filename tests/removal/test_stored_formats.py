"""Files as release 0.1 stored them. Every later release must read them whole, so never edit the samples."""

import json
import os
import shutil
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cleanfw import Config, Plan

SAMPLES = Path(__file__).with_name("schema-1")
RUN = "20261225-104324-dc29"


def assert_holds(read, stored):
    """Later releases may add fields, but lose none."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(read[key], value)
    elif isinstance(stored, list):
        for pair in zip(read, stored, strict=True):
            assert_holds(*pair)
    else:
        assert read == stored


def test_settings(home):
    for name in ("config.toml", "managed.toml"):
        home.write(f".config/cleanfw/{name}", (SAMPLES / name).read_bytes())
    assert Config.load(home.environ) == Config(
        keep=["~/src/*/target", "*.sqlite", "~/src/demo"],
        document_roots=["~/Papers"],
        trash_retention=timedelta(days=14),
        strict_processes=True,
        adapter_timeout=timedelta(seconds=90),
        trusted_adapters=["maven", "gradle"],
        disabled_adapters=["go", "conda"],
    )


def test_plan():
    plan = Plan.load(SAMPLES / "plan.toml")
    assert_holds(plan.to_json(), tomllib.loads((SAMPLES / "plan.toml").read_text(encoding="utf-8")))
    assert os.fsencode(plan.items[1].path) == b"/home/dev/caf\xe9/__pycache__"


def test_history(home):
    (home / ".local/state/cleanfw/history").mkdir(parents=True)
    stored = Path(shutil.copy(SAMPLES / f"{RUN}.jsonl", home / ".local/state/cleanfw/history"))
    _, deleted, _, trashed, unfinished, _ = map(json.loads, stored.read_text().splitlines())
    [run] = home.cleaner().history()
    assert (run.id, run.started) == (RUN, datetime(2026, 12, 25, 10, 43, 24, tzinfo=UTC))
    assert run.cancelled and not run.warnings
    assert_holds(run.to_json()["items"], [deleted, trashed, unfinished["pending"]])
