"""The names of an assembly's source files, from the table of documents in its portable PDB file."""

import os
import struct

_DOCUMENTS = 0x30  # the first table that such a file has


def source_files(pdb: bytes) -> list[str]:
    """Empty if the file is malformed, or in another format."""
    try:
        streams = _streams(pdb)
        tables, blobs = streams[b"#~"], streams[b"#Blob"]
        wide, present = struct.unpack_from("<6xBxQ", tables)
        if (present & -present) != 1 << _DOCUMENTS:
            return []
        blob, guid = "I" if wide & 4 else "H", "I" if wide & 2 else "H"
        row, (count,) = struct.Struct(f"<{blob}{guid}{blob}{guid}"), struct.unpack_from("<I", tables, 24)
        start = 24 + 4 * present.bit_count()
        return [_name(blobs, row.unpack_from(tables, start + at * row.size)[0]) for at in range(count)]
    except (struct.error, KeyError, IndexError, ValueError):
        return []


def _streams(pdb: bytes) -> dict[bytes, bytes]:
    magic, version_size = struct.unpack_from("<4s8xI", pdb)
    (count,) = struct.unpack_from("<2xH", pdb, 16 + version_size)
    streams, at = {}, 20 + version_size
    for _ in range(min(count, 16) if magic == b"BSJB" else 0):
        offset, size = struct.unpack_from("<II", pdb, at)
        name = pdb[at + 8 : pdb.index(b"\0", at + 8)]
        streams[name] = pdb[offset : offset + size]
        at += 8 + (len(name) // 4 + 1) * 4
    return streams


def _name(blobs: bytes, index: int) -> str:
    """A separator, and then the index of each part."""
    encoded, parts, at = _blob(blobs, index), [], 1
    while at < len(encoded):
        part, at = _number(encoded, at)
        parts.append(_blob(blobs, part))
    return os.fsdecode(encoded[:1].join(parts))


def _blob(blobs: bytes, index: int) -> bytes:
    size, start = _number(blobs, index)
    return blobs[start : start + min(size, 4096)]


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A number of one, two or four bytes, and where it ends."""
    size, bits = (1, 7) if data[at] < 0x80 else (2, 14) if data[at] < 0xC0 else (4, 29)
    return int.from_bytes(data[at : at + size]) & (1 << bits) - 1, at + size
