"""The public API as lines of text. Run this file to print them."""

import enum
import inspect
import re

import attrs

import cleanfw
import cleanfw.kit
import cleanfw.testing
from cleanfw._plugins.hooks import Specs

MADE_BY_CLEANFW = {
    "PlanItem",
    "Progress",
    "AdapterInfo",
    "Check",
    "Evidence",
    "Finding",
    "Host",
    "Outcome",
    "Output",
    "Report",
    "Run",
}
"""Callers read these and never construct them, so their constructors may change."""


def parameters(name, function):
    """One line a parameter, so that a new optional one is a new line and no changed one."""
    signature = inspect.signature(function)
    yield f"{name}()" + ("" if name.endswith("__init__") else f" -> {returned(signature.return_annotation)}")
    taken = [one for one in signature.parameters.values() if one.name not in ("self", "cls")]
    for position, one in enumerate(taken):
        place = {one.KEYWORD_ONLY: "keyword", one.VAR_POSITIONAL: "rest"}.get(one.kind, position)
        default = "" if one.default is one.empty else f" = {shown(one.default)}"
        yield f"{name}({place}: {one.name}{default})"


def shown(value):
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    text = value.__name__ if isinstance(value, type) else repr(value)
    return re.sub(r"\b(cleanfw|collections|datetime|pathlib|typing)(\.[a-z_]+)*\.", "", text)


def returned(annotation):
    return annotation if isinstance(annotation, str) else shown(annotation)


def members(name, kind):
    yield f"class {name}({', '.join(base.__name__ for base in kind.__bases__)})"
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in kind)
        return
    if name not in MADE_BY_CLEANFW and "__init__" in vars(kind):
        yield from parameters(f"{name}.__init__", kind.__init__)
    if attrs.has(kind):
        yield from (
            f"{name}.{one.name}: {shown(one.type)}" for one in attrs.fields(kind) if one.name[0] != "_"
        )
    elif "__init__" in vars(kind):
        assigned = re.findall(r"self\.([a-z]\w*)(?::.*)? = ", inspect.getsource(kind.__init__))
        yield from (f"{name}.{attribute}" for attribute in assigned)
    for attribute, value in vars(kind).items():
        if isinstance(value, property) and attribute[0] != "_":
            yield f"{name}.{attribute}: {returned(inspect.signature(value.fget).return_annotation)}"
        elif (attribute[0] != "_" or attribute == "__truediv__") and inspect.isroutine(
            getattr(kind, attribute)
        ):
            yield from parameters(f"{name}.{attribute}", getattr(kind, attribute))


def surface():
    for module in (cleanfw, cleanfw.kit, cleanfw.testing):
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from members(name, value)
            elif inspect.isfunction(value):
                yield from parameters(name, value)
    for name in filter(lambda name: name.startswith("cleanfw_"), vars(Specs)):
        yield from parameters(name, getattr(Specs, name))


if __name__ == "__main__":
    print("\n".join(surface()))
