"""What a run did."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from attrs import frozen

from cleanfw._model.facts import Receipt
from cleanfw._model.findings import Evidence, path_json
from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import Category
from cleanfw._removal.receipts import receipt_json, texts_json

SCHEMA = 1
"""The version of the formats of runs and plans."""


class Status(StrEnum):
    DELETED = "deleted"
    TRASHED = "trashed"
    RESTORED = "restored"
    PARTIAL = "partial"
    SKIPPED = "skipped"
    FAILED = "failed"


@frozen
class Move:
    """A path, where in a trash it went, and its inode number."""

    path: Path
    location: Path
    inode: int


@frozen(kw_only=True)
class Outcome:
    """What became of one item."""

    path: Path
    status: Status
    reason: str = ""
    """Why it did not go, or did not go whole; or what is worth knowing although it did."""
    freed_bytes: int = 0
    bytes: int = 0
    adapter: str = ""
    restore: str = ""
    evidence: tuple[Evidence, ...] = ()
    name: str = ""
    """What to call it where its path says little, such as a trashed item's original path."""
    category: Category | None = None
    project: Path | None = None
    """The folder of the project that it served."""
    receipt: Receipt | None = None
    """How `restore` rebuilds it."""
    differences: tuple[str, ...] = ()
    """After `restore`, a phrase for each package that came back different."""
    _companions: tuple[str, ...] = ()
    _left: tuple[str, ...] = ()
    _moves: tuple[Move, ...] = ()
    _packages: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status in (Status.DELETED, Status.TRASHED, Status.RESTORED)

    def to_json(self) -> dict[str, Any]:
        return {
            **path_json(str(self.path)),
            "status": str(self.status),
            "reason": replaced(self.reason),
            "freed_bytes": self.freed_bytes,
            "bytes": self.bytes,
            "adapter": self.adapter,
            "restore": replaced(self.restore),
            "evidence": [evidence.to_json() for evidence in self.evidence],
            "name": replaced(self.name),
            "category": self.category and str(self.category),
            **(path_json(str(self.project), "project") if self.project else {"project": None}),
            "receipt": self.receipt and receipt_json(self.receipt),
            "differences": list(self.differences),
            **texts_json("companions", self._companions),
            **texts_json("left", self._left),
            "packages": [replaced(name) for name in self._packages],
            "moves": [
                {
                    **path_json(str(move.path)),
                    **path_json(str(move.location), "location"),
                    "inode": move.inode,
                }
                for move in self._moves
            ],
        }


@frozen(kw_only=True)
class Run:
    """One `apply`, `undo` or `restore`, as it is kept in the history."""

    id: str
    started: datetime
    outcomes: tuple[Outcome, ...]
    warnings: tuple[str, ...] = ()
    cancelled: bool = False
    halted: str = ""
    """Why nothing could be removed at all, such as an adapter that cannot be loaded."""

    @property
    def ok(self) -> bool:
        return not (self.cancelled or self.halted) and all(outcome.ok for outcome in self.outcomes)

    @property
    def freed_bytes(self) -> int:
        return sum(outcome.freed_bytes for outcome in self.outcomes)

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "id": self.id,
            "started": self.started.isoformat(timespec="seconds"),
            "freed_bytes": self.freed_bytes,
            "cancelled": self.cancelled,
            "halted": replaced(self.halted),
            "items": [outcome.to_json() for outcome in self.outcomes],
            "warnings": [replaced(warning) for warning in self.warnings],
        }


def moves_of(outcome: Outcome) -> tuple[Move, ...]:
    return outcome._moves


def parts_of(outcome: Outcome) -> tuple[str, ...]:
    """Its path, then its companions. Those are recorded only with a receipt."""
    return (str(outcome.path), *outcome._companions)


def left_by(outcome: Outcome) -> tuple[str, ...]:
    """The producer's own paths in it that stayed. They too are recorded only with a receipt."""
    return outcome._left


def packages_of(outcome: Outcome) -> tuple[str, ...]:
    """The installed packages that it is about. Its path is then only the manager's record of them."""
    return outcome._packages
