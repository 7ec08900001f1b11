"""Estimates a level's difficulty by playing random games until the win rate is known precisely enough.

The games are independent and unweighted, so the error follows from the counts of wins and losses alone.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...runtime.parallel import map_chunks
from ..board import Board, Boards, is_squad
from ..kernels.bits import NOTHING, below, bit, count, first, nth, scramble
from ..kernels.jit import helper, kernel
from ..kernels.position import Position, fingerprint, in_reach, position_of
from .exact import bits_of
from .squads import LARGEST_SQUAD, STATES_A_GAME, SquadTally, new_squad_tally, play_squad

_STANDARD_ERRORS = 4.9  # sample until the tolerance is this many standard errors wide
_ASSUMED_LOSSES = 6  # so that a lucky run of wins doesn't end the sample
_WINS_IN_ADVANCE = 4  # before its first win, a sample may spend the steps allowed for this many wins
_SCREEN_GAMES = 64
_SCREEN_STEPS = 200_000
_SCREEN_ERRORS = 2


def sample_bits(
    boards: Boards, tolerance: float, seed: int, fewest_steps: int, steps_a_win: int, threads: int | None = None
) -> NDArray[np.float64]:
    """Estimate each board's difficulty from random games, to within `tolerance` bits.

    A board gets NaN if its games take more than `steps_a_win` steps per win. A step is one capture or, with several
    white pieces, one arrangement of them that the game visits.
    """
    bits = np.full(len(boards), np.nan)
    variance = (tolerance * math.log(2) / _STANDARD_ERRORS) ** 2  # the most that ln(share of wins) may have

    def fill(rows: slice) -> None:
        tally = _tally_for(boards[rows])
        _sample_difficulty(boards[rows], variance, np.uint64(seed), fewest_steps, steps_a_win, tally, bits[rows])

    map_chunks(fill, len(boards), 16, threads)
    return bits


def may_lie_between(board: Board, fewest_bits: float, most_bits: float) -> bool:
    """Cheaply test whether a level's difficulty could be in this range. False means a few random games rule it out."""
    return _screen_difficulty(board, 2.0**-most_bits, 2.0**-fewest_bits, _tally_for(board[np.newaxis]))


def _tally_for(boards: Boards) -> SquadTally | None:
    """Return the working memory needed to play levels with several white pieces, or None if `boards` has none.

    When it is given None, numba skips compiling the code for those levels.
    """
    return new_squad_tally(STATES_A_GAME) if is_squad(boards).any() else None


@kernel
def _screen_difficulty(board: Board, least_chance: float, most_chance: float, tally: SquadTally | None) -> bool:
    level = position_of(board)
    games = wins = steps = 0
    while games < _SCREEN_GAMES and steps < _SCREEN_STEPS and count(level.white) <= LARGEST_SQUAD:
        is_won, spent = _play(level, scramble(fingerprint(level) + np.uint64(games)), tally)
        games += 1
        wins += is_won
        steps += spent
        chance = min(max(wins / games, least_chance), most_chance)  # the likeliest in the range
        if abs(wins - games * chance) > 1 + _SCREEN_ERRORS * math.sqrt(games * chance * (1 - chance)):
            return False
    return True


@kernel
def _sample_difficulty(
    boards: Boards,
    variance: float,
    seed: np.uint64,
    fewest_steps: int,
    steps_a_win: int,
    tally: SquadTally | None,
    bits: NDArray[np.float64],
) -> None:
    for row in range(len(boards)):
        level = position_of(boards[row])
        if count(level.white) > LARGEST_SQUAD:
            continue
        stream = scramble(seed) ^ fingerprint(level)
        games = wins = steps = 0
        while steps <= steps_a_win * (wins + _WINS_IN_ADVANCE):
            is_won, spent = _play(level, scramble(stream + np.uint64(games)), tally)
            games += 1
            wins += is_won
            steps += spent
            if steps >= fewest_steps and games - wins + _ASSUMED_LOSSES <= variance * wins * games:
                bits[row] = bits_of(wins / games)
                break


@helper
def _play(level: Position, random: np.uint64, tally: SquadTally | None) -> tuple[bool, int]:
    """Play one random game. Return whether it was won, and how many steps of work it took."""
    if tally is not None and count(level.white) > 1:
        return play_squad(level, random, tally)
    left = level.black
    reach = in_reach(level, first(level.white), level.floor & ~left) & left
    while reach:
        random = scramble(random)
        victim = nth(reach, below(count(reach), random))
        left ^= bit(victim)
        reach = in_reach(level, victim, level.floor & ~left) & left
    return left == NOTHING, 1 + count(level.black ^ left)
