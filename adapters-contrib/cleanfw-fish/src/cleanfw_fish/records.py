"""Turn TOML data into frozen records, strictly: keys are kebab-case and nothing is coerced."""

import re
from typing import Any, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, override

from cleanfw import Hazard

_T = TypeVar("_T")


class InvalidData(Exception):
    """The message names each bad key or value."""


def structure(data: object, record: type[_T]) -> _T:
    try:
        return _converter().structure(data, record)
    except cattrs.BaseValidationError as error:
        problems = cattrs.transform_error(error, "", _explain)
        raise InvalidData("; ".join(map(_key_first, problems))) from error


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()

    def record_hook(record: type) -> Any:
        renames: dict[str, Any] = {
            field.name: override(rename=field.name.replace("_", "-")) for field in attrs.fields(record)
        }
        hook: Any = make_dict_structure_fn(record, converter, _cattrs_forbid_extra_keys=True, **renames)
        return lambda value, _: hook(_expect(value, dict, "a table"), record)

    def list_hook(value: object, kind: Any) -> tuple[Any, ...]:
        item_kind = get_args(kind)[0]
        return tuple(converter.structure(item, item_kind) for item in _expect(value, list, "a list"))

    converter.register_structure_hook_factory(attrs.has, record_hook)
    converter.register_structure_hook_func(lambda kind: _is(kind, tuple), list_hook)
    converter.register_structure_hook(str, lambda value, _: _expect(value, str, "a string"))
    converter.register_structure_hook(bool, lambda value, _: _expect(value, bool, "true or false"))
    converter.register_structure_hook(Hazard, _hazard)
    return converter


def _is(kind: object, container: type) -> bool:
    return get_origin(kind) is container


def _expect(value: object, kind: type[_T], wanted: str) -> _T:
    if not isinstance(value, kind):
        raise InvalidData(f"expected {wanted}, found {value!r}")
    return value


def _hazard(value: object, _: type) -> Hazard:
    if (name := _expect(value, str, "a string").lower()) not in tuple(Hazard):
        raise InvalidData(f"expected one of {', '.join(Hazard)}, found {value!r}")
    return Hazard(name)


def _explain(error: BaseException, kind: Any) -> str:
    if isinstance(error, InvalidData):
        return str(error)
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        known = ", ".join(field.name.replace("_", "-") for field in attrs.fields(error.cl))
        return f"unknown key {', '.join(sorted(error.extra_fields))} (the keys are {known})"
    if _is(kind, dict):
        return "expected a table"
    choices = [choice for member in get_args(kind) for choice in get_args(member)]
    return f"expected one of {', '.join(choices)}" if choices else str(error)


def _key_first(problem: str) -> str:
    message, _, key = problem.rpartition(" @ ")
    key = re.sub(r"\.\w+", lambda field: field[0].replace("_", "-"), key)
    return f"{key.lstrip('.')}: {message}" if key else message
