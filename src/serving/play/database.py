"""Games, scores and labels in SQLite. An outcome or a label holds nothing about a player."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ...errors import EchoChessError
from .connection import SqliteFile
from .state import Game, Outcome

KEPT_DAYS = 30  # after a game's last change
_KEPT_SECONDS = KEPT_DAYS * 24 * 3600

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
    """,
    """
    CREATE TABLE games (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, changed REAL NOT NULL, state TEXT NOT NULL);
    CREATE INDEX games_by_age ON games (changed);
    """,
]
SCHEMA_VERSION = len(_MIGRATIONS)

_GAME = TypeAdapter(Game)


class Label(NamedTuple):
    """A verdict that play has produced."""

    fen: str
    solvable: bool
    source: Literal["win", "solver"]


class Result(NamedTuple):
    """How a level ended."""

    fen: str
    outcome: Outcome
    moves: list[str]


class Score(NamedTuple):
    """A row of the leaderboard."""

    name: str
    score: int
    levels: int


class UnknownGameError(EchoChessError):
    """No such game, or one that has expired."""


class StaleGameError(Exception):
    """Another request has saved the game since it was loaded."""


class Database:
    """Every write is on disk before its method returns. Any number of threads and processes may share the file."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        """`read_only` neither creates the file nor migrates it."""
        self._file = SqliteFile(path)
        with self._file.transaction(create=not read_only) as connection:
            self._checked_version(connection)
        self._file.verify()
        if not read_only:
            self._migrate()
            self.check()

    def _checked_version(self, connection: sqlite3.Connection) -> int:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        (tables,) = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if tables and application != _APPLICATION_ID:
            raise self._file.fault("is some other program's")
        if version > SCHEMA_VERSION:
            raise self._file.fault(f"has schema version {version}, newer than {SCHEMA_VERSION}; upgrade echochess")
        return int(version)

    def _migrate(self) -> None:
        with self._file.transaction(write=True) as connection:
            version = self._checked_version(connection)  # again, as another worker may have got here first
            for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
                for statement in script.split(";"):  # `executescript` would commit first
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")

    def check(self) -> None:
        """Raise `DatabaseError` unless every table can be read, and a game could be saved."""
        self._file.verify()
        with self._file.transaction(write=True) as connection:
            for table in ("outcomes", "labels", "scores"):
                connection.execute(f"SELECT * FROM {table} LIMIT 1").fetchall()
            connection.execute("INSERT INTO games VALUES ('', 0, 0, zeroblob(8000))")
            connection.execute("DELETE FROM games WHERE id = ''")

    def load(self, game_id: str, now: float) -> Game:
        """Read a game, or raise `UnknownGameError` if there is no such game to play on."""
        query = "SELECT state FROM games WHERE id = ? AND changed > ?"
        with self._file.transaction() as connection:
            row = connection.execute(query, (game_id, now - _KEPT_SECONDS)).fetchone()
        if row is None:
            raise UnknownGameError(f"this game is not on the server, which keeps one for {KEPT_DAYS} days")
        try:
            return _GAME.validate_json(row[0])
        except ValidationError as error:
            raise UnknownGameError("this game's record in the database is damaged; start a new one") from error

    def save(
        self,
        game: Game,
        now: float,
        result: Result | None = None,
        labels: Iterable[Label] = (),
        name: str | None = None,
    ) -> None:
        """Store a game with what its last action produced: all of it, or none. `name` puts it on the leaderboard."""
        state = _GAME.dump_json(replace(game, revision=game.revision + 1)).decode()
        with self._file.transaction(write=True) as connection:
            if game.revision == 0:
                connection.execute("DELETE FROM games WHERE changed <= ?", (now - _KEPT_SECONDS,))
                connection.execute("INSERT INTO games VALUES (?, 0, 0, '')", (game.id,))
            update = "UPDATE games SET revision = revision + 1, changed = ?, state = ? WHERE id = ? AND revision = ?"
            if not connection.execute(update, (now, state, game.id, game.revision)).rowcount:
                raise StaleGameError
            if result:
                outcome = (result.fen, game.mode, result.outcome, " ".join(result.moves))
                connection.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?)", outcome)
            # A win takes the credit for a label that the solver gave before. SQLite 3.34 needs the conflict named.
            upsert = "ON CONFLICT (fen) DO UPDATE SET source = 'win' WHERE excluded.source = 'win'"
            connection.executemany(f"INSERT INTO labels VALUES (?, ?, ?) {upsert}", labels)
            if name:
                score = (game.id, game.league, name, game.score, game.wins)
                connection.execute("INSERT INTO scores VALUES (?, ?, ?, ?, ?)", score)
        game.revision += 1

    def labels(self) -> list[Label]:
        """Return every label, oldest first."""
        with self._file.transaction() as connection:
            rows = connection.execute("SELECT fen, solvable, source FROM labels ORDER BY rowid").fetchall()
        return [Label(fen, bool(solvable), source) for fen, solvable, source in rows]

    def leaderboard(self, league: str, places: int = 10) -> list[Score]:
        """Best first; of equal scores, the earlier."""
        query = "SELECT name, score, levels FROM scores WHERE mode = ? ORDER BY score DESC, rowid LIMIT ?"
        with self._file.transaction() as connection:
            return [Score(*row) for row in connection.execute(query, (league, places))]

    def rank(self, game: Game) -> int:
        """Return its place on the leaderboard, counting from 1, or the place that it would take."""
        query = """
            SELECT count(*) FROM scores WHERE mode = :league AND score >= :score
            AND (score > :score OR rowid < coalesce((SELECT rowid FROM scores WHERE game = :id), rowid + 1))
        """
        with self._file.transaction() as connection:
            (ahead,) = connection.execute(query, {"league": game.league, "score": game.score, "id": game.id}).fetchone()
        return int(ahead) + 1
