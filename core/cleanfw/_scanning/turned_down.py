"""Remembering the items in which the full comparison found an edit that a scan cannot see."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from cleanfw._system.files import read_bounded, write_atomically
from cleanfw._system.user import User

MAX_BYTES = 16 << 20


class TurnedDown(NamedTuple):
    fingerprint: str
    reason: str


def _path(user: User) -> str:
    return os.path.join(user.xdg("state"), "cleanfw", "turned-down.json")


def recall(user: User) -> dict[str, TurnedDown]:
    """By path. A record that cannot be read costs nothing but another comparison."""
    try:
        stored = json.loads(read_bounded(_path(user), MAX_BYTES))["items"]
        return {
            path: TurnedDown(str(fingerprint), str(reason)) for path, (fingerprint, reason) in stored.items()
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def remember(user: User, items: dict[str, TurnedDown]) -> None:
    known = {path: one for path, one in recall(user).items() if os.path.lexists(path)} | items
    text = json.dumps({"schema": 1, "items": known})
    with suppress(OSError), user.acting():
        os.makedirs(os.path.dirname(_path(user)), mode=0o700, exist_ok=True)
        write_atomically(_path(user), text)
