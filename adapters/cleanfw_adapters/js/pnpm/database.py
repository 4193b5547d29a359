"""Reading a store's SQLite index without writing anything, as even a read-only connection would."""

import os
import sqlite3
import struct
import weakref
from typing import Any
from urllib.parse import quote

from cleanfw import Host, IncompleteError

_MAX_ROWS = 1_000_000
_MAX_ROW = 64 << 20
_MAX_IN_MEMORY = 512 << 20
_LOG_HEADER = struct.Struct(">8xI4x8s8x")  # page size, salts
_FRAME_HEADER = struct.Struct(">II8s8x")  # page number, pages after a commit, salts


class Database:
    def __init__(self, path: str, host: Host) -> None:
        self._path, self._host = path, host
        self._connection: sqlite3.Connection | None = None

    def column(self, statement: str, *parameters: str) -> list[Any]:
        try:
            self._connection = self._connection or self._connect()
            rows = self._connection.execute(statement, parameters).fetchmany(_MAX_ROWS + 1)
        except (sqlite3.Error, struct.error, ValueError) as error:
            raise IncompleteError(f"cannot read {self._path}: {error}") from None
        if len(rows) > _MAX_ROWS:
            raise IncompleteError(f"{self._path} has more than {_MAX_ROWS:,} rows")
        return [row[0] for row in rows]

    def _connect(self) -> sqlite3.Connection:
        log = self._host.stat(f"{self._path}-wal")
        is_behind = log is not None and log.st_size > _LOG_HEADER.size
        uri = ":memory:" if is_behind else f"file:{quote(os.fsencode(self._path))}?immutable=1"
        connection = sqlite3.connect(uri, uri=True)
        weakref.finalize(self, connection.close)
        if is_behind:
            pages = bytearray(self._host.read(self._path, _MAX_IN_MEMORY))
            _replay(self._host.read(f"{self._path}-wal", _MAX_IN_MEMORY), pages)
            connection.deserialize(pages)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_ROW)
        connection.set_progress_handler(lambda: 1, 100 * _MAX_ROWS)
        return connection


def _replay(log: bytes, pages: bytearray) -> None:
    """Apply the committed pages of a write-ahead log, which pnpm often leaves behind."""
    size, salts = _LOG_HEADER.unpack_from(log)
    if size < 512:
        raise ValueError("its log is damaged")
    step = _FRAME_HEADER.size + size
    pending: dict[int, int] = {}
    for start in range(_LOG_HEADER.size, len(log) - step + 1, step):
        number, total, frame_salts = _FRAME_HEADER.unpack_from(log, start)
        if frame_salts != salts:
            break  # the rest is from before the log was last restarted
        if not number or total * size > _MAX_IN_MEMORY:
            raise ValueError("its log is damaged or too large")
        pending[number] = start + _FRAME_HEADER.size
        if total:
            pages.extend(bytes(max(total * size - len(pages), 0)))
            for page, offset in pending.items():
                if page <= total:
                    pages[(page - 1) * size : page * size] = log[offset : offset + size]
            pending.clear()
    pages[18:20] = b"\x01\x01"  # a database in memory must not ask for a log
