"""Deletes old games, scores and labels, so that the game's database doesn't grow without limit.

An insert deletes at most as many rows as it added, so a table that was over its limit before an upgrade never shrinks.
"""

import sqlite3
from datetime import UTC, datetime, timedelta

KEPT_DAYS = 30  # how long a game is kept after its last change
KEPT_SECONDS = KEPT_DAYS * 24 * 3600
ARCHIVE_DAYS = 365  # a Daily can be played for this long, and its leaderboard is kept as long
MOST_GAMES = 100_000
MOST_ROWS = {"labels": 200_000, "outcomes": 100_000}
MOST_SCORES = 1000  # on each leaderboard


def make_room_for_a_game(connection: sqlite3.Connection, now: float) -> bool:
    """Delete expired games and, if the table is still full, the oldest unplayed one. Return whether a new game fits."""
    connection.execute("DELETE FROM games WHERE changed <= ?", (now - KEPT_SECONDS,))
    (games,) = connection.execute("SELECT count(*) FROM games").fetchone()
    unplayed = "SELECT rowid FROM games WHERE revision = 1 ORDER BY changed LIMIT 1"
    return bool(games < MOST_GAMES or connection.execute(f"DELETE FROM games WHERE rowid IN ({unplayed})").rowcount)


def drop_oldest(connection: sqlite3.Connection, table: str, added: int) -> None:
    """Delete the oldest rows that put a table over its row limit, but no more than the `added` rows just inserted."""
    past = f"SELECT rowid FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - ? ORDER BY rowid LIMIT ?"
    connection.execute(f"DELETE FROM {table} WHERE rowid IN ({past})", (MOST_ROWS[table], added))


def drop_a_score(connection: sqlite3.Connection, league: str, now: float) -> None:
    """Delete at most one score: the first past the leaderboard's size limit, or else one of an expired daily puzzle."""
    below = "SELECT rowid FROM scores WHERE mode = ? ORDER BY score DESC, rowid LIMIT 1 OFFSET ?"
    is_full = connection.execute(f"DELETE FROM scores WHERE rowid IN ({below})", (league, MOST_SCORES)).rowcount
    if not is_full and league.startswith("daily/"):
        earliest = datetime.fromtimestamp(now, UTC).date() - timedelta(ARCHIVE_DAYS)
        expired = "SELECT rowid FROM scores WHERE mode > 'daily/' AND mode < ? LIMIT 1"
        connection.execute(f"DELETE FROM scores WHERE rowid IN ({expired})", (f"daily/{earliest}",))
