"""What the container engines have in common."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

REBUILD = "build it again, which needs the sources as they were"
REMOVAL_TIMEOUT = 600.0


def is_asked_for(record: Path, scope: Sequence[str]) -> bool:
    """Whether any address below `record` can lie in `scope`."""
    return any(record.is_relative_to(path) or Path(path).is_relative_to(record) for path in scope)


def unix_time(text: str) -> float:
    """A time as Go prints it, in RFC 3339 or as `2026-01-02 03:04:05.6 +0000 UTC`."""
    return datetime.fromisoformat(
        " ".join(text.split()[:3]).replace(" +", "+").replace(" -", "-")
    ).timestamp()
