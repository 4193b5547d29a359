"""Receipts as the history stores them, and what two of them say about the same item."""

import base64
import os
from collections.abc import Iterable
from typing import Any

from cleanfw._model.facts import Receipt, Step
from cleanfw._model.findings import exact_path, path_json
from cleanfw._model.text import replaced


def texts_json(key: str, texts: Iterable[str]) -> dict[str, list[str]]:
    """As `path_json`, for a list: if one text is not UTF-8, all come in base64 too."""
    exact = list(texts)
    shown = list(map(replaced, exact))
    if shown == exact:
        return {key: shown}
    return {key: shown, f"{key}_bytes": [base64.b64encode(os.fsencode(text)).decode() for text in exact]}


def read_texts(record: dict[str, Any], key: str) -> tuple[str, ...]:
    """The inverse of `texts_json`. A missing key is an empty list."""
    texts = [exact_path("", encoded) for encoded in record.get(f"{key}_bytes", ())] or record.get(key, [])
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError(key)
    return tuple(texts)


def absolute(path: str) -> str:
    if path[:1] != "/" or "\0" in path or os.path.normpath(os.fsdecode(os.fsencode(path))) != path:
        raise ValueError(path)
    return path


def read_path(record: dict[str, Any], key: str) -> str:
    return absolute(exact_path(record[key], record.get(f"{key}_bytes", "")))


def receipt_json(receipt: Receipt) -> dict[str, Any]:
    return {
        **path_json(receipt.folder, "folder"),
        "steps": [
            texts_json("argv", step.argv) | texts_json("env", map("=".join, step.env))
            for step in receipt.steps
        ],
        "packages": [[replaced(name), replaced(version)] for name, version in receipt.packages],
        "essential": receipt.essential,
    }


def read_receipt(record: dict[str, Any]) -> Receipt:
    steps = tuple(
        Step(read_texts(step, "argv"), env=[pair.partition("=")[::2] for pair in read_texts(step, "env")])
        for step in record["steps"]
    )
    packages = tuple((str(name), str(version)) for name, version in record["packages"])
    folder = str(exact_path(record["folder"], record.get("folder_bytes", "")))
    return Receipt(folder, steps, packages=packages, essential=record["essential"] is True)


def differences(then: Receipt, now: Receipt) -> tuple[str, ...]:
    """A phrase for each package whose versions differ. A tree may hold several versions of one."""
    before, after = _versions(then), _versions(now)
    phrases = []
    for name in sorted(before.keys() | after.keys()):
        old, new = (" and ".join(sorted(versions.get(name, ()))) for versions in (before, after))
        if name not in after:
            phrases.append(f"{name} {old} is missing")
        elif name not in before:
            phrases.append(f"{name} {new} is new")
        elif old != new:
            phrases.append(f"{name} was {old}, is {new}")
    return tuple(phrases)


def _versions(receipt: Receipt) -> dict[str, set[str]]:
    versions: dict[str, set[str]] = {}
    for name, version in receipt.packages:
        versions.setdefault(replaced(name), set()).add(replaced(version))
    return versions
