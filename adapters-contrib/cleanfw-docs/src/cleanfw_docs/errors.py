"""The one exception that this package raises on purpose."""


class DocsError(Exception):
    """Something cannot be done. The message is for the user and names the cause."""


def cause(error: Exception) -> str:
    """An error as a phrase, without Python's `[Errno 13]` decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
