"""Stores games, scores and solvability labels in SQLite. Outcomes and labels contain no data about players."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ...errors import EchoChessError
from . import retention
from .connection import SqliteFile
from .migrations import APPLICATION_ID, MIGRATIONS, SCHEMA_VERSION
from .retention import KEPT_DAYS, KEPT_SECONDS
from .state import Game, Level, Outcome

_GAME = TypeAdapter(Game)


class Label(NamedTuple):
    """A training label collected during play: whether a level is solvable, as shown by a win or by the solver."""

    fen: str
    solvable: bool
    source: Literal["win", "solver"]


class Result(NamedTuple):
    """The result of one attempt at a level: the level, the outcome and the moves played."""

    fen: str
    outcome: Outcome | Literal["hinted"]  # "hinted" is a win that used a hint
    moves: list[str]


class Score(NamedTuple):
    """A row of the leaderboard."""

    name: str
    score: int
    levels: int


class Edition(NamedTuple):
    """One version of a campaign (a custom level list) that the server has served."""

    lineage: str  # the id of the campaign's first edition
    levels: list[str]


class UnknownGameError(EchoChessError):
    """Raised when a requested game doesn't exist or has expired."""


class StaleGameError(Exception):
    """Raised when saving a game that another request has saved since it was loaded."""


class Database:
    """The SQLite store of games, scores and labels. Writes commit at once, and threads and processes may share it."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        """Open the database at `path`. Unless `read_only` is set, also create it or migrate its schema as needed."""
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
        if tables and application != APPLICATION_ID:
            raise self._file.fault("is some other program's")
        if version > SCHEMA_VERSION:
            raise self._file.fault(f"has schema version {version}, newer than {SCHEMA_VERSION}; upgrade echochess")
        return int(version)

    def _migrate(self) -> None:
        with self._file.transaction(write=True) as connection:
            version = self._checked_version(connection)  # again, as another worker may have got here first
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                for statement in script.split(";"):  # `executescript` would commit first
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")

    def check(self) -> None:
        """Raise `DatabaseError` unless every table can be read, and a game could be saved."""
        self._file.verify()
        with self._file.transaction(write=True) as connection:
            for table in ("outcomes", "labels", "scores", "dailies", "first_results", "campaigns"):
                connection.execute(f"SELECT * FROM {table} LIMIT 1").fetchall()
            connection.execute("INSERT INTO games VALUES ('', 0, 0, zeroblob(8000))")
            connection.execute("DELETE FROM games WHERE id = ''")

    def load(self, game_id: str, now: float) -> Game:
        """Load a saved game. Raise `UnknownGameError` if it is missing, expired or damaged."""
        query = "SELECT state FROM games WHERE id = ? AND changed > ?"
        with self._file.transaction() as connection:
            row = connection.execute(query, (game_id, now - KEPT_SECONDS)).fetchone()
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
        labels: Sequence[Label] = (),
        name: str | None = None,
    ) -> None:
        """Save a game, with any level result and labels, atomically. With `name`, also add it to the leaderboard."""
        state = _GAME.dump_json(replace(game, revision=game.revision + 1)).decode()
        with self._file.transaction(write=True) as connection:
            if game.revision == 0:
                if not retention.make_room_for_a_game(connection, now):
                    raise self._file.fault(f"is at its bound of {retention.MOST_GAMES:,} games, until some expire")
                connection.execute("INSERT INTO games VALUES (?, 0, 0, '')", (game.id,))
            update = "UPDATE games SET revision = revision + 1, changed = ?, state = ? WHERE id = ? AND revision = ?"
            if not connection.execute(update, (now, state, game.id, game.revision)).rowcount:
                raise StaleGameError
            if result:
                outcome = (result.fen, game.mode, result.outcome, " ".join(result.moves))
                connection.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?)", outcome)
                retention.drop_oldest(connection, "outcomes", 1)
            if labels:
                _add_labels(connection, labels)
            if name:
                score = (game.id, game.league, name, game.score, game.wins)
                connection.execute("INSERT INTO scores VALUES (?, ?, ?, ?, ?)", score)
                retention.drop_a_score(connection, game.league, now)
        game.revision += 1

    def daily(self, day: date) -> Level | None:
        """Return the stored daily puzzle for `day`, or None if there is none."""
        with self._file.transaction() as connection:
            return _stored_daily(connection, day)

    def daily_recipe(self, day: date) -> int | None:
        """Return the lowest version of the design settings among the daily puzzles stored for `day` or later, or None.

        Versions only go up over time, so the server can't have been using a newer one on `day`.
        """
        with self._file.transaction() as connection:
            (recipe,) = connection.execute("SELECT min(recipe) FROM dailies WHERE day >= ?", (str(day),)).fetchone()
        return None if recipe is None else int(recipe)

    def keep_daily(self, day: date, recipe: int, level: Level) -> Level:
        """Store `level` as the daily puzzle for `day`, unless there already is one. Return whichever is now stored."""
        with self._file.transaction(write=True) as connection:
            if stored := _stored_daily(connection, day):
                return stored
            row = (str(day), recipe, level.fen, level.bits, level.fewest_moves)
            connection.execute("INSERT OR REPLACE INTO dailies VALUES (?, ?, ?, ?, ?)", row)
        return level

    def editions(self) -> dict[str, Edition]:
        """Return every stored version of every campaign, keyed by its id, oldest first."""
        with self._file.transaction() as connection:
            rows = connection.execute("SELECT id, lineage, levels FROM campaigns ORDER BY rowid").fetchall()
        return {name: Edition(lineage, json.loads(levels)) for name, lineage, levels in rows}

    def keep_edition(self, name: str, edition: Edition) -> dict[str, Edition]:
        """Store a version of a campaign under the id `name`, unless it is already there. Return all stored versions."""
        with self._file.transaction(write=True) as connection:
            row = (name, edition.lineage, json.dumps(edition.levels))
            connection.execute("INSERT OR IGNORE INTO campaigns VALUES (?, ?, ?)", row)
        return self.editions()

    def played_campaigns(self) -> set[str]:
        """Return the ids of the campaigns that have a score or a game."""
        query = """
            SELECT substr(mode, 9) FROM scores WHERE mode LIKE 'classic/%'
            UNION SELECT json_extract(state, '$.campaign_id') FROM games WHERE json_valid(state)
        """
        with self._file.transaction() as connection:
            return {name for (name,) in connection.execute(query) if name}

    def is_first_result(self, game: Game) -> bool:
        """Return whether `game` is its player's first finished game of that day's puzzle, and record it if so."""
        with self._file.transaction(write=True) as connection:
            connection.execute("DELETE FROM first_results WHERE day < ?", (game.day,))
            connection.execute("INSERT OR IGNORE INTO first_results VALUES (?, ?, ?)", (game.day, game.player, game.id))
            query = "SELECT game FROM first_results WHERE day = ? AND player = ?"
            (first,) = connection.execute(query, (game.day, game.player)).fetchone()
        return bool(first == game.id)

    def labels(self) -> list[Label]:
        """Return every label, oldest first."""
        with self._file.transaction() as connection:
            rows = connection.execute("SELECT fen, solvable, source FROM labels ORDER BY rowid").fetchall()
        return [Label(fen, bool(solvable), source) for fen, solvable, source in rows]

    def outcomes(self) -> list[tuple[str, str, str]]:
        """Return (level, mode, outcome) for every attempt, sorted so that the order can't link attempts to a player."""
        with self._file.transaction() as connection:
            return connection.execute("SELECT fen, mode, outcome FROM outcomes ORDER BY 1, 2, 3").fetchall()

    def leaderboard(self, league: str, places: int = 10) -> list[Score]:
        """Return the top `places` scores of the leaderboard named `league`, best first. Ties go to the earlier one."""
        query = "SELECT name, score, levels FROM scores WHERE mode = ? ORDER BY score DESC, rowid LIMIT ?"
        with self._file.transaction() as connection:
            return [Score(*row) for row in connection.execute(query, (league, places))]

    def name_of(self, game: Game) -> str | None:
        """Return the name under which a game is on its leaderboard, or None if it is not on it."""
        with self._file.transaction() as connection:
            row = connection.execute("SELECT name FROM scores WHERE game = ?", (game.id,)).fetchone()
        return row[0] if row else None

    def rank(self, game: Game) -> int:
        """Return a game's place on its leaderboard, from 1. If it is not on it, return the place it would take."""
        query = """
            SELECT count(*) FROM scores WHERE mode = :league AND score >= :score
            AND (score > :score OR rowid < coalesce((SELECT rowid FROM scores WHERE game = :id), rowid + 1))
        """
        with self._file.transaction() as connection:
            (ahead,) = connection.execute(query, {"league": game.league, "score": game.score, "id": game.id}).fetchone()
        return int(ahead) + 1


def _add_labels(connection: sqlite3.Connection, labels: Sequence[Label]) -> None:
    added = connection.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", labels).rowcount
    # A win takes the credit for a label that the solver gave before.
    won = [(label.fen,) for label in labels if label.source == "win"]
    connection.executemany("UPDATE labels SET source = 'win' WHERE fen = ?", won)
    retention.drop_oldest(connection, "labels", added)


def _stored_daily(connection: sqlite3.Connection, day: date) -> Level | None:
    query = "SELECT fen, bits, fewest_moves FROM dailies WHERE day = ? AND fen IS NOT NULL"
    row = connection.execute(query, (str(day),)).fetchone()
    return row and Level(row[0], bits=row[1], fewest_moves=row[2])
