"""One wording for what stands in the way of an item."""

from collections.abc import Iterable

_NAMED = 3
_LONGEST = 200


def naming(names: Iterable[str], one: str, several: str) -> str:
    """Such as "2 files were edited: a.js, b.js". Empty if there are no names."""
    found = sorted(set(names))
    if not found:
        return ""
    shown = ", ".join(name[:_LONGEST] for name in found[:_NAMED]) + (", ..." if found[_NAMED:] else "")
    return f"{len(found):,} {several if found[1:] else one}: {shown}"
