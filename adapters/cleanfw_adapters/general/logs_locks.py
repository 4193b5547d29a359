"""Logs and lock files, known only by their names, and so only ever listed for review."""

from cleanfw import Adapter, Category, NameRule

_FOLDERS = ("log", "logs")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_NUMBERED = tuple("." + "[0-9]" * digits for digits in range(1, 9))
_ROTATIONS = (
    *_COMPRESSED,
    *(rotation + suffix for rotation in (*_NUMBERED, ".old") for suffix in ("", *_COMPRESSED)),
)


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Logs, rotated logs and lock files, for review",
        name_rules=(
            NameRule(("*.lock", "*.lck", "*.pid"), Category.LOCK, "is named like a lock file"),
            NameRule(("*.log",), Category.LOG, "is named like a log", _FOLDERS),
            NameRule(
                tuple(f"*.log{end}" for end in _ROTATIONS),
                Category.ROTATED_LOG,
                "is named like a rotated log",
                _FOLDERS,
            ),
        ),
    )
