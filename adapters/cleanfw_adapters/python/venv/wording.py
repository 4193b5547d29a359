"""Obstacles as one short line."""

from collections.abc import Collection

_NAMED = 3


def naming(names: Collection[str], noun: str, singular: str, plural: str = "") -> str:
    """Such as "2 packages are not in uv.lock: a, b". Empty if there are no names."""
    if not names:
        return ""
    subject = f"1 {noun} {singular}" if len(names) == 1 else f"{len(names):,} {noun}s {plural or singular}"
    return f"{subject}: {', '.join(sorted(names)[:_NAMED])}{', ...' if len(names) > _NAMED else ''}"
