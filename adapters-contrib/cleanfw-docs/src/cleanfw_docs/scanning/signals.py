"""What the scanner reports."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from cleanfw_docs.reading.markdown import Reference

MAX_LINES_LISTED = 20


class Name(StrEnum):
    BROKEN_REFERENCE = "broken_reference"
    VERSION_SKEW = "version_skew"
    EDIT_RECENCY_VS_CHURN = "edit_recency_vs_churn"
    STALE_NAME_LOCATION = "stale_name_location"
    ARCHIVE_TO_LIVE_RATIO = "archive_to_live_ratio"
    FRONTMATTER_MARKER = "frontmatter_marker"
    OVERGROWN_INSTRUCTIONS = "overgrown_instructions"
    LIFECYCLE = "lifecycle"


class Weight(StrEnum):
    PROBLEM = "problem"  # fails a check
    ADVICE = "advice"  # worth a look
    SUPPORTING = "supporting"  # says nothing by itself


@dataclass(frozen=True)
class Signal:
    name: Name
    detail: str
    line: int
    weight: Weight
    hint: str = ""  # what a person could do about it

    def as_json(self) -> dict[str, object]:
        return {"name": self.name.value, "detail": self.detail, "line": self.line}


@dataclass(frozen=True, kw_only=True)
class BrokenReference(Signal):
    reference: Reference
    repair: str | None  # the new target, where only one is likely
    is_renamed: bool = False  # Git saw the old target become that one, beyond doubt


@dataclass(frozen=True, kw_only=True)
class Duplicate(Signal):
    original: str


@dataclass(frozen=True, kw_only=True)
class Superseded(Signal):
    """Its front matter says that another doc has taken its place."""


@dataclass(frozen=True, kw_only=True)
class Completed(Signal):
    """It says that the work it describes is finished."""

    doubt: str = ""  # why it may be a living doc all the same


AnySignal = TypeVar("AnySignal", bound=Signal)


@dataclass(frozen=True)
class Candidate:
    path: str
    signals: tuple[Signal, ...]
    is_directory: bool = False
    is_record: bool = False

    @property
    def findings(self) -> tuple[Signal, ...]:
        """The signals as they are reported. A work record's broken links join its one finding."""
        broken = [signal for signal in self.signals if signal.name is Name.BROKEN_REFERENCE]
        if not self.is_record or not broken:
            return self.signals
        ruled = [signal for signal in self.signals if signal.name is Name.LIFECYCLE]
        state = [signal for signal in self.signals if signal not in broken and signal not in ruled]
        lead, *rest = (*state, *broken)
        if rest:
            lines = list(dict.fromkeys(str(signal.line) for signal in rest))
            listed = ", ".join(lines[:MAX_LINES_LISTED]) + ", ..." * (len(lines) > MAX_LINES_LISTED)
            links = f"{len(rest)}{' more' * (not state)} broken link{'s' * (len(rest) > 1)}"
            detail = f"{lead.detail} (and {links}, on line{'s' * (len(lines) > 1)} {listed})"
            is_problem = any(signal.weight is Weight.PROBLEM for signal in rest)
            lead = replace(lead, detail=detail, weight=Weight.PROBLEM if is_problem else lead.weight)
        return lead, *ruled

    def first(self, kind: type[AnySignal]) -> AnySignal | None:
        return next((signal for signal in self.signals if isinstance(signal, kind)), None)
