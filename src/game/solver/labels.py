"""Fast solvability labels, without solutions. A few random games win most levels, far more cheaply than a search."""

import numpy as np

from ..board import Boards, Flags
from ..kernels.bits import any_of, bit, count, first, scramble
from ..kernels.jit import helper, kernel
from ..kernels.position import Position, in_reach, position_of, vacant
from .api import DEFAULT_BUDGET, Budget, solve_boards

_DIVES = 3


def solvable_and_decided(
    boards: Boards, budget: Budget, threads: int | None = None, may_decide_more: bool = False
) -> tuple[Flags, Flags]:
    """Return two masks: the boards that are solvable, and those whose verdict is known.

    It is faster than `solve_boards`, because it first tries a few random games. Those can win a level that a small
    budget would leave unknown, so below the default budget they are tried only if `may_decide_more` is set.
    """
    solvable = np.zeros(len(boards), np.bool_)
    if may_decide_more or budget.states >= DEFAULT_BUDGET.states:
        _dive_for_wins(boards, solvable)
    decided = solvable.copy()
    rest = np.flatnonzero(~solvable)
    solutions = solve_boards(boards[rest], threads, budget=budget)
    solvable[rest] = solutions.solvable
    decided[rest] = solutions.decided
    return solvable, decided


@kernel
def _dive_for_wins(boards: Boards, solvable: Flags) -> None:
    for row in range(len(boards)):
        level = position_of(boards[row])
        if count(level.white) != 1 or not level.black:
            continue
        for dive in range(_DIVES):
            if _clears(level, scramble(level.black + np.uint64(dive))):
                solvable[row] = True
                break


@helper
def _clears(level: Position, random: np.uint64) -> bool:
    """Play one random game, and return whether it wins. It prefers to take bishops and pawns, and avoids dead ends."""
    left = level.black
    choices = in_reach(level, first(level.white), vacant(level)) & left
    while choices:
        random = scramble(random)
        weak = choices & (level.bishops | level.pawns)
        victim = any_of(weak if weak and random & np.uint64(64) else choices, random)
        if left == bit(victim):
            return True
        remaining = left ^ bit(victim)
        onward = in_reach(level, victim, level.floor & ~remaining) & remaining
        if onward:
            left = remaining
            choices = onward
        else:
            choices ^= bit(victim)
    return False
