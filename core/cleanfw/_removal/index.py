"""Deleting rows of a cache's SQLite index, so that it names no entry that is about to go."""

import os
import sqlite3
from contextlib import closing, suppress
from urllib.parse import quote

from cleanfw._model.facts import IndexRows
from cleanfw._removal.refusals import NoRoom, Skip
from cleanfw._system.user import User


def files_of(rows: IndexRows) -> list[str]:
    """The database, and the files that SQLite makes and deletes beside it."""
    return [rows.database + ending for ending in ("", "-wal", "-shm", "-journal")]


def forget(rows: IndexRows, user: User) -> None:
    """All of the rows or none. A lock is not waited for."""
    if any(os.path.realpath(path) != path for path in files_of(rows)):
        raise Skip(f"its index, {rows.database}, is reached through a link")
    table, column = _quoted(rows.table), _quoted(rows.column)
    uri = f"file:{quote(os.fsencode(rows.database))}?mode=rw"
    try:
        with user.acting(), closing(sqlite3.connect(uri, uri=True, timeout=0)) as database:
            with database:
                # Without its table, an unknown column would pass for a string and match nothing.
                statement = f"DELETE FROM {table} WHERE {table}.{column} = ?"
                database.executemany(statement, ((key,) for key in rows.keys))
            with suppress(sqlite3.Error):  # it only gives the rows' space back
                database.execute("VACUUM")
    except (sqlite3.Error, UnicodeError) as error:
        is_full = getattr(error, "sqlite_errorcode", 0) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
        raise (NoRoom if is_full else Skip)(
            f"its index, {rows.database}, cannot be changed: {error}"
        ) from None


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
