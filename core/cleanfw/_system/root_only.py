"""Whether anyone but root could change what a path leads to."""

import os
import stat

_MAX_LINKS = 40


def only_root_replaces(path: str) -> bool:
    """Follows `path` as the kernel would, since each link and folder on the way decides where it leads."""
    reached, pending, links = "/", _steps(path), 0
    try:
        while pending and links <= _MAX_LINKS:
            step = os.path.normpath(os.path.join(reached, pending.pop()))
            status = os.lstat(step)
            if not _only_root_writes(status, is_last=not pending):
                return False
            if stat.S_ISLNK(status.st_mode):
                text, links = os.readlink(step), links + 1
                pending += _steps(text)
                reached = "/" if text[:1] == "/" else reached
            else:
                reached = step
    except (OSError, ValueError):
        return False
    return not pending


def _steps(path: str) -> list[str]:
    """The names in `path`, last first."""
    return [name for name in reversed(path.split("/")) if name not in ("", ".")]


def _only_root_writes(status: os.stat_result, *, is_last: bool) -> bool:
    mode = status.st_mode
    others_write = mode & stat.S_IWOTH or (mode & stat.S_IWGRP and status.st_gid != 0)
    # In a sticky folder others cannot replace root's entries, but they can add programs of their own.
    is_safe_passage = stat.S_ISDIR(mode) and mode & stat.S_ISVTX and not is_last
    return status.st_uid == 0 and (stat.S_ISLNK(mode) or not others_write or bool(is_safe_passage))
