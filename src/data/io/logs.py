"""Turns a cleaned play log into attempts, and says what was read. Training, `evaluate` and `promote` share it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...game.board import Flags
from ...game.symmetry import first_occurrences
from ..plays import NO_PLAYER, PlayLog, places_of
from ..skills import group_shares
from ..tries import counted_attempts
from .cleaning import Cleaned, UsableRows
from .layout import PLAYER_COLUMN

# A row of totals may stand for millions of attempts. It is scaled down to its share of these, at the same win rate.
_MOST_ATTEMPTS = 5_000_000
_FEWEST_FOR_A_ROW = 100
_MOST_STRAYS = 0.05  # the share of the attempts that may be outside the largest group of players, without a warning


class Reading(NamedTuple):
    """What a play log holds, in numbers and in words, and which of its attempts count."""

    is_counted: Flags
    counts: dict[str, int]
    findings: dict[str, str]  # a sentence under each label
    warnings: list[str]


def play_log(*files: Cleaned) -> PlayLog:
    """Merge the attempts in these files into one play log. A player name that is in several files is one player."""
    boards = np.concatenate([file.levels.boards for file in files])
    boards = boards[first_occurrences(boards)]
    levels, results, names = [], [], []
    for file in files:
        rows, won = _attempts(file.rows)
        levels.append(places_of(file.levels.boards, boards)[file.rows.levels[rows]])
        results.append(won)
        names.append(file.rows.cells.get(PLAYER_COLUMN, np.full(len(file.rows.labels), "", "T"))[rows])
    return PlayLog.of(boards, np.concatenate(levels), np.concatenate(results), np.concatenate(names))


def _attempts(rows: UsableRows) -> tuple[NDArray[np.intp] | slice, Flags]:
    """Return each attempt's row and result. A row of counts doesn't give its attempts' order, so they are shuffled."""
    if not len(rows.tallies):
        return slice(None), rows.labels
    attempts, wins = rows.tallies.T
    kept = np.minimum(attempts, max(_MOST_ATTEMPTS // len(attempts), _FEWEST_FOR_A_ROW))
    wins = np.rint(wins * (kept / attempts)).astype(np.int64)
    row_of_attempt = np.repeat(np.arange(len(kept)), kept)
    won = np.repeat(np.tile([True, False], len(kept)), np.column_stack([wins, kept - wins]).ravel())
    shuffled = np.argsort(row_of_attempt + np.random.default_rng(0).random(len(won)) / 2)
    return row_of_attempt, won[shuffled]


def reading_of(file: Cleaned, log: PlayLog) -> Reading:
    """Describe a file and its `play_log`, and choose the attempts that count."""
    is_counted, retries = counted_attempts(log)
    tallies = file.rows.tallies
    attempts, wins = map(int, tallies.sum(axis=0) if len(tallies) else (len(log.won), log.won.sum()))
    players = int(log.players.max(initial=NO_PLAYER)) + 1
    read = f"{file.counts['read']:,} rows, with {attempts:,} attempts on {len(log.boards):,} levels"
    findings = {
        "Read": f"{read}. {wins / max(attempts, 1):.1%} of the attempts won.",
        "Left out": f"{'; '.join(file.left_out) or 'No row'}.",
        "Players": f"{players:,}. Rates are adjusted for who played.",
        "Retries": retries,
    }
    warnings = []
    if not players:
        findings["Players"] = (
            "No column names them, so rates can't be adjusted for who played. "
            "Name one with data.player_column, or --player-column."
        )
    elif (shares := group_shares(log))[0] < 1 - _MOST_STRAYS:
        findings["Players"] = f"{players:,}, in {len(shares):,} groups. Rates are adjusted only within each group."
        warnings.append(
            f"The players form {len(shares):,} groups that share no level, so their skills can't be compared. The "
            f"largest made {shares[0]:.0%} of the attempts. A stronger group's levels will seem easier than they are. "
            "Give all the groups some levels in common."
        )
    counts = {"attempts": attempts, "wins": wins, "players": players, "counted_attempts": int(is_counted.sum())}
    return Reading(is_counted, counts, findings, warnings)
