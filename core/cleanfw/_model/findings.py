"""What a scan says about one item."""

import base64
import os
from datetime import datetime
from pathlib import Path
from typing import Any

from attrs import frozen

from cleanfw._model.text import replaced
from cleanfw._model.vocabulary import (
    Category,
    Confidence,
    Content,
    Hazard,
    Ownership,
    Provenance,
    Recovery,
    Verdict,
)


@frozen(cache_hash=True)
class Evidence:
    """One thing that is known about an item, and how."""

    adapter: str
    provenance: Provenance
    confidence: Confidence
    detail: str

    def to_json(self) -> dict[str, Any]:
        return {
            "adapter": self.adapter,
            "provenance": str(self.provenance),
            "confidence": str(self.confidence),
            "detail": replaced(self.detail),
        }


@frozen(kw_only=True)
class Finding:
    """An item, its verdict and the evidence. Scans make these; callers only read them."""

    path: Path
    adapter: str
    category: Category
    verdict: Verdict
    ownership: Ownership
    bytes: int
    """Allocated space, each inode once."""
    reclaimable_bytes: int
    """The same, without inodes that have a link outside the item."""
    evidence: tuple[Evidence, ...]
    restore: str = ""
    recovery: Recovery = Recovery.NONE
    last_used: datetime | None = None
    project: Path | None = None
    """The Git work tree that it belongs to."""
    identity: str = ""
    companions: tuple[Path, ...] = ()
    hazards: frozenset[Hazard] = frozenset()
    """Those of the manager command that would remove it."""
    packages: tuple[str, ...] = ()
    """Set if the finding is a set of installed packages and not a file."""
    kept: bool = False
    """A keep rule or marker covers it."""
    content: Content = Content.UNKNOWN
    """Whether any of the user's work is in it."""
    name: str = ""
    """What to call it where the path says little: a model's name, or where a trashed item came from."""
    managed: bool = False
    """It has no file of its own. `path` is only an address, and its manager removes it."""
    needs_network: bool = False
    """All that stands in its way could be lifted by asking a registry."""
    next_step: str = ""
    """The one step that could make it recommended, if there is one."""
    kept_back_bytes: int = 0
    """The space in it that its producer or a remaining tree still needs. It is not part of `bytes`."""

    @property
    def reason(self) -> str:
        """The evidence that decides the verdict, as a sentence."""
        return self.evidence[0].detail

    def to_json(self) -> dict[str, Any]:
        return {
            **path_json(str(self.path)),
            "adapter": self.adapter,
            "category": str(self.category),
            "verdict": str(self.verdict),
            "ownership": str(self.ownership),
            "bytes": self.bytes,
            "reclaimable_bytes": self.reclaimable_bytes,
            "reason": replaced(self.reason),
            "restore": replaced(self.restore),
            "recovery": str(self.recovery),
            "last_used": self.last_used and self.last_used.isoformat(timespec="seconds"),
            "project": self.project and replaced(str(self.project)),
            "identity": replaced(self.identity),
            "companions": [replaced(str(path)) for path in self.companions],
            "hazards": sorted(map(str, self.hazards)),
            "packages": list(self.packages),
            "kept": self.kept,
            "content": str(self.content),
            "name": replaced(self.name),
            "managed": self.managed,
            "needs_network": self.needs_network,
            "next_step": replaced(self.next_step),
            "kept_back_bytes": self.kept_back_bytes,
            "evidence": [evidence.to_json() for evidence in self.evidence],
        }


def path_json(path: str, key: str = "path") -> dict[str, str]:
    """A path as text and, if it is not UTF-8, also as base64."""
    shown = replaced(path)
    if shown == path:
        return {key: path}
    return {key: shown, f"{key}_bytes": base64.b64encode(os.fsencode(path)).decode()}


def exact_path(shown: str, encoded: str) -> str:
    """The inverse of `path_json`."""
    return os.fsdecode(base64.b64decode(encoded, validate=True)) if encoded else shown
