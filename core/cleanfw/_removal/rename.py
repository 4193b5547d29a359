"""A rename that never replaces anything."""

import ctypes
import errno
import os
import stat
from functools import cache
from typing import Any

_NO_REPLACE = 1


@cache
def _renameat2() -> Any:
    return getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)


def rename_new(
    source_folder: int, source: str, target_folder: int, target: str, *, target_is_ours: bool = False
) -> None:
    """Raises `FileExistsError` if the target is taken. `target_is_ours`: no other program uses that name."""
    if call := _renameat2():
        if call(source_folder, os.fsencode(source), target_folder, os.fsencode(target), _NO_REPLACE) == 0:
            return
        code = ctypes.get_errno()
        if code not in (errno.EINVAL, errno.ENOSYS):
            raise OSError(code, os.strerror(code), source)
    if target_is_ours:  # a placeholder that a kill left would stand in the way of every later run
        if os.access(target, os.F_OK, dir_fd=target_folder, follow_symlinks=False):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST), source)
        os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder)
        return
    # Without that call, take the name first. The plain rename then replaces only our own placeholder.
    is_directory = stat.S_ISDIR(os.lstat(source, dir_fd=source_folder).st_mode)
    if is_directory:
        os.mkdir(target, 0o700, dir_fd=target_folder)
    else:
        os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=target_folder))
    try:
        os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder)
    except OSError:
        (os.rmdir if is_directory else os.unlink)(target, dir_fd=target_folder)
        raise
