"""The only code that changes a user's files. Each file changes atomically, and a step whole or not at all."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cleanfw_docs.errors import DocsError
from cleanfw_docs.reading.text import MAX_FILE_BYTES, read_bytes


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None  # None: no such file
    after: bytes | None
    mode: int | None = None  # for a file that is created


def read(path: Path) -> bytes | None:
    if os.path.realpath(path) != str(path):
        raise DocsError(f"{path} is or lies behind a symlink")
    try:
        return read_bytes(path, MAX_FILE_BYTES)
    except FileNotFoundError:
        return None


def mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def missing_directories(changes: Sequence[Change]) -> list[Path]:
    return sorted({parent for change in changes for parent in change.path.parents if not parent.exists()})


def remove_if_empty(directories: Sequence[Path]) -> None:
    for directory in sorted(directories, reverse=True):
        with contextlib.suppress(OSError):
            directory.rmdir()


def commit(changes: Sequence[Change]) -> None:
    """Writes come before removals, so that content always exists somewhere."""
    for change in changes:
        if read(change.path) != change.before:
            raise DocsError(f"{change.path} has changed in the meantime")
        if change.before is not None and change.after is not None and not os.access(change.path, os.W_OK):
            raise DocsError(f"{change.path} is read-only")
    created = missing_directories(changes)
    done = []
    try:
        for change in sorted(changes, key=lambda change: change.after is None):
            mode = mode_of(change.path)
            _put(change)
            done.append(replace(change, before=change.after, after=change.before, mode=mode))
    except BaseException:
        for reverse in reversed(done):
            _put(reverse)
        remove_if_empty(created)
        raise


def _put(change: Change) -> None:
    if change.after is None:
        change.path.unlink()
    else:
        write(change.path, change.after, change.mode)


def write(path: Path, data: bytes, mode: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".cleanfw-docs-")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            owner = (path if path.exists() else path.parent).stat()
            with contextlib.suppress(OSError):  # matters under sudo, where it is allowed
                os.fchown(descriptor, owner.st_uid, owner.st_gid)
            with contextlib.suppress(PermissionError):  # some file systems have no modes
                os.fchmod(descriptor, mode_of(path) or mode or 0o666 & ~_umask())
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
