"""The six tags, and how a list of them is read and spelled."""

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import Literal

from attrs import frozen

from cleanfw import Hazard

USES = "uses-shadow"
BYPASSES = "bypasses-shadow"
SELF_LIMITING = "self-limiting"
SHADOW_KINDS = (USES, BYPASSES, SELF_LIMITING)
KINDS = (*SHADOW_KINDS, *(hazard.value for hazard in Hazard))

_ITEM = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
_TAG = re.compile(r"([\w-]+)(?:\s*\(([^()]*)\))?")
_NAME = re.compile(r"[^\s,()]+")


@frozen
class Tag:
    """`bypasses-shadow(cp,mv)` is two of these."""

    kind: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.kind}({self.name})" if self.name else str(self.kind)


@frozen
class Flaw:
    kind: Literal["unknown", "malformed"]
    reason: str
    repairable: bool


@frozen
class Reading:
    """What one line, or one item on it, says."""

    tags: tuple[Tag, ...] = ()
    foreign: tuple[str, ...] = ()  # text that is none of the six; a rewrite keeps it
    flaws: tuple[Flaw, ...] = ()

    @property
    def has_prose(self) -> bool:
        return any(len(item.split()) > 1 and not _TAG.fullmatch(item) for item in self.foreign)


def can_be_named(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def spell(tags: Iterable[Tag]) -> list[str]:
    """As a header has them: one item for each kind, in a fixed order."""
    present = set(tags)
    return [
        str(Tag(kind, ",".join(names)))
        for kind in KINDS
        if (names := sorted(tag.name for tag in present if tag.kind == kind))
    ]


def read_line(text: str, extra_tags: Collection[str] = ()) -> Reading:
    readings = [_read_item(item, extra_tags) for item in split_items(text)]
    return Reading(
        tuple(tag for reading in readings for tag in reading.tags),
        tuple(item for reading in readings for item in reading.foreign),
        tuple(dict.fromkeys(flaw for reading in readings for flaw in reading.flaws)),
    )


def split_items(text: str) -> Iterator[str]:
    position = 0
    while position <= len(text) and (match := _ITEM.match(text, position)):
        yield match[0].strip()
        position = match.end() + 1


def _read_item(item: str, extra_tags: Collection[str]) -> Reading:
    if not item:
        return Reading(flaws=(Flaw("malformed", "a comma has no tag beside it", True),))
    if match := _TAG.fullmatch(item):
        return _read_tag(match, extra_tags)
    readings = [_read_tag(match, extra_tags) for match in _TAG.finditer(item)]
    if not _TAG.sub("", item).strip("; \t") and readings and all(r.tags for r in readings):
        tags = tuple(tag for reading in readings for tag in reading.tags)
        return Reading(tags, flaws=(Flaw("malformed", f"`{item}`: separate with commas", True),))
    return _kept(item, "malformed", f"`{item}` is not of the form `tag` or `tag(name,name)`")


def _read_tag(match: re.Match[str], extra_tags: Collection[str]) -> Reading:
    item, kind, inside = match[0], match[1].lower(), match[2]
    if kind not in KINDS:
        if kind in map(str.lower, extra_tags):
            return Reading(foreign=(item,))
        close = get_close_matches(kind, KINDS, n=1, cutoff=0.75)
        advice = f"did you mean {close[0]}?" if close else "remove it, or add it to extra-tags"
        return _kept(item, "unknown", f"`{item}` is not a tag; {advice}")
    if kind not in SHADOW_KINDS:
        if inside is not None:
            return _kept(item, "malformed", f"`{item}`: {kind} takes no names")
        return Reading((Tag(kind),))
    if not (names := _NAME.findall(inside or "")):
        reason = f"`{item}` needs a command's name, as in {kind}(ls)"
        # The other two can be inferred again, but `uses-shadow` states the author's intent.
        if kind == USES:
            return _kept(item, "malformed", reason)
        return Reading(flaws=(Flaw("malformed", reason, True),))
    tags = tuple(Tag(kind, name) for name in names)
    if names != [name.strip() for name in inside.split(",")]:
        return Reading(tags, flaws=(Flaw("malformed", f"`{item}`: one comma between names", True),))
    return Reading(tags)


def _kept(item: str, kind: Literal["unknown", "malformed"], reason: str) -> Reading:
    return Reading(foreign=(item,), flaws=(Flaw(kind, reason, False),))
