"""The names that an item takes while it is being removed.

A name holds the inode number, a time from the item and a digest of its place. So a later run can tell,
with no history, that this very directory was proven, and that nothing has been put in it since.

The parts of an item cannot all be renamed at once. Until they are, a pointer stands beside each but the
first: a symbolic link whose text says "this part goes once that first one has left its place".
"""

import os
import re
from hashlib import blake2b
from typing import NamedTuple

from cleanfw._model.paths import basename, parent
from cleanfw._system.files import read_bounded

PREFIX = ".cleanfw-removing-"
_POINTER = ".next"
_NAME = re.compile(re.escape(PREFIX) + r"([0-9]{1,20})-([cmf])([0-9]{1,30})-[0-9a-f]{16}")

IGNORE_FILE, IGNORE_ALL = ".gitignore", b"# cleanfw is removing this folder.\n*\n"
FOLDER, LINKED_FOLDER, FILE = "c", "m", "f"


class Watermark(NamedTuple):
    """The newest ctime among a folder's files, or a single file's mtime."""

    kind: str
    nanoseconds: int


class Remnant(NamedTuple):
    inode: int
    watermark: Watermark


def name(directory: str, inode: int, watermark: Watermark) -> str:
    stem = f"{PREFIX}{inode}-{watermark.kind}{watermark.nanoseconds}"
    return f"{stem}-{blake2b(os.fsencode(f'{directory}/{stem}'), digest_size=8).hexdigest()}"


def _parse(path: str) -> Remnant | None:
    if match := _NAME.fullmatch(basename(path)):
        remnant = Remnant(int(match[1]), Watermark(match[2], int(match[3])))
        if name(parent(path), *remnant) == match[0]:
            return remnant
    return None


def verify(path: str, inode: int) -> Watermark | None:
    """The watermark in `path`'s name, if we gave that name to this inode in this place, or to a pointer."""
    if pointed := pointed_at(path):
        return pointed.watermark
    remnant = _parse(path)
    return remnant.watermark if remnant and remnant.inode == inode else None


def has_our_ignore_file(folder: str) -> bool:
    """A kill or a full disk may have left it empty."""
    try:
        return read_bounded(f"{folder}/{IGNORE_FILE}", len(IGNORE_ALL)) in (IGNORE_ALL, b"")
    except OSError:
        return False


def pointer(aside: str, part: str, first: str) -> tuple[str, str]:
    """The name and the text of the pointer to `part`, which is about to be renamed to `aside`."""
    return aside + _POINTER, basename(part) + first


def pointed_at(path: str) -> Remnant | None:
    """If `path` is named as a pointer in this place, the part that it was made for."""
    return _parse(path.removesuffix(_POINTER)) if path.endswith(_POINTER) else None


def read_pointer(text: str) -> tuple[str, str]:
    """The part's own name, and the path of the item's first part."""
    own, slash, first = text.partition("/")
    return own, slash + first
