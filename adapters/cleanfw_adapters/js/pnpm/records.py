"""MessagePack with the record extension of msgpackr, which the msgpack library cannot read."""

import struct
from typing import Any

from cleanfw import IncompleteError

_MAX_DEPTH = 32
_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_NUMBERS = {0xCA + offset: struct.Struct(">" + code) for offset, code in enumerate("fdBHIQbhiq")}
_SIZED = {
    0xC4: ("bytes", 1),
    0xC5: ("bytes", 2),
    0xC6: ("bytes", 4),
    0xD9: ("text", 1),
    0xDA: ("text", 2),
    0xDB: ("text", 4),
    0xDC: ("list", 2),
    0xDD: ("list", 4),
    0xDE: ("map", 2),
    0xDF: ("map", 4),
}
_ONE_BYTE_EXTENSION, _DEFINITION = 0xD4, 0x72


def decode(data: bytes) -> Any:
    try:
        return _Reader(data).value(0)
    except (ValueError, TypeError, IndexError):
        raise IncompleteError("the store's index has a row that cannot be read") from None


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._position = data, 0
        self._fields: dict[int, list[str]] = {}

    def _take(self, size: int) -> bytes:
        start, self._position = self._position, self._position + size
        if self._position > len(self._data):
            raise ValueError("truncated")
        return self._data[start : self._position]

    def value(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise ValueError("nested too deeply")
        tag = self._take(1)[0]
        if tag == _ONE_BYTE_EXTENSION:
            kind, tag = self._take(2)
            if kind != _DEFINITION:
                return None  # JavaScript's undefined
            self._fields[tag] = list(self.value(depth + 1))
        if tag in self._fields:
            return {field: self.value(depth + 1) for field in self._fields[tag]}
        if tag < 0x80 or tag >= 0xE0:
            return tag if tag < 0x80 else tag - 0x100
        if tag in _CONSTANTS:
            return _CONSTANTS[tag]
        if tag in _NUMBERS:
            return _NUMBERS[tag].unpack(self._take(_NUMBERS[tag].size))[0]
        return self._sized(tag, depth + 1)

    def _sized(self, tag: int, depth: int) -> Any:
        if tag < 0xA0:
            kind, size = "map" if tag < 0x90 else "list", tag & 0x0F
        elif tag < 0xC0:
            kind, size = "text", tag & 0x1F
        elif tag in _SIZED:
            kind, size = _SIZED[tag][0], int.from_bytes(self._take(_SIZED[tag][1]))
        else:
            raise ValueError("an unknown type")
        if kind == "list":
            return [self.value(depth) for _ in range(size)]
        if kind == "map":
            return {self.value(depth): self.value(depth) for _ in range(size)}
        return self._take(size).decode(errors="surrogateescape") if kind == "text" else self._take(size)
