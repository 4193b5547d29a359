"""The environment variables that bear on a scan."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

COMMON = ("HOME", "PATH", "USER", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
"""Every schedule carries these, so no adapter has to declare them."""


def is_declared(name: str, declared: Iterable[str]) -> bool:
    """Letter case does not count, since several managers ignore it."""
    return name in COMMON or any(fnmatchcase(name.upper(), glob.upper()) for glob in declared)
