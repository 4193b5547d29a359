"""The exceptions that the library raises."""


class CleanfwError(Exception):
    """Base of every error of ours. The message names the cause and the next step."""


class InputError(CleanfwError):
    """A path, setting, plan or argument that cannot be used. Nothing was removed."""


class RefusedError(CleanfwError):
    """A removal that the rules do not allow. Nothing was removed."""


class CancelledError(CleanfwError):
    """The caller's `cancel` callback stopped a scan."""


class IncompleteError(CleanfwError):
    """A `Host` read or query failed, or passed its bound."""


class UnavailableError(IncompleteError):
    """A program that a `Host` query needs is missing, or may not be run."""
