"""Ways in which the removal of one item ends early. None of them stops the other items."""


class Skip(Exception):
    """The item was left as it was, for this reason."""


class Changed(Skip):
    """Something is not as it was proven."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} changed after it was proven")


class Cancelled(Exception):
    """The caller asked to stop."""
