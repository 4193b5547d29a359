"""A bound on hashing, since models are large and an adapter that overruns its time blocks its whole root."""

MAX_HASHED = 64 << 30
TOO_MUCH = f"a run compares at most {MAX_HASHED >> 30} GiB of models with their hashes"


class Allowance:
    """The bytes that one inspection may still hash."""

    def __init__(self) -> None:
        self._left = MAX_HASHED

    def take(self, size: int) -> bool:
        fits = size <= self._left
        self._left -= size * fits
        return fits
