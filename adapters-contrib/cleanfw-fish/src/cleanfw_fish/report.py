"""Lay out results as terminal lines and as JSON."""

import base64
import difflib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from cleanfw import printable
from cleanfw_fish.audit import AuditedFile, Function
from cleanfw_fish.evidence import Basis, Evidence
from cleanfw_fish.header import split_lines
from cleanfw_fish.layout import Gap
from cleanfw_fish.problems import Problem
from cleanfw_fish.selection import Selection
from cleanfw_fish.tags import spell
from cleanfw_fish.text import shortened, shown

SCHEMA = 1
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def problem_line(problem: Problem) -> str:
    kind = click.style(problem.kind, fg="red" if problem.fails() else "yellow")
    subject = f"{problem.function}: " if problem.function else ""
    return f"{_place(problem.path, problem.line)}: {kind}: {printable(subject + problem.message)}"


def function_lines(function: Function, selection: Selection, title: str = "") -> Iterator[str]:
    name = click.style(printable(title or function.name), bold=True)
    yield f"{name}  {_place(function.path, function.line)}"
    if declared := _declared(function):
        yield f"  declared: {printable(', '.join(declared))}"
    rows = [(item.line, *_row(item)) for item in _telling(function) if selection.covers(item.tag)]
    if selection.is_everything:
        for doubt in function.open_questions:
            via = f"via {' > '.join(doubt.chain)}: " if doubt.chain else ""
            rows.append((doubt.line, "cannot tell", via + shortened(doubt.code)))
    width = max((len(title) for _, title, _ in rows), default=0)
    for line, title, cause in sorted(rows, key=lambda row: row[0]):
        yield printable(f"  {line:>4}  {title:<{width}}  {cause}")


def diff_lines(path: Path, old: str, new: str) -> Iterator[str]:
    name = printable(shown(path))
    for line in difflib.unified_diff(split_lines(old), split_lines(new), name, name):
        content = line.removesuffix("\n").removesuffix("\r")
        text = "\t".join(map(printable, content.split("\t")))
        yield click.style(text, fg=_DIFF_COLOURS[line[0]]) if line[0] in _DIFF_COLOURS else text


def top_level_lines(file: AuditedFile, selection: Selection) -> Iterator[str]:
    return function_lines(file.top_level, selection, "(start-up)" if file.runs_at_start else "(top level)")


def functions_json(functions: Sequence[Function], loaded: Sequence[AuditedFile], gaps: Sequence[Gap]) -> str:
    document = {
        "schema": SCHEMA,
        "functions": [
            {
                "name": function.name,
                **_path_fields(function.path),
                "line": function.line,
                "declared": _declared(function),
                **_findings_json(function),
            }
            for function in functions
        ],
        "top_level": [
            {**_path_fields(file.path), "start_up": file.runs_at_start, **_findings_json(file.top_level)}
            for file in loaded
        ],
        "incomplete": [{**_path_fields(g.path), "line": g.line, "message": g.reason} for g in gaps],
    }
    return _dumped(document)


def problems_json(problems: Sequence[Problem]) -> str:
    document = {
        "schema": SCHEMA,
        "problems": [
            {
                "kind": problem.kind,
                **_path_fields(problem.path),
                "line": problem.line,
                "function": problem.function,
                "tag": str(problem.tag) if problem.tag else None,
                "message": problem.message,
            }
            for problem in problems
        ],
    }
    return _dumped(document)


def _dumped(document: object) -> str:
    """Strict readers refuse the lone surrogates that stand for undecodable bytes."""
    valid = _UNDECODABLE.sub("\ufffd", json.dumps(document, ensure_ascii=False))
    return json.dumps(json.loads(valid), indent=2)


def _path_fields(path: Path) -> dict[str, str]:
    fields = {"path": str(path)}
    if _UNDECODABLE.search(str(path)):
        fields["path_bytes"] = base64.b64encode(os.fsencode(path)).decode()
    return fields


def _place(path: Path, line: int) -> str:
    return f"{printable(shown(path))}:{line}"


def _declared(function: Function) -> list[str]:
    return [*spell(function.header.declared), *function.header.foreign]


def _telling(function: Function) -> list[Evidence]:
    """What is merely possible is worth showing only where it explains a declared tag."""
    certain = {item.tag for item in function.evidence if item.basis is not Basis.POSSIBLE}
    unexplained = set(function.header.declared) - certain
    return [x for x in function.evidence if x.basis is not Basis.POSSIBLE or x.tag in unexplained]


def _row(item: Evidence) -> tuple[str, str]:
    title = str(item.tag) if item.basis is Basis.DIRECT else f"{item.tag} ({item.basis})"
    if not item.origin:
        return title, shortened(item.code)
    path, line = item.origin
    return title, f"via {' > '.join(item.chain)}: {shortened(item.code)} ({path.name}:{line})"


def _findings_json(function: Function) -> dict[str, object]:
    return {
        "inferred": spell(function.inferred),
        "evidence": list(map(_evidence_json, _telling(function))),
        "cannot_tell": [
            {"tags": sorted(doubt.kinds), "line": doubt.line, "code": doubt.code, "chain": doubt.chain}
            for doubt in function.open_questions
        ],
    }


def _evidence_json(item: Evidence) -> dict[str, object]:
    return {
        "tag": str(item.tag),
        "line": item.line,
        "basis": item.basis,
        "code": item.code,
        "chain": item.chain,
    }
