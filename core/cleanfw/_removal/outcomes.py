"""What a run did."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from attrs import frozen

from cleanfw._model.findings import Evidence, path_json
from cleanfw._model.text import replaced

SCHEMA = 1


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
    """Why it did not go, or did not go whole."""
    freed_bytes: int = 0
    bytes: int = 0
    adapter: str = ""
    restore: str = ""
    evidence: tuple[Evidence, ...] = ()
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
    """One `apply` or `undo`, as it is kept in the history."""

    id: str
    started: datetime
    outcomes: tuple[Outcome, ...]
    warnings: tuple[str, ...] = ()
    cancelled: bool = False

    @property
    def ok(self) -> bool:
        return not self.cancelled and all(outcome.ok for outcome in self.outcomes)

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
            "items": [outcome.to_json() for outcome in self.outcomes],
            "warnings": [replaced(warning) for warning in self.warnings],
        }


def moves_of(outcome: Outcome) -> tuple[Move, ...]:
    return outcome._moves


def packages_of(outcome: Outcome) -> tuple[str, ...]:
    """The installed packages that it is about. Its path is then only the manager's record of them."""
    return outcome._packages
