"""Write, move or remove CLASSIFICATION labels, and leave every other line as it is."""

import re
from collections.abc import Container, Iterable, Sequence

from attrs import frozen

from cleanfw_fish.header import (
    LABEL,
    SEPARATOR,
    Comments,
    Header,
    Label,
    anchor_among,
    comments_in,
    misplacement,
    section_end,
    sections,
    split_lines,
)
from cleanfw_fish.syntax import Script


@frozen
class Change:
    header: Header
    items: tuple[str, ...]  # none removes the label


def rewritten(text: str, script: Script, changes: Iterable[Change]) -> str:
    lines = split_lines(text)
    comments = comments_in(lines, script)
    removed: dict[int, int] = {}  # each line that goes, and the nearest one above it that stays
    inserted: dict[int, list[str]] = {}  # above the line of that number
    for change in changes:
        header = change.header
        label = [f"# {LABEL}", f"#   {', '.join(change.items)}"] if change.items else []
        placed = [old for old in header.labels[:1] if not misplacement(old, header, comments)]
        kept = placed[0] if placed and label else None
        for old in header.labels:
            above = removed.get(old.line - 1, old.line - 1)
            gone = old.lines if old is kept else _with_separator(old, above, comments)
            removed |= dict.fromkeys(gone, above - (above in gone))
        if label:
            number, new = (kept.line, label) if kept else _insertion(label, header, comments, removed)
            inserted[number] = _styled(new, lines, header.lines.stop)
    result = ["\ufeff"] if text.startswith("\ufeff") else []
    for number, line in enumerate(lines, start=1):
        result += inserted.get(number, ())
        if number not in removed:
            result.append(line)
    return "".join(result)


def _with_separator(label: Label, above: int, comments: Comments) -> set[int]:
    """A label's lines, and the bare `#` that has nothing left to separate once they go."""
    below = label.lines.stop
    if comments.get(below) == SEPARATOR and comments.get(above, SEPARATOR) == SEPARATOR:
        return {*label.lines, below}
    if below not in comments and comments.get(above) == SEPARATOR:
        return {*label.lines, above}
    return set(label.lines)


def _insertion(
    label: list[str], header: Header, comments: Comments, removed: Container[int]
) -> tuple[int, list[str]]:
    """The line that a new label goes above, and the label with the separators it needs."""
    others = [section for section in sections(header.lines, comments) if section[1] != LABEL]
    names = [name for _, name in others]
    anchor = anchor_among(names)
    following = others[names.index(anchor) + 1 :] if anchor else others
    number = following[0][0] if following else header.lines.stop
    if anchor:
        number = section_end(others[names.index(anchor)][0], number, comments, removed)
    above = [comments[n] for n in range(header.lines.start, number) if n not in removed]
    before = [SEPARATOR] if above and above[-1] != SEPARATOR else []
    return number, [*before, *label, *([SEPARATOR] if number in header.lines else [])]


def _styled(new: Iterable[str], lines: Sequence[str], function_line: int) -> list[str]:
    """With the indentation and the line end of the function's own line."""
    model = lines[function_line - 1]
    indent = re.split(r"[^ \t]", model, maxsplit=1)[0]
    ended = model if model.endswith("\n") else lines[0]
    end = "\r\n" if ended.endswith("\r\n") else "\n"
    return [indent + line + end for line in new]
