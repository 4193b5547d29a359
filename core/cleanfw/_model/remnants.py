"""The name that an item takes while it is being removed.

It holds the inode number, the newest time in the item and a digest of its place. So a later run can tell,
with no history, that this very directory was proven, and that nothing has been put in it since.
"""

import os
import re
from hashlib import blake2b
from typing import NamedTuple

from cleanfw._model.paths import basename, parent

PREFIX = ".cleanfw-removing-"
_NAME = re.compile(re.escape(PREFIX) + r"([0-9]{1,20})-([cm])([0-9]{1,30})-[0-9a-f]{16}")


class Watermark(NamedTuple):
    """No file in the item was newer than this."""

    nanoseconds: int
    by_ctime: bool
    """ctime also shows files moved in, but removing one hard link changes that of the others."""


def name(directory: str, inode: int, watermark: Watermark) -> str:
    stem = f"{PREFIX}{inode}-{'c' if watermark.by_ctime else 'm'}{max(watermark.nanoseconds, 0)}"
    return f"{stem}-{blake2b(os.fsencode(f'{directory}/{stem}'), digest_size=8).hexdigest()}"


def verify(path: str, inode: int) -> Watermark | None:
    """The watermark in `path`'s name, if we gave that name to this inode in this place."""
    match = _NAME.fullmatch(basename(path))
    if match is None:
        return None
    watermark = Watermark(int(match[3]), match[2] == "c")
    return watermark if name(parent(path), inode, watermark) == match[0] else None
