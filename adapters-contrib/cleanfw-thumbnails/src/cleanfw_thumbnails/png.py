"""The text chunks of a PNG file."""

import zlib

HEAD = 16 << 10
"""Thumbnailers write their texts before the pixels, so this much of a file holds them."""
MAX_TEXT = 16 << 10
"""Of one text once it is unpacked. The longest path fits, with every byte escaped."""
_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def text_chunks(data: bytes) -> dict[bytes, bytes]:
    """Those that are whole and pass their checksum."""
    texts: dict[bytes, bytes] = {}
    start = len(_SIGNATURE) if data.startswith(_SIGNATURE) else len(data)
    while start + 12 <= len(data):
        end = start + 12 + int.from_bytes(data[start : start + 4])
        kind, body = data[start + 4 : start + 8], data[start + 8 : end - 4]
        if kind in (b"tEXt", b"zTXt", b"iTXt") and data[start:end] == _chunk(kind, body):
            key, _, rest = body.partition(b"\0")
            if (text := _text(kind, rest)) is not None:
                texts[key] = text
        start = end
    return texts


def _text(kind: bytes, rest: bytes) -> bytes | None:
    """Qt compresses a text of 40 characters or more, and uses iTXt for one that is not Latin-1."""
    if kind == b"tEXt":
        return rest
    if kind == b"zTXt":
        return _inflated(rest[1:]) if rest[:1] == b"\0" else None
    # Two bytes on compression, a language and a translated key come before the text.
    match rest[:2], rest[2:].split(b"\0", 2):
        case b"\0\0", [_, _, text]:
            return text
        case b"\1\0", [_, _, packed]:
            return _inflated(packed)
    return None


def _inflated(packed: bytes) -> bytes | None:
    stream = zlib.decompressobj()
    try:
        text = stream.decompress(packed, MAX_TEXT + 1)
    except zlib.error:
        return None
    return text if stream.eof and len(text) <= MAX_TEXT else None


def with_texts(texts: dict[bytes, bytes]) -> bytes:
    """A picture of one grey pixel, for samples."""
    header = _chunk(b"IHDR", (1).to_bytes(4) * 2 + b"\x08\0\0\0\0")
    notes = b"".join(_chunk(b"tEXt", key + b"\0" + value) for key, value in texts.items())
    return _SIGNATURE + header + notes + _chunk(b"IDAT", zlib.compress(b"\0\x80")) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
