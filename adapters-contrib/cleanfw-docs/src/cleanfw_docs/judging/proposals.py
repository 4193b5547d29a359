"""A judge's proposals: found in its answer, and checked for form."""

import json
import re
from dataclasses import dataclass
from typing import Any

from cleanfw_docs.errors import DocsError
from cleanfw_docs.judging import schema
from cleanfw_docs.judging.schema import Kind
from cleanfw_docs.reading.text import decode

MAX_ANSWER_BYTES = 16 << 20
# JSON begins a line, or follows a fence or an opening "Here it is:". Elsewhere, a bracket is prose.
_JSON_START = re.compile(r'(?m)(?:^[ \t]*(?:`{3,}\w* *)?|\A[^\[{]*?: *)(?=\[\s*[{\]]|\{\s*"|\[\s*$)')
_ENUM_FIELDS = {"class", "subtype", "op_type", "kind", "confidence", "extraction_dest"}


@dataclass(frozen=True)
class Edit:
    """The fields that its kind does not use are empty."""

    kind: Kind
    dest_path: str = ""
    match: str = ""
    replacement: str = ""
    canonical_ref: str = ""
    key: str = ""
    value: str = ""
    extraction_dest: str = ""
    extraction_target: str = ""


@dataclass(frozen=True)
class Proposal:
    path: str
    subtype: str
    signal_names: frozenset[str]
    op: str
    edit: Edit | None  # None for a generative rewrite
    lines: tuple[int, int] | None  # the anchor, or the range to rewrite
    gloss: str = ""
    confidence: str = ""
    escalate: bool = False
    split_target: str = ""  # the new file of a `split`

    @property
    def kind(self) -> Kind | None:
        return self.edit.kind if self.edit else None


def read_answer(data: bytes) -> list[object]:
    """The array in an answer, which may have a code fence or a few sentences around it."""
    content = decode(data).content
    decoder = json.JSONDecoder(strict=False)  # models put raw line ends inside strings
    starts = [start.end() for start in _JSON_START.finditer(content)]
    found, position = [], 0
    for start in starts or [len(content) - len(content.lstrip())]:
        if start < position:
            continue
        try:
            value, position = decoder.raw_decode(content, start)
        except (ValueError, RecursionError) as error:
            raise DocsError(f"it holds no valid JSON array of proposals ({error})") from error
        found.append(value)
    if all(isinstance(value, dict) and "path" in value for value in found):
        found = [found]  # one proposal, or one on each line
    if len(found) > 1:
        raise DocsError("it holds more than one JSON value; keep only the array of proposals")
    array = found[0].get("proposals") if isinstance(found[0], dict) else found[0]
    if not isinstance(array, list):
        raise DocsError("its JSON is not an array of proposals")
    if len(array) > schema.MAX_PROPOSALS:
        raise DocsError(f"it holds more than {schema.MAX_PROPOSALS:,} proposals")
    return array


def parse_proposal(item: object) -> Proposal:
    if not isinstance(item, dict):
        raise DocsError("a proposal must be a JSON object")
    fields = _tidied(item)
    edit = fields.get("exact_edit")
    if computed := schema.COMPUTED_FIELDS & {*fields, *(edit if isinstance(edit, dict) else ())}:
        raise DocsError(f"{', '.join(sorted(computed))} must be left out: cleanfw computes it")
    if "exact_edit" in fields and "reducible_range" in fields:
        raise DocsError("give exact_edit (deterministic) or reducible_range (generative), not both")
    _validate(fields)
    if "split_target" in fields and (fields["category"]["subtype"] != "split" or edit):
        raise DocsError("split_target goes only with a generative proposal of the subtype split")
    edit = dict(fields.get("exact_edit", {}))
    lines = edit.pop("anchor", None) or fields.get("reducible_range")
    return Proposal(
        fields["path"],
        fields["category"]["subtype"],
        frozenset(signal["name"] for signal in fields["signals"]),
        fields["op"],
        Edit(Kind(edit.pop("kind")), **edit) if edit else None,
        (int(lines["start_line"]), int(lines["end_line"])) if lines else None,
        fields.get("gloss", ""),
        fields.get("confidence", ""),
        fields.get("escalate", False),
        fields.get("split_target", ""),
    )


def _tidied(fields: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """Null stands for absent, an enum may be in any letter case, and a line number in quotes."""
    tidy = {key: value for key, value in fields.items() if value is not None}
    for key, value in tidy.items():
        if isinstance(value, dict) and depth < 2:
            tidy[key] = _tidied(value, depth + 1)
        elif isinstance(value, str) and key in _ENUM_FIELDS:
            tidy[key] = value.strip().lower()
        elif isinstance(value, str) and key.endswith("_line") and re.fullmatch("[0-9]{1,9}", value):
            tidy[key] = int(value)
    return tidy


def _validate(fields: dict[str, Any]) -> None:
    # Imported here, since it is slow to load and most runs have no proposals to read.
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped, unused-ignore]

    error = next(Draft202012Validator(schema.PROPOSAL).iter_errors(fields), None)
    if error is not None:
        where = ".".join(map(str, error.absolute_path))
        message = error.message[:300]
        if where == "category.subtype":
            message += f", the subtypes of the class {fields['category']['class']}"
        raise DocsError(f"{where}: {message}" if where else message)
