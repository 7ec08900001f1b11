"""What keeps the game's database from growing for ever.

A full table loses no more rows than it has just gained. So one that was over its bound before an upgrade stays whole.
"""

import sqlite3
from datetime import UTC, datetime, timedelta

KEPT_DAYS = 30  # a game, after its last change
KEPT_SECONDS = KEPT_DAYS * 24 * 3600
ARCHIVE_DAYS = 365  # a Daily can be played for this long, and its leaderboard is kept as long
MOST_GAMES = 100_000
MOST_ROWS = {"labels": 200_000, "outcomes": 100_000}
MOST_SCORES = 1000  # on each leaderboard


def make_room_for_a_game(connection: sqlite3.Connection, now: float) -> bool:
    """Delete expired games and, if need be, the oldest that nobody played. Return whether there is room."""
    connection.execute("DELETE FROM games WHERE changed <= ?", (now - KEPT_SECONDS,))
    (games,) = connection.execute("SELECT count(*) FROM games").fetchone()
    unplayed = "SELECT rowid FROM games WHERE revision = 1 ORDER BY changed LIMIT 1"
    return bool(games < MOST_GAMES or connection.execute(f"DELETE FROM games WHERE rowid IN ({unplayed})").rowcount)


def drop_oldest(connection: sqlite3.Connection, table: str, added: int) -> None:
    """Delete up to `added` of the table's oldest rows, if they are past its bound."""
    past = f"SELECT rowid FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - ? ORDER BY rowid LIMIT ?"
    connection.execute(f"DELETE FROM {table} WHERE rowid IN ({past})", (MOST_ROWS[table], added))


def drop_a_score(connection: sqlite3.Connection, league: str, now: float) -> None:
    """Delete at most one score: the first below a full leaderboard, or else one of a Daily that is too old to play."""
    below = "SELECT rowid FROM scores WHERE mode = ? ORDER BY score DESC, rowid LIMIT 1 OFFSET ?"
    is_full = connection.execute(f"DELETE FROM scores WHERE rowid IN ({below})", (league, MOST_SCORES)).rowcount
    if not is_full and league.startswith("daily/"):
        earliest = datetime.fromtimestamp(now, UTC).date() - timedelta(ARCHIVE_DAYS)
        expired = "SELECT rowid FROM scores WHERE mode > 'daily/' AND mode < ? LIMIT 1"
        connection.execute(f"DELETE FROM scores WHERE rowid IN ({expired})", (f"daily/{earliest}",))
