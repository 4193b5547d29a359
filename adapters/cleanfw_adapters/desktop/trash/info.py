"""Parsing a `.trashinfo` file, more strictly than the FreeDesktop specification asks."""

import os
import re
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

MAX_BYTES = 1 << 16
_HEADER = "[Trash Info]"
_DATE = re.compile(
    r"(\d{4})(-?)(\d\d)\2(\d\d)T(\d\d):(\d\d):(\d\d)(?:[.,]\d{1,9})?(?:(Z)|([+-])(\d\d)(?::?([0-5]\d))?)?",
    re.ASCII,
)
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")


class TrashInfo(NamedTuple):
    original: str
    deleted: float


def parse(data: bytes, volume: str) -> TrashInfo:
    """`volume` is the directory that an absolute `Path` must lie in. Raises `ValueError` with the fault."""
    try:
        lines = data.decode("utf-8-sig").replace("\r\n", "\n").split("\n")
    except UnicodeError:
        raise ValueError("is not UTF-8") from None
    if lines[0].rstrip() != _HEADER:
        raise ValueError("has an unknown header")
    values: dict[str, list[str]] = {"Path": [], "DeletionDate": []}
    for line in lines[1:]:
        key, equals, value = line.partition("=")
        if line.lstrip().startswith("["):
            raise ValueError("has a second section")
        if key.strip() == "Version" and value.strip() not in ("1", "1.0"):
            raise ValueError("is of a later version")
        if equals and key.strip() in values:
            values[key.strip()].append(value.lstrip(" "))
    for key, found in values.items():
        if len(found) != 1:
            raise ValueError(f"has {'more than one' if found else 'no'} {key}")
    return TrashInfo(_original(values["Path"][0], volume), _timestamp(values["DeletionDate"][0].strip()))


def _original(encoded: str, volume: str) -> str:
    if _BAD_ESCAPE.search(encoded):
        raise ValueError("has a malformed escape in its Path")
    path = os.fsdecode(unquote_to_bytes(encoded))
    if "\0" in path:
        raise ValueError("has a NUL in its Path")
    if any(part in ("", ".", "..") for part in path.removeprefix("/").removesuffix("/").split("/")):
        raise ValueError("has a Path that is not normalised")
    if path.startswith("/") and not path.startswith(volume.rstrip("/") + "/"):
        raise ValueError("has a Path outside its volume")
    return path.removesuffix("/")


def _timestamp(text: str) -> float:
    match = _DATE.fullmatch(text)
    try:
        if match is None:
            raise ValueError
        zone = UTC if match[8] else None
        if match[9]:
            zone = timezone(
                int(f"{match[9]}1") * timedelta(hours=int(match[10]), minutes=int(match[11] or 0))
            )
        year, month, day, hour, minute, second = map(int, match.group(1, 3, 4, 5, 6, 7))
        moment = datetime(year, month, day, hour, minute, second, tzinfo=zone)
        # Around a change of daylight saving a local time has two readings; the later keeps the item longer.
        return max(moment.timestamp(), moment.replace(fold=1).timestamp())
    except (ValueError, OverflowError, OSError):
        raise ValueError("has an invalid DeletionDate") from None
