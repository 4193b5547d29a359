"""Read a file so that it can be written back byte for byte, and replace it atomically."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

MAX_FILE_BYTES = 2 * 1024 * 1024


class Unreadable(Exception):
    pass


class Unwritable(Exception):
    pass


def read_text(path: Path) -> str:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Unreadable("not a regular file")
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        broken_link = isinstance(error, FileNotFoundError) and path.is_symlink()
        raise Unreadable("a link to nothing" if broken_link else error.strerror) from error
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"larger than {MAX_FILE_BYTES >> 20} MiB")
    if b"\0" in data:
        raise Unreadable("binary or UTF-16; save it as UTF-8")
    if b"\r" in data.rstrip() and b"\n" not in data.rstrip():
        raise Unreadable("its lines end in CR alone; save it with LF or CRLF")
    return data.decode("utf-8", "surrogateescape")


def replace_text(path: Path, old: str, new: str) -> None:
    """Write through any link, keeping owner and attributes, unless the file no longer holds `old`."""
    try:
        target = path.resolve(strict=True)
        status = target.stat()
        if not os.access(target, os.W_OK):
            raise Unwritable("it is read-only")
        if status.st_nlink > 1:
            raise Unwritable("replacing it would break its hard links; edit it by hand")
        descriptor, name = tempfile.mkstemp(prefix=".cleanfw-", dir=target.parent)
        temporary = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                _copy_owner(status, descriptor)
                # Mode, ACLs and extended attributes. Writing then renews the time, so fish reloads it.
                shutil.copystat(target, temporary)
                file.write(new.encode("utf-8", "surrogateescape"))
                file.flush()
                os.fsync(descriptor)
            if read_text(target) != old:
                raise Unwritable("it changed after it was read; run again")
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise Unwritable(error.strerror) from error
    except Unreadable as error:
        raise Unwritable(str(error)) from error


def _copy_owner(original: os.stat_result, descriptor: int) -> None:
    current = os.fstat(descriptor)
    if (current.st_uid, current.st_gid) != (original.st_uid, original.st_gid):
        os.fchown(descriptor, original.st_uid, original.st_gid)
