"""An entry: a proposal that passed, with everything that a judge may not say."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from cleanfw_docs.judging.proposals import Proposal
from cleanfw_docs.judging.schema import SUBTYPES, Kind
from cleanfw_docs.reading import paths
from cleanfw_docs.reading.project import Project
from cleanfw_docs.reading.text import Span
from cleanfw_docs.scanning.signals import Candidate, Signal


@dataclass(frozen=True)
class Entry:
    proposal: Proposal
    candidate: Candidate
    judge: str
    files: Mapping[str, bytes]  # the doc, or all that the directory holds, as it was judged
    git_state: str
    span: Span | None  # what it changes; None if the whole doc or directory goes
    replacement: str = ""  # for the span, in a `replace-text`
    destination: Path | None = None  # of a move, a split or an extract
    canonical: str | None = None  # the copy that must outlive a `dedupe`
    repairs: Signal | None = None  # the broken reference that it provably repairs
    is_destructive: bool = False
    concerns: tuple[str, ...] = ()  # why it needs a person's yes

    @property
    def path(self) -> str:
        return self.candidate.path

    @property
    def kind(self) -> Kind | None:
        return self.proposal.kind

    @property
    def is_split(self) -> bool:
        return self.kind is None and self.destination is not None

    @property
    def needs_prose(self) -> bool:
        return self.kind in (None, Kind.EXTRACT_THEN_DELETE) and not self.is_split

    @property
    def line(self) -> int:
        return self.proposal.lines[0] if self.proposal.lines else 1

    @property
    def tier(self) -> str:
        return "confirm" if self.concerns else "auto"

    def as_json(self, text: str) -> dict[str, object]:
        """`text` is what the entry removes or rewrites."""
        proposal = self.proposal
        lines = proposal.lines and {"start_line": proposal.lines[0], "end_line": proposal.lines[1]}
        if proposal.edit is None:
            remedy: dict[str, object] = {"op_type": "generative", "reducible_range": lines}
            remedy |= {"split_target": proposal.split_target} if self.is_split else {}
        else:
            edit = {**asdict(proposal.edit), "anchor": lines}
            used = {k: v for k, v in edit.items() if v or (k == "replacement" and edit["match"])}
            remedy = {"op_type": "deterministic", "exact_edit": used}
        category = next(name for name, subtypes in SUBTYPES.items() if proposal.subtype in subtypes)
        return {
            "path": self.path,
            "category": {"class": category, "subtype": proposal.subtype},
            "signals": [signal.as_json() for signal in self.candidate.findings],
            "op": proposal.op,
            **remedy,
            "gloss": proposal.gloss or None,
            "confidence": proposal.confidence or None,
            "judge": self.judge,
            "is_directory": self.candidate.is_directory,
            "expected_sha256": self._sha256(),
            "token_estimate": -(-len(text) // 4),
            "git_state": self.git_state,
            "is_destructive": self.is_destructive,
            "is_reversible": not self.is_destructive or self.git_state == "clean",
            "safety_tier": self.tier,
            "confirm_because": list(self.concerns),
        }

    def _sha256(self) -> str:
        if not self.candidate.is_directory:
            return sha256(self.files[self.path])
        listing = "".join(f"{sha256(data)}  {path}\n" for path, data in sorted(self.files.items()))
        return sha256(listing.encode(errors="surrogateescape"))


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def git_state(project: Project, files: Mapping[str, bytes]) -> str:
    states = {project.git_state(path, data) for path, data in files.items()}
    return states.pop() if len(states) == 1 else "modified"


def conflict(new: Entry, old: Entry, top: Path) -> str | None:
    """Why the two cannot both be applied."""
    if new.repairs and old.repairs:
        return "an earlier edit repairs the same reference" if new.repairs is old.repairs else None
    if new.repairs and new.judge == "rules" and old.kind is Kind.MOVE_TO_ARCHIVE and old.span is None:
        return None  # links are repaired first, and then move with their doc
    if paths.within(new.path, old.path) or paths.within(old.path, new.path):
        if new.span is None or old.span is None or _overlap(new.span, old.span):
            return f"it overlaps an earlier edit of {old.path}"
        edits = new.proposal.edit, old.proposal.edit
        if edits[0] and edits[1] and edits[0].key and edits[0].key == edits[1].key:
            return f"an earlier edit also sets {edits[0].key}"
    if (
        new.destination
        and new.destination == old.destination
        and not (new.kind is old.kind is Kind.EXTRACT_THEN_DELETE)
    ):
        return f"an earlier edit of {old.path} has the same destination"
    for one, other in ((new, old), (old, new)):
        keeps_content = other.repairs is not None or other.kind is Kind.INSERT_FRONTMATTER
        if one.canonical and paths.within(one.canonical, other.path) and not keeps_content:
            return f"{one.canonical} must survive as the canonical copy of {one.path}"
        if one.destination and other.span is None and one.destination.is_relative_to(top / other.path):
            return f"{other.path} would be both written to and removed"
    return None


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
