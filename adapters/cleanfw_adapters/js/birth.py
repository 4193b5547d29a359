"""When a file was created, which `os.stat` does not say on Linux."""

import ctypes
import os
import struct
from functools import cache
from typing import Any

_CURRENT_DIRECTORY, _NO_FOLLOW, _BIRTH_TIME = -100, 0x100, 0x800
_STATX = struct.Struct("I76xqI164x")  # the mask of what was filled in, and the birth time


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None)


def birth_time(path: str) -> int | None:
    """In nanoseconds. None where the system or the file system keeps no such time."""
    statx = _statx()
    answer = ctypes.create_string_buffer(_STATX.size)
    if statx is None or statx(_CURRENT_DIRECTORY, os.fsencode(path), _NO_FOLLOW, _BIRTH_TIME, answer):
        return None
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds * 10**9 + nanoseconds if mask & _BIRTH_TIME else None
