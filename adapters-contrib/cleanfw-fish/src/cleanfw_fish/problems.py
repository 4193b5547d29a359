"""Compare what a header declares with what the code does, and say what would put it right."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from attrs import frozen

from cleanfw_fish.audit import AuditedFile, Function
from cleanfw_fish.evidence import Basis
from cleanfw_fish.header import LABEL, Comments, comments_in, misplacement, split_lines
from cleanfw_fish.layout import Gap
from cleanfw_fish.rewrite import Change, rewritten
from cleanfw_fish.tags import BYPASSES, SELF_LIMITING, USES, Tag, spell
from cleanfw_fish.text import shortened

Kind = Literal[
    "missing",
    "stale",
    "unknown",
    "malformed",
    "empty",
    "misplaced",
    "incomplete",
    "note",
    "unverifiable",
    "start-up",
]

_WHY_STALE = {
    USES: "no bare call gets the shadow's behaviour",
    BYPASSES: "there is no `command {name}` or `builtin {name}`",
    SELF_LIMITING: "no bare call meets the shadow's own condition",
    "destructive": "it deletes and overwrites nothing but its own files",
    "network": "it makes no network call",
    "blocking-prompt": "it has no prompt that a script cannot avoid",
}


@frozen
class Problem:
    kind: Kind
    path: Path
    line: int
    message: str
    function: str | None = None
    tag: Tag | None = None
    fixable: bool = False

    def fails(self, *, strict: bool = False) -> bool:
        return strict if self.kind == "note" else self.kind not in ("unverifiable", "start-up")


def incomplete(gap: Gap) -> Problem:
    return Problem("incomplete", gap.path, gap.line, gap.reason)


def problems_in(file: AuditedFile) -> list[Problem]:
    if file.is_from_fisher:
        return []
    comments = comments_in(split_lines(file.text), file.script)
    found = [p for function in file.functions for p in _problems(function, file, comments)]
    message = f"this {LABEL} label is above no function; move or delete it"
    found += [Problem("misplaced", file.path, label.line, message) for label in file.orphans]
    for item in file.top_level.evidence if file.runs_at_start else ():
        if item.basis is not Basis.POSSIBLE:
            message = f"{item.tag} when fish starts, for {_quoted(item.code, item.chain)}"
            found.append(Problem("start-up", file.path, item.line, message, tag=item.tag))
    return sorted(found, key=lambda problem: problem.line)


def fixed_text(file: AuditedFile) -> str:
    if file.is_from_fisher:
        return file.text
    comments = comments_in(split_lines(file.text), file.script)
    changes = []
    for function in file.functions:
        fixable = [problem for problem in _problems(function, file, comments) if problem.fixable]
        if fixable:
            # Each tag at issue is either stale or missing.
            tags = set(function.header.declared) ^ {p.tag for p in fixable if p.tag}
            changes.append(Change(function.header, (*spell(tags), *function.header.foreign)))
    return rewritten(file.text, file.script, changes)


def _problems(function: Function, file: AuditedFile, comments: Comments) -> Iterator[Problem]:
    header = function.header

    def problem(kind: Kind, line: int, message: str, tag: Tag | None, fixable: bool) -> Problem:
        if fixable and (obstacle := header.obstacle):
            message, fixable = f"{message}; {obstacle}", False
        return Problem(kind, file.path, line, message, function.name, tag, fixable)

    for index, label in enumerate(header.labels):
        if index:
            yield problem("malformed", label.line, f"a second {LABEL} label", None, True)
        elif where := misplacement(label, header, comments):
            yield problem("misplaced", label.line, f"{LABEL} belongs {where}", None, True)
        if label.is_empty:
            yield problem("empty", label.line, f"{LABEL} has no tags", None, True)
        for line, flaw in label.flaws:
            yield problem(flaw.kind, line, flaw.reason, None, flaw.repairable)

    declared = header.declared
    supported = {item.tag for item in function.evidence}
    for tag, line in declared.items():
        if tag in supported:
            continue
        if doubt := _doubt_about(tag, function, file):
            yield problem("unverifiable", line, f"{tag}: {doubt}", tag, False)
        elif tag.name and tag.name not in file.shadowed:
            yield problem("stale", line, f"{tag}: nothing here shadows {tag.name}", tag, True)
        else:
            reason = _WHY_STALE[tag.kind].format(name=tag.name)
            yield problem("stale", line, f"{tag}: {reason}", tag, True)

    accounted = set(declared)
    for item in function.evidence:
        if item.basis is not Basis.DIRECT or item.tag in accounted:
            continue
        accounted.add(item.tag)
        cause = _quoted(item.code, item.chain)
        if item.tag.kind != USES:
            yield problem("missing", item.line, f"{item.tag}, for {cause}", item.tag, True)
        elif (other := Tag(SELF_LIMITING, item.tag.name)) not in declared or not any(
            x.tag == other and x.basis is Basis.POSSIBLE for x in function.evidence
        ):
            message = f"{cause} runs the shadow; declare {item.tag} if that is intended"
            yield problem("note", item.line, message, item.tag, False)


def _doubt_about(tag: Tag, function: Function, file: AuditedFile) -> str | None:
    if tag.name and tag.name not in file.shadowed:
        for unread in file.unread:
            if unread.may_define(tag.name):
                return f"{unread.gap.path.name} was not read, and may shadow {tag.name}"
    if tag in function.possible_shadow_tags:
        return f"no file here shadows {tag.name}, but fish itself or code loaded at start-up may"
    for doubt in function.doubts:
        if tag.kind in doubt.kinds:
            return f"cannot tell what {_quoted(doubt.code, doubt.chain)} does (line {doubt.line})"
    return None


def _quoted(code: str, chain: tuple[str, ...]) -> str:
    return f"`{shortened(code)}`" + (f" in {' > '.join(chain)}" if chain else "")
