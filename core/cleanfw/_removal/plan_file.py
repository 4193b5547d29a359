"""The TOML file that a plan is stored in, and that people can edit. It knows documents, not plans."""

import os
from pathlib import Path
from typing import Any

import cattrs
import tomli_w
from attrs import frozen

from cleanfw._model.errors import InputError
from cleanfw._model.findings import exact_path
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Category, Verdict
from cleanfw._removal.outcomes import SCHEMA
from cleanfw._system.files import read_toml, write_atomically

MAX_BYTES = 128 << 20
_REMEDY = "make a new one with: cleanfw plan -o FILE"
_HEADER = """\
# A cleanfw plan. To keep an item, delete its [[items]] block. Then run: cleanfw apply FILE
# Each item is proven again before it goes, so other edits can only get it skipped.
"""


@frozen(kw_only=True)
class _Place:
    path: str
    path_bytes: str = ""


@frozen(kw_only=True)
class _Item(_Place):
    adapter: str
    category: str
    identity: str
    fingerprint: str
    bytes: int = 0
    name: str = ""
    reason: str = ""
    restore: str = ""
    verdict: str = "recommended"
    action: str = "delete"


@frozen(kw_only=True)
class _File:
    schema: int
    reclaimable_bytes: int = 0
    cutoff: int | None = None
    searched: tuple[_Place, ...] = ()
    items: tuple[_Item, ...] = ()


def dumps(document: dict[str, Any]) -> str:
    document = dict(document)
    items = document.pop("items")
    places = "".join(f"\n[[searched]]\n{tomli_w.dumps(place)}" for place in document.pop("searched"))
    blocks = "".join(f"\n[[items]]\n{tomli_w.dumps(item)}" for item in items)
    return "\n".join(map(_escaped, (_HEADER + tomli_w.dumps(document) + places + blocks).split("\n")))


def _escaped(line: str) -> str:
    """TOML allows direction overrides and some control characters in a string, and a terminal obeys them."""
    if line.isprintable():
        return line
    return "".join(one if one.isprintable() else f"\\U{ord(one):08x}" for one in line)


def check_replaceable(path: str) -> None:
    """A slip of the hand after `-o` must not cost a file, so only an earlier plan is replaced."""
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: its folder does not exist; make it, or choose another file")
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    try:
        is_plan = {"schema", "reclaimable_bytes"} <= read_toml(path, MAX_BYTES, "").keys()
    except InputError:
        is_plan = False
    if not is_plan:
        raise InputError(f"{path} exists and is not a cleanfw plan; choose another name, or delete it first")


def write(path: str, text: str) -> None:
    check_replaceable(path)
    try:
        write_atomically(path, text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another file") from None


def read(path: str, home: str) -> dict[str, Any]:
    """The fields of the plan, checked, with those of each item in `items`."""
    document = read_toml(path, MAX_BYTES, _REMEDY)
    if "schema" not in document:
        raise InputError(f"{path} is not a cleanfw plan; {_REMEDY}")
    if str(document["schema"]) != str(SCHEMA):
        raise InputError(f"{path} has schema {document['schema']!r}; upgrade cleanfw, or {_REMEDY}")
    converter = cattrs.Converter(forbid_extra_keys=True)
    converter.register_structure_hook(str, _only_text)
    try:
        stored = converter.structure(document, _File)
        items = {item["path"]: item for item in (_item(entry, home) for entry in stored.items)}
        searched = tuple(_path(place, home) for place in stored.searched)
    except cattrs.BaseValidationError as error:
        problem = cattrs.transform_error(error)[0].replace(" @ $.", " in ").removesuffix(" @ $")
        raise InputError(f"{path}: {problem}; {_REMEDY}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}; {_REMEDY}") from None
    # The stored total is out of date once a block has been deleted.
    total = max(min(stored.reclaimable_bytes, sum(item["bytes"] for item in items.values())), 0)
    cutoff = None if stored.cutoff is None else min(max(stored.cutoff, 0), 1 << 40)
    return {"items": list(items.values()), "searched": searched, "reclaimable_bytes": total, "cutoff": cutoff}


def _only_text(value: Any, _: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _item(entry: _Item, home: str) -> dict[str, Any]:
    return {
        "path": _path(entry, home),
        "adapter": entry.adapter,
        "category": Category(entry.category.lower()),
        "identity": entry.identity,
        "fingerprint": entry.fingerprint,
        "bytes": min(max(entry.bytes, 0), 1 << 63),
        "name": entry.name,
        "reason": entry.reason,
        "restore": entry.restore,
        "verdict": Verdict(entry.verdict.lower()),
        "action": "delete" if entry.action.lower() == "delete" else "trash",
    }


def _path(place: _Place, home: str) -> Path:
    path = exact_path(place.path, place.path_bytes)
    if replaced(path) != place.path:
        raise ValueError(f"path and path_bytes disagree for {place.path}")
    head, slash, rest = path.partition("/")
    if head in ("~", "$HOME", "${HOME}"):
        path = os.path.realpath(home) + slash + rest
    if not os.path.isabs(path) or "\0" in path or ".." in path.split("/"):
        raise ValueError(f"{place.path!r} is not an absolute path without '..'")
    return Path("/" + os.path.normpath(path).lstrip("/"))
