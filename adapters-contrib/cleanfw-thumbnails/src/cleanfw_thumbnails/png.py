"""The text chunks of a PNG file."""

import zlib

HEAD = 16 << 10
"""Thumbnailers write their texts before the pixels, so this much of a file holds them."""
_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def text_chunks(data: bytes) -> dict[bytes, bytes]:
    """Those that are whole and pass their checksum."""
    texts: dict[bytes, bytes] = {}
    start = len(_SIGNATURE) if data.startswith(_SIGNATURE) else len(data)
    while start + 12 <= len(data):
        end = start + 12 + int.from_bytes(data[start : start + 4])
        body = data[start + 8 : end - 4] if data[start + 4 : start + 8] == b"tEXt" else b""
        if body and data[start:end] == _chunk(b"tEXt", body):
            key, _, value = body.partition(b"\0")
            texts[key] = value
        start = end
    return texts


def with_texts(texts: dict[bytes, bytes]) -> bytes:
    """A picture of one grey pixel, for samples."""
    header = _chunk(b"IHDR", (1).to_bytes(4) * 2 + b"\x08\0\0\0\0")
    notes = b"".join(_chunk(b"tEXt", key + b"\0" + value) for key, value in texts.items())
    return _SIGNATURE + header + notes + _chunk(b"IDAT", zlib.compress(b"\0\x80")) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
