"""Checking at run time that a third party's record has the types that it declares."""

import re
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import attrs

from cleanfw._model.errors import InputError


def check_shape(record: Any) -> None:
    for field in attrs.fields(type(record)):
        value = getattr(record, field.name)
        if not _fits(value, field.type):
            name = f"{type(record).__name__}.{field.name}"
            raise InputError(f"{name} must be {_named(field.type)}, not {repr(value)[:80]}")


def _named(kind: Any) -> str:
    return kind.__name__ if isinstance(kind, type) else re.sub(r"(\w+\.)+(?=\w)", "", str(kind))


def _fits(value: Any, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(_fits(pair, tuple[arguments]) for pair in value.items())  # type: ignore[valid-type]
    if origin is tuple and arguments[-1] is not Ellipsis:
        return isinstance(value, tuple) and len(value) == len(arguments) and all(map(_fits, value, arguments))
    if origin in (tuple, frozenset):
        return isinstance(value, origin) and all(_fits(item, arguments[0]) for item in value)
    if kind is float:
        return type(value) in (int, float) and abs(value) < 1e11
    if type(value) is kind and attrs.has(kind):
        check_shape(value)
    return type(value) is kind
