"""Opening and reading files without following a link, blocking on a FIFO or reading without end."""

import errno
import io
import json
import os
import re
import stat
import tomllib
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO

from cleanfw._model.errors import InputError

LIST_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_PASS_THROUGH = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_PATH = 1000  # characters; at four bytes each, still below the kernel's limit
_MAX_KEY_PARTS = 200
_DOTTED = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')[ \t]*+)++"""


def open_directory(path: str) -> int:
    """A descriptor for the directory `path`, usable as `dir_fd`. No component may be a link."""
    descriptor = os.open("/", _PASS_THROUGH)
    for name in filter(None, path.split("/")):
        try:
            child = os.open(name, _PASS_THROUGH, dir_fd=descriptor)
        finally:
            os.close(descriptor)
        descriptor = child
    return descriptor


def closing(stack: ExitStack, descriptor: int) -> int:
    stack.callback(os.close, descriptor)
    return descriptor


def lstat(path: str) -> os.stat_result:
    """`os.lstat`, also for paths longer than the kernel accepts."""
    if len(path) < _MAX_PATH:
        return os.lstat(path)
    folder, name = os.path.split(path)
    descriptor = open_directory(folder)
    try:
        return os.lstat(name, dir_fd=descriptor)
    finally:
        os.close(descriptor)


def open_regular(path: str, *, follow: bool = False) -> int:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY | (0 if follow else os.O_NOFOLLOW))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return descriptor


def open_binary(path: str, *, follow: bool = False) -> BinaryIO:
    return open(open_regular(path, follow=follow), "rb")


def read_bounded(path: str, limit: int, *, follow: bool = False) -> bytes:
    with open_binary(path, follow=follow) as file:
        size = os.fstat(file.fileno()).st_size
        data = file.read(size + 1) if size <= limit else b""
        if len(data) > size:  # still growing, or a file whose size is not known in advance
            data += file.read(limit + 1 - len(data))
    if max(size, len(data)) > limit:
        raise OSError(errno.EFBIG, f"Larger than {limit:,} bytes", path)
    return data


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line ends."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()


def read_toml(path: str, limit: int, remedy: str) -> dict[str, Any]:
    """A file that a person may have edited. Whatever is wrong with it becomes an `InputError`."""
    try:
        return parse_toml(decode(read_bounded(path, limit, follow=True)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; {remedy}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}; {remedy}") from None


def parse_toml(text: str) -> dict[str, Any]:
    if re.search(r"0[xob][0-9A-Fa-f_]{1000}", text):  # tomllib reads it, but Python refuses to print it
        raise ValueError("a number has 1,000 digits or more")
    # tomllib needs time and memory in the square of a dotted key's length.
    for line in text.split("\n"):
        if line.count(".") > _MAX_KEY_PARTS and any(
            run.count(".") > _MAX_KEY_PARTS for run in re.findall(_DOTTED, line)
        ):
            raise ValueError(f"a key has more than {_MAX_KEY_PARTS} parts")
    return tomllib.loads(text)


def write_atomically(path: str, text: str) -> None:
    """Replace the file at `path`, or the one that it links to, with a private one, all or nothing."""
    path = os.path.realpath(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    draft = os.path.join(os.path.dirname(path), f".cleanfw-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
