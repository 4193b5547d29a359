"""Find each function's header and the CLASSIFICATION labels in a file.

Lines are numbered from 1, and a `range` is a range of line numbers.
"""

import re
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from itertools import dropwhile, groupby, pairwise

from attrs import frozen

from cleanfw_fish.syntax import Block, Script
from cleanfw_fish.tags import Flaw, Reading, Tag, read_line

LABEL = "CLASSIFICATION"
SEPARATOR = "#"
ANCHORS = ("DEPENDENCIES", "COMPONENT", "CATEGORY")  # the label goes under the first one present

_ANY_LABEL = re.compile(r"# ?([A-Z]{2,}(?: [A-Z]+)?):?")
_LONG_LABEL = re.compile(r"# ?([A-Z][A-Z\d &/_-]+):?")  # only with a body, or it is just shouting
_DISABLED_FUNCTION = re.compile(r"#+ ?function\s")
_OUR_LABEL = re.compile(rf"#+\s*(?:(?i:{LABEL}):?|{LABEL}(?::\s*|\s+)(?P<tags>.+))")
_BODY = re.compile(r"#(?: {3}|\s*\t)")

Comments = Mapping[int, str]  # the stripped text of each line that holds only a comment


@frozen
class Label:
    lines: range  # the label and its body
    readings: tuple[tuple[int, Reading], ...]
    flaws: tuple[tuple[int, Flaw], ...]

    @property
    def line(self) -> int:
        return self.lines.start

    @property
    def is_empty(self) -> bool:
        return not self.readings


@frozen
class Header:
    lines: range  # empty, at the function's line, if there is no comment above it
    labels: tuple[Label, ...]  # with those that have strayed out of the header
    has_room: bool  # false if no comment can be put directly above this function

    @property
    def declared(self) -> dict[Tag, int]:
        """Each tag with its line."""
        return {tag: line for line, reading in self._readings() for tag in reading.tags}

    @property
    def foreign(self) -> list[str]:
        return list(dict.fromkeys(item for _, r in self._readings() for item in r.foreign))

    @property
    def obstacle(self) -> str | None:
        """What the author must do before the label can be rewritten."""
        if not self.has_room:
            return "give `function` a line of its own first"
        # Rewriting would reflow the sentence as if it were a list of tags.
        if any(reading.has_prose for _, reading in self._readings()):
            return "correct the text under the label first"
        return None

    def _readings(self) -> Iterator[tuple[int, Reading]]:
        for label in self.labels:
            yield from label.readings


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, only a line feed ends a line, as in fish."""
    return re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix("\ufeff"))


def comments_in(lines: Sequence[str], script: Script) -> dict[int, str]:
    comments = {number: lines[number - 1].strip() for number in sorted(script.comment_lines)}
    if comments.get(1, "").startswith("#!"):
        del comments[1]
    return comments


def read_headers(
    text: str, script: Script, extra_tags: Collection[str]
) -> tuple[dict[Block, Header], list[Label]]:
    """The header of each function, and the labels that belong to no function."""
    lines = split_lines(text)
    comments = comments_in(lines, script)
    first_on_line = {f.line: f for f in reversed(script.functions) if f.line in script.fresh_lines}
    spans: dict[Block, range] = {}
    labels: dict[Block | None, list[Label]] = {}
    for block in _blocks(comments):
        if block.stop in first_on_line:
            spans[first_on_line[block.stop]] = block
        found = [_label(n, comments, extra_tags) for n in block if _is_our_label(comments[n])]
        if found:
            owner = _owner(block, lines, first_on_line, script)
            labels.setdefault(owner, []).extend(x for x in found if not _is_heading(x, owner, comments))
    headers = {
        function: Header(
            spans.get(function, range(function.line, function.line)),
            tuple(labels.get(function, ())),
            first_on_line.get(function.line) is function,
        )
        for function in script.functions
    }
    return headers, labels.get(None, [])


def sections(block: range, comments: Comments) -> list[tuple[int, str]]:
    """The line and name of each label in a comment block."""
    found = []
    for number in block:
        if _is_our_label(comments[number]):
            found.append((number, LABEL))
        elif match := _ANY_LABEL.fullmatch(comments[number]) or (
            _BODY.match(comments.get(number + 1, "")) and _LONG_LABEL.fullmatch(comments[number])
        ):
            found.append((number, match[1]))
    return found


def section_end(start: int, limit: int, comments: Comments, ignored: Container[int]) -> int:
    """The first line of an unindented paragraph below the label at `start`, or else `limit`."""
    numbers = (number for number in range(start + 1, limit) if number not in ignored)
    for above, number in pairwise(dropwhile(lambda number: comments[number] == SEPARATOR, numbers)):
        if comments[above] == SEPARATOR != comments[number] and not _BODY.match(comments[number]):
            return number
    return limit


def anchor_among(names: Collection[str]) -> str | None:
    return next((anchor for anchor in ANCHORS if anchor in names), None)


def misplacement(label: Label, header: Header, comments: Comments) -> str | None:
    """Where the label should be, if it is not there."""
    if label.line not in header.lines:
        return "in the comment block directly above `function`"
    found = sections(header.lines, comments)
    anchor = anchor_among([name for _, name in found])
    above = [name for number, name in found if number < label.line and name != LABEL]
    if anchor is None:
        return "first in the header" if above else None
    return None if above[-1:] == [anchor] else f"directly under {anchor}"


def _blocks(comments: Comments) -> Iterator[range]:
    for _, run in groupby(enumerate(comments), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        yield range(numbers[0], numbers[-1] + 1)


def _owner(
    block: range, lines: Sequence[str], first_on_line: Mapping[int, Block], script: Script
) -> Block | None:
    """The function that follows a comment block, else the innermost one around it."""
    following = block.stop
    while following <= len(lines) and not lines[following - 1].strip():
        following += 1
    is_disabled_code = any(_DISABLED_FUNCTION.match(lines[number - 1].strip()) for number in block)
    if following in first_on_line and (following == block.stop or not is_disabled_code):
        return first_on_line[following]
    around = [f for f in script.functions if f.line < block.start < f.last_line]
    return around[-1] if around else None


def _is_our_label(comment: str) -> bool:
    match = _OUR_LABEL.fullmatch(comment)
    if not match or _BODY.match(comment):
        return False
    # A sentence may start with the word too.
    return not match["tags"] or bool(read_line(match["tags"]).tags)


def _is_heading(label: Label, owner: Block | None, comments: Comments) -> bool:
    """With no tag, the word is an ordinary comment if it is in lower case or among a function's code."""
    if any(reading.tags for _, reading in label.readings):
        return False
    return LABEL not in comments[label.line] or (owner is not None and owner.line < label.line)


def _label(start: int, comments: Comments, extra_tags: Collection[str]) -> Label:
    readings: list[tuple[int, Reading]] = []
    flaws: list[tuple[int, Flaw]] = []
    if (match := _OUR_LABEL.fullmatch(comments[start])) and match["tags"]:
        readings.append((start, read_line(match["tags"], extra_tags)))
        flaws.append((start, Flaw("malformed", "tags go on the line under the label", True)))
    elif comments[start].upper() != f"# {LABEL}":
        flaws.append((start, Flaw("malformed", f"the label is written `# {LABEL}`", True)))
    number = start + 1
    while _is_body(comments.get(number, "")):
        text = comments[number][1:].strip()
        wraps = _is_body(comments.get(number + 1, ""))
        readings.append((number, read_line(text.removesuffix(",") if wraps else text, extra_tags)))
        if not _BODY.match(comments[number]):
            flaws.append((number, Flaw("malformed", "indent tags by three spaces after `#`", True)))
        number += 1
    flaws += [(line, flaw) for line, reading in readings for flaw in reading.flaws]
    return Label(range(start, number), tuple(readings), tuple(flaws))


def _is_body(comment: str) -> bool:
    if _BODY.match(comment):
        return True
    reading = read_line(comment[1:])
    return bool(reading.tags) and not reading.has_prose and not _ANY_LABEL.fullmatch(comment)
