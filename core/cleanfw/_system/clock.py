"""Time, in a form that tests and embedding programs can replace."""

import time


class Clock:
    """The real clock. Subclass it to inject another."""

    def now(self) -> float:
        """Unix time."""
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
