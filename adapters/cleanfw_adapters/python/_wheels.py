"""What Python's installers have in common: cached HTTP responses, and wheels that were built here."""

from cleanfw import Unproven
from cleanfw.kit import Files

LAST_BUILD = "it may be the last usable build"


def responses(prefix: str = "") -> tuple[Files, ...]:
    """CacheControl's layout: the SHA-224 of a URL, below folders named after its first five digits."""
    digits = "".join(f"(?P<{name}>[0-9a-f])/" for name in "abcde")
    entry = rf"(?P<entry>{prefix}{digits}(?P=a)(?P=b)(?P=c)(?P=d)(?P=e)[0-9a-f]{{51}})"
    return Files(entry, starts=b"cc="), Files(rf"{entry}(\.body|\.lock|\.body\.lock)")


def compiled_here(wheel: str) -> Unproven | None:
    """For a wheel that was built here. Its compiler, libraries and flags are recorded nowhere."""
    if wheel.endswith("-any.whl"):
        return None
    return Unproven(wheel, f"holds native code that was compiled here; {LAST_BUILD}")
