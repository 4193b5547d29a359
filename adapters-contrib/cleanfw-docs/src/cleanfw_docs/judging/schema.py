"""The closed vocabulary of proposals, and the JSON Schema that both teaches and checks it."""

from enum import StrEnum
from typing import Any

from cleanfw_docs.scanning.signals import Name

MAX_PROPOSALS = 10_000


class Kind(StrEnum):
    DELETE_RANGE = "delete-range"
    MOVE_TO_ARCHIVE = "move-to-archive"
    REPLACE_TEXT = "replace-text"
    DEDUPE = "dedupe"
    INSERT_FRONTMATTER = "insert-frontmatter"
    DELETE = "delete"
    EXTRACT_THEN_DELETE = "extract-then-delete"


SUBTYPES = {
    "stale": ["contradicted", "orphaned", "superseded", "provisional", "completed-in-place", "duplicated"],
    "bloat": ["distill", "split", "freeze"],
}
COMPUTED_FIELDS = frozenset(
    {"expected_sha256", "token_estimate", "git_state", "safety_tier"}
    | {"is_destructive", "is_reversible", "is_directory", "generated_at"}
)
# Each kind's required fields, then its optional ones.
_KIND_FIELDS = {
    Kind.DELETE_RANGE: (["anchor"], []),
    Kind.MOVE_TO_ARCHIVE: (["anchor", "dest_path"], []),
    Kind.REPLACE_TEXT: (["anchor", "match", "replacement"], []),
    Kind.DEDUPE: (["anchor", "canonical_ref"], []),
    Kind.INSERT_FRONTMATTER: (["key", "value"], []),
    Kind.DELETE: ([], ["anchor"]),
    Kind.EXTRACT_THEN_DELETE: (["extraction_dest"], ["anchor", "extraction_target"]),
}


def _record(required: list[str], properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


def _when(field: str, value: str, then: dict[str, Any]) -> dict[str, Any]:
    return {"if": {"required": [field], "properties": {field: {"const": value}}}, "then": then}


_TEXT = {"type": "string", "minLength": 1}
_LINE = {"type": "integer", "minimum": 1}
_RANGE = _record(["start_line", "end_line"], {"start_line": _LINE, "end_line": _LINE})
_EDIT_FIELDS = {
    "kind": {},
    "anchor": _RANGE,
    "dest_path": _TEXT,
    "match": _TEXT,
    "replacement": {"type": "string"},
    "canonical_ref": _TEXT,
    "key": {"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_-]*$"},
    "value": _TEXT,
    "extraction_dest": {"enum": ["repo-durable", "cross-repo"]},
    "extraction_target": _TEXT,
}
_EDIT = {
    "type": "object",
    "required": ["kind"],
    "properties": {"kind": {"enum": [kind.value for kind in Kind]}},
    "allOf": [
        _when("kind", kind.value, _record(needed, {n: _EDIT_FIELDS[n] for n in ["kind", *needed, *optional]}))
        for kind, (needed, optional) in _KIND_FIELDS.items()
    ],
}
_CATEGORY = _record(["class", "subtype"], {"class": {"enum": list(SUBTYPES)}, "subtype": _TEXT}) | {
    "allOf": [
        _when("class", name, {"properties": {"subtype": {"enum": subtypes}}})
        for name, subtypes in SUBTYPES.items()
    ]
}
_SIGNAL = {"type": "object", "required": ["name"], "properties": {"name": {"enum": [n.value for n in Name]}}}

PROPOSAL = _record(
    ["path", "category", "signals", "op", "op_type"],
    {
        "path": _TEXT,
        "category": _CATEGORY,
        "signals": {"type": "array", "items": _SIGNAL},
        "op": _TEXT,
        "op_type": {"enum": ["deterministic", "generative"]},
        "exact_edit": _EDIT,
        "reducible_range": _RANGE,
        "split_target": _TEXT,
        "gloss": {"type": "string"},
        "confidence": {"enum": ["high", "medium", "low"]},
        "escalate": {"type": "boolean"},
    },
) | {
    "allOf": [
        _when("op_type", "deterministic", {"required": ["exact_edit"]}),
        _when("op_type", "generative", {"required": ["reducible_range"]}),
    ],
    "not": {"required": ["exact_edit", "reducible_range"]},
}
PROPOSALS = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "array",
    "maxItems": MAX_PROPOSALS,
    "items": PROPOSAL,
}
