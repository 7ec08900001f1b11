"""Runs transactions on the game's SQLite file, and turns SQLite's errors into readable messages."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...errors import DataError

LOCK_WAIT_SECONDS = 3

_DAMAGED = "is damaged, or is not a database; restore it from a backup, or move it away to start a new one"
_LOCKED = f"has been locked by another program for over {LOCK_WAIT_SECONDS} s"
_CAUSES = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,  # our statements are fixed, so a table or a column is missing
    sqlite3.SQLITE_FULL: "can't grow, because its disk is full",
    sqlite3.SQLITE_IOERR: "can't be read or written; its disk may be full or failing",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is",
    sqlite3.SQLITE_CANTOPEN: "can't be opened; check its folder, its permissions and the disk's free space",
}


class DatabaseError(DataError):
    """The game's database is damaged, locked, deleted or full. The message says which."""


class SqliteFile:
    """The game's SQLite file. Each transaction opens it anew, so that a deletion or a restore is noticed at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._uri = path.absolute().as_uri()
        self._lock = threading.Lock()  # threads that meet at SQLite's own lock sleep for far longer than they must
        self._is_suspect = True

    @contextmanager
    def transaction(self, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Open a transaction and yield its connection. Commit when the block ends, or roll back if it raises."""
        if not self._lock.acquire(timeout=LOCK_WAIT_SECONDS):
            raise self.fault(_LOCKED)
        try:
            uri = f"{self._uri}?mode={'rwc' if create else 'rw'}"
            with closing(sqlite3.connect(uri, LOCK_WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
                connection.execute("PRAGMA synchronous = EXTRA")  # with FULL, a power cut can undo a commit
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.execute("COMMIT")
        except sqlite3.Error as error:
            if not (create or self._path.exists()):
                raise self.fault("has been deleted or moved; put it back, or restart to begin a new one") from error
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # none for text that isn't UTF-8
            cause = _CAUSES.get(code, "can't be used")
            self._is_suspect |= cause == _DAMAGED
            raise self.fault(f"{cause} ({error})") from error
        finally:
            self._lock.release()

    def verify(self) -> None:
        """Check the whole file for damage. That is slow, so it is repeated only after an error suggests damage."""
        if self._is_suspect:
            with self.transaction() as connection:
                (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise self.fault(_DAMAGED)
            self._is_suspect = False

    def fault(self, cause: str) -> DatabaseError:
        """Build a `DatabaseError` from `cause` and the file's name. Players see the message, so it omits the folder."""
        return DatabaseError(f"the game's database {self._path.name} {cause}")
