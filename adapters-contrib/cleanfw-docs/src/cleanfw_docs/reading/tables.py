"""Checked access to the TOML tables that users write."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from cleanfw_docs.errors import DocsError

_TYPE_NAMES = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list"}


def checked(table: object, types: Mapping[str, tuple[type, ...]], where: str) -> dict[str, Any]:
    """The table under the keys of `types`. In a key, letter case and `-` or `_` do not matter."""
    if not isinstance(table, dict):
        raise DocsError(f"{where}: expected a table of keys and values")
    result = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in types:
            close = get_close_matches(key, types, 1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(types)}"
            raise DocsError(f"{where}: unknown key {written}; {hint}")
        if key in result:
            raise DocsError(f"{where}: {key} is given twice; remove one")
        if type(value) not in types[key]:
            expected = " or ".join(_TYPE_NAMES[kind] for kind in types[key])
            raise DocsError(f"{where}: {written} must be {expected}, not {value!r}")
        if type(value) is int and value < 0:
            raise DocsError(f"{where}: {written} cannot be negative")
        if isinstance(value, str) and not value.strip():
            raise DocsError(f"{where}: {written} is empty; fill it in or remove it")
        result[key] = value
    if result.get("version", 1) != 1:
        raise DocsError(f"{where}: only version 1 is understood; upgrade cleanfw-docs")
    return result
