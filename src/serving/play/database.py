"""Scores and labels in SQLite. A label holds a level, its verdict and its source, and nothing about a player."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from ...errors import DataError

Mode: TypeAlias = Literal["endless", "classic"]
Outcome: TypeAlias = Literal["won", "shuffled", "gave_up", "timed_out"]

_APPLICATION_ID = 0x4543484F  # "ECHO"
# Entry i takes a database from schema version i to i + 1. Add entries; never edit one.
_MIGRATIONS = [
    f"""
    PRAGMA application_id = {_APPLICATION_ID};
    CREATE TABLE outcomes (fen TEXT NOT NULL, mode TEXT NOT NULL, outcome TEXT NOT NULL, moves TEXT NOT NULL);
    CREATE TABLE labels (fen TEXT PRIMARY KEY, solvable INTEGER NOT NULL, source TEXT NOT NULL);
    CREATE TABLE scores (
        game TEXT PRIMARY KEY, mode TEXT NOT NULL, name TEXT NOT NULL, score INTEGER NOT NULL, levels INTEGER NOT NULL
    );
    CREATE INDEX scores_by_rank ON scores (mode, score DESC);
    """
]
SCHEMA_VERSION = len(_MIGRATIONS)


class Label(NamedTuple):
    """A verdict that play has produced."""

    fen: str
    solvable: bool
    source: Literal["win", "solver"]


class Score(NamedTuple):
    """A row of the leaderboard."""

    name: str
    score: int
    levels: int


class Database:
    """Every write is on disk before its method returns. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        try:
            self._connection = sqlite3.connect(path, check_same_thread=False)
            self._migrate()
        except sqlite3.Error as error:
            raise DataError(f"{path} can't be used as the game's database: {error}") from error

    def _migrate(self) -> None:
        application, version, tables = (
            self._connection.execute(query).fetchone()[0]
            for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
        )
        if tables and application != _APPLICATION_ID:
            raise DataError(f"{self._path} is some other program's database")
        if version > SCHEMA_VERSION:
            raise DataError(
                f"{self._path} has schema version {version}, newer than {SCHEMA_VERSION}; upgrade echochess"
            )
        self._connection.execute("PRAGMA synchronous = FULL")
        for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
            self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            yield self._connection

    def record(self, fen: str, mode: Mode, outcome: Outcome, moves: list[str], labels: Iterable[Label]) -> None:
        """Store how a level ended. A win takes the credit for a label that the solver gave before."""
        with self._transaction() as database:
            database.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?)", (fen, mode, outcome, " ".join(moves)))
            database.executemany(
                "INSERT INTO labels VALUES (?, ?, ?) ON CONFLICT (fen) "
                "DO UPDATE SET source = 'win' WHERE excluded.source = 'win'",
                labels,
            )

    def labels(self) -> list[Label]:
        """Oldest first."""
        with self._transaction() as database:
            rows = database.execute("SELECT fen, solvable, source FROM labels ORDER BY rowid").fetchall()
        return [Label(fen, bool(solvable), source) for fen, solvable, source in rows]

    def add_score(self, game: str, mode: Mode, score: Score) -> bool:
        """False if that game already has one."""
        with self._transaction() as database:
            return bool(
                database.execute("INSERT OR IGNORE INTO scores VALUES (?, ?, ?, ?, ?)", (game, mode, *score)).rowcount
            )

    def leaderboard(self, mode: Mode, places: int = 10) -> list[Score]:
        """Best first; of equal scores, the earlier."""
        query = "SELECT name, score, levels FROM scores WHERE mode = ? ORDER BY score DESC, rowid LIMIT ?"
        with self._transaction() as database:
            return [Score(*row) for row in database.execute(query, (mode, places))]

    def close(self) -> None:
        """Nothing is lost by not calling it."""
        self._connection.close()
