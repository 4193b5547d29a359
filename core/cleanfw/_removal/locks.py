"""Holding a producer's own locks, and asking the kernel whether a file is open."""

import fcntl
import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from cleanfw._model.facts import Lock
from cleanfw._removal.refusals import Skip


@contextmanager
def holding(locks: Iterable[Lock]) -> Iterator[None]:
    with ExitStack() as held:
        for lock in dict.fromkeys(locks):
            mode = os.O_RDWR if lock.kind == "fcntl" else os.O_RDONLY
            try:
                descriptor = os.open(lock.path, mode | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise Skip(f"its lock, {lock.path}, cannot be opened: {error.strerror}") from None
            held.callback(os.close, descriptor)
            try:
                (fcntl.lockf if lock.kind == "fcntl" else fcntl.flock)(
                    descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB
                )
            except (BlockingIOError, PermissionError):
                raise Skip(f"its producer holds the lock {lock.path}; try again later") from None
            except OSError as error:
                raise Skip(f"its lock, {lock.path}, cannot be taken: {error.strerror}") from None
        yield


def is_open_elsewhere(folder: int, name: str) -> bool:
    """A write lease is refused while anyone has the file open, even a process that we cannot see."""
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # the default signal would kill us
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except BlockingIOError:
        return True
    except OSError:
        return False
    finally:
        os.close(descriptor)
    return False
