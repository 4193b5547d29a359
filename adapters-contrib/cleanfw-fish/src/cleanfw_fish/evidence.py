"""Why a tag applies to a function, or might."""

from enum import StrEnum
from pathlib import Path

from attrs import frozen

from cleanfw_fish.tags import Tag


class Basis(StrEnum):
    DIRECT = "direct"  # the function's own code calls for the tag
    INHERITED = "inherited"  # a function that it calls has the hazard
    POSSIBLE = "possible"  # the author's call: the tag is neither required nor stale


@frozen
class Evidence:
    tag: Tag
    line: int
    code: str
    basis: Basis = Basis.DIRECT
    chain: tuple[str, ...] = ()  # for an inherited hazard, the functions that lead to it
    origin: tuple[Path, int] | None = None  # and where `code` is


@frozen
class Doubt:
    """A call whose effect cannot be read from the source."""

    line: int
    code: str
    kinds: frozenset[str]  # of the tags that it could justify
    is_computed: bool = False  # as opposed to a program that is merely unknown
    chain: tuple[str, ...] = ()  # the functions that lead to it
