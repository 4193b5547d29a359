"""Where a compiled program looks for its libraries: three small reads, as there can be thousands to ask."""

import os
import struct
from typing import BinaryIO

MAGIC = b"\x7fELF"
_LOAD, _DYNAMIC = 1, 2
_NEEDED, _STRTAB, _RPATH, _RUNPATH = 1, 5, 15, 29
_MAX_TABLE = 1 << 14
# By word size: where the segments are and how many; a segment's type, offset, address and size; a tag.
_LAYOUTS = {1: ("28xI12xH", "III4xI12x", "iI"), 2: ("32xQ16xH", "I4xQQ8xQ16x", "qQ")}


def library_paths(file: BinaryIO, origin: str) -> list[str]:
    """The folders of its run path, and the libraries that it would try there or names in full."""
    try:
        strings = _dynamic_strings(file.fileno())
    except (struct.error, LookupError, OverflowError, OSError):
        return []
    named = [part for tag, text in strings if tag != _NEEDED for part in text.split(":")]
    folders = [part.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for part in named]
    needed = [text for tag, text in strings if tag == _NEEDED]
    paths = [*folders, *needed, *(f"{folder}/{name}" for folder in folders if folder for name in needed)]
    return [path for path in paths if path.startswith("/")]


def _dynamic_strings(descriptor: int) -> list[tuple[int, str]]:
    head = os.pread(descriptor, 64, 0)
    header, segment, tag = (struct.Struct({1: "<", 2: ">"}[head[5]] + form) for form in _LAYOUTS[head[4]])
    start, count = header.unpack_from(head)
    segments = list(segment.iter_unpack(os.pread(descriptor, min(count, 256) * segment.size, start)))
    offset, size = [(offset, size) for kind, offset, _, size in segments if kind == _DYNAMIC][0]  # noqa: RUF015
    tags = list(tag.iter_unpack(os.pread(descriptor, min(size, _MAX_TABLE), offset)))
    address = dict(tags)[_STRTAB]
    return [
        (name, os.fsdecode(os.pread(descriptor, 4096, offset + address - base + value).partition(b"\0")[0]))
        for kind, offset, base, size in segments
        if kind == _LOAD and base <= address < base + size
        for name, value in tags
        if name in (_NEEDED, _RPATH, _RUNPATH)
    ]
