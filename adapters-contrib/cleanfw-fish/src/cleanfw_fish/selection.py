"""The filters of `cleanfw fish list`."""

from collections.abc import Collection, Sequence

from attrs import frozen

from cleanfw_fish.audit import Function
from cleanfw_fish.evidence import Basis
from cleanfw_fish.tags import KINDS, SHADOW_KINDS, Tag, read_line, split_items


class UnknownTag(Exception):
    pass


@frozen
class Selection:
    tags: tuple[Tag, ...] = ()  # one without a name stands for every tag of its kind
    shadows: tuple[str, ...] = ()

    @property
    def is_everything(self) -> bool:
        return not self.tags and not self.shadows

    def covers(self, tag: Tag) -> bool:
        """Whether `tag` is one that the filters ask about."""
        if self.shadows and tag.name and tag.name not in self.shadows:
            return False
        return self.is_everything or self._is_wanted(tag) or self._is_wanted_shadow(tag)

    def includes(self, function: Function) -> bool:
        tags = {item.tag for item in function.evidence if item.basis is not Basis.POSSIBLE}
        tags |= set(function.header.declared)
        tags |= {Tag(item.partition("(")[0].strip().lower()) for item in function.header.foreign}
        tags = set(filter(self.covers, tags))
        return (not self.tags or any(map(self._is_wanted, tags))) and (
            not self.shadows or any(tag.name in self.shadows for tag in tags)
        )

    def may_include(self, function: Function) -> bool:
        """It has code that cannot be read, and that could give it a tag which is asked about."""
        return any(self._is_wanted(Tag(kind)) for doubt in function.open_questions for kind in doubt.kinds)

    def _is_wanted(self, tag: Tag) -> bool:
        return tag in self.tags or Tag(tag.kind) in self.tags

    def _is_wanted_shadow(self, tag: Tag) -> bool:
        return tag.name in self.shadows and not any(t.kind in SHADOW_KINDS for t in self.tags)


def parse_selection(tags: Sequence[str], shadows: Sequence[str], extra_tags: Collection[str]) -> Selection:
    kinds = (*KINDS, *map(str.lower, extra_tags))
    wanted: list[Tag] = []
    for item in (item for text in tags for item in split_items(text)):
        if item.lower() in kinds:
            wanted.append(Tag(item.lower()))
        elif named := read_line(item).tags:
            wanted += named
        else:
            raise UnknownTag(f"`{item}` is not a tag. Choose from {', '.join(kinds)}.")
    names = (name.strip() for text in shadows for name in text.split(","))
    return Selection(tuple(wanted), tuple(names))
