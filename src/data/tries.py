"""Chooses the attempts of a play log that say how often a first try wins.

A player who retries until they win adds many losses and one win, and learns the level on the way. So later tries
count only in a log where they go like first ones.
"""

import numpy as np

from ..game.board import Flags
from .plays import NO_PLAYER, PlayLog

_CLEAR = 3  # in standard errors
_SLIGHT_GAP = 0.05  # in a large log, the players' choice of levels alone makes a clear gap of a point or two
# Players are taken to stop at a win if a lone try wins this much more often than the others, and few win twice.
_STOPPING_GAP = 0.2
_MOST_SECOND_WINS = 1 / 3


def counted_attempts(log: PlayLog) -> tuple[Flags, str]:
    """Return a mask of the attempts to learn from, and a sentence that says which those are.

    A series is one player's tries at one level, in the order of the rows. An attempt with no player always counts.
    """
    everything = np.ones(len(log.won), np.bool_)
    rows = np.flatnonzero(log.players != NO_PLAYER)
    if not len(rows):
        return everything, "They can't be told from first tries. If players retry after a loss, the rates are too low."
    keys = log.players[rows].astype(np.int64) * len(log.boards) + log.levels[rows]
    order = np.argsort(keys, kind="stable")
    rows = rows[order]
    won = log.won[rows]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    tries = np.diff(starts, append=len(rows))
    wins = np.add.reduceat(won, starts, dtype=np.int32)
    retries = len(rows) - len(starts)
    if not retries:
        return everything, "There are none."

    # Both measures are near 0 if the number of tries has nothing to do with their results, and nobody improves.
    first, last = won[starts], won[starts + tries - 1]
    improvement = (last.sum() - first.sum()) / np.sqrt(max(int((first != last).sum()), 1))
    gap = _clear_gap(first[tries == 1], won[np.repeat(tries > 1, tries)])
    if abs(improvement) < _CLEAR and not gap:
        return everything, f"All {retries:,} count, since they are won as often as first tries."

    chosen = starts
    note = f"{retries:,} are left out. Only a player's first row at a level counts."
    wins_twice = np.count_nonzero(wins > 1) > _MOST_SECOND_WINS * np.count_nonzero(wins[tries > 1])
    if gap > _STOPPING_GAP and not wins_twice and improvement < _CLEAR:
        losses_first = np.lexsort((won, np.repeat(starts, tries)))
        chosen = losses_first[starts]
        note = f"{retries:,} are left out. Players stop at a win, so one who both won and lost a level lost first."
    elif improvement <= -_CLEAR:
        note += " Those win more often than the last ones: check that the oldest rows come first."
    is_counted = log.players == NO_PLAYER
    is_counted[rows[chosen]] = True
    return is_counted, note


def _clear_gap(ours: Flags, theirs: Flags) -> float:
    """Return how much more often `ours` were won than `theirs`, or 0 if that is slight or may be luck."""
    if not len(ours):
        return 0.0
    gap = ours.mean() - theirs.mean()
    standard_error = np.sqrt(1 / len(ours) + 1 / len(theirs)) / 2
    return float(gap) if abs(gap) > max(_CLEAR * standard_error, _SLIGHT_GAP) else 0.0
