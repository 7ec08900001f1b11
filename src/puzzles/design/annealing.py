"""Searches for one level by simulated annealing, minimising its distance from the design goal.

The search starts with only white pieces and obstacles, and changes one or two squares at a time. It uses only exact
measures, because a search guided by an estimate would exploit the estimate's errors.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...game.board import BLACK, BOUNDARY, EMPTY, OBSTACLE, WHITE, Board, Square
from ...game.difficulty.exact import LoneTally
from ...game.difficulty.squads import SquadTally
from ...game.kernels.bits import Bitboard, Words, bit, count, fraction, nth, scramble
from ...game.kernels.jit import helper, kernel
from ...game.kernels.position import position_of
from .brief import Goal
from .distance import lone_distance, piece_count_distance, squad_distance
from .lengths import ShortestSearch, Trail

Kinds = NDArray[np.uint8]

_TEMPERATURE = 0.15
_CLEARING = 0.4  # in a search for a tidy level, the chance that a step on a piece or a wall removes it
_STEP_COST = 10  # a step takes about as long as this many states, before it opens any
_CURRENT, _LEAST = range(2)


class AnnealingState(NamedTuple):
    """The state of a simulated annealing search, kept so that the search can be paused and resumed."""

    board: Board
    nearest: Board  # the best level seen
    distances: NDArray[np.float64]  # from the goal: of `board`, and of `nearest`
    random: Words  # the state of a stream of random words


def new_annealing_state(goal: Goal, region: Bitboard, kinds: Kinds, random: Words) -> AnnealingState:
    """Start a search from a random board that has only the white pieces and some obstacles."""
    board = np.empty(64, np.uint8)
    _lay_out(goal, region, kinds, random, board)
    return AnnealingState(board, board.copy(), np.full(2, math.inf), random)


@kernel
def anneal(
    search: AnnealingState,
    goal: Goal,
    region: Bitboard,
    kinds: Kinds,
    work: int,
    tally: LoneTally,
    trail: Trail,
    squad_tally: SquadTally | None,
    shortest: ShortestSearch | None,
) -> tuple[float, int]:
    """Continue annealing a level towards `goal`, for about `work` search states.

    Return the smallest distance from the goal so far (0 means that it is met), and the work done. The last two
    arguments are for levels with several white pieces. Where they are None, numba skips compiling that code.
    """
    board, nearest, distances, random = search
    movable = region if goal.square < 0 else region & ~bit(goal.square)
    spent = 0
    while spent < work and distances[_LEAST] > 0:
        one = _any_square(region, random)
        other = _any_square(movable, random)
        cell_of_one = board[one]
        cell_of_other = board[other]
        if goal.is_tidy and cell_of_one >= BLACK and _uniform(random) < _CLEARING:
            board[one] = EMPTY
        elif movable & bit(one) and _uniform(random) < 0.5:
            board[one] = cell_of_other
            board[other] = cell_of_one
        else:
            board[one] = _redrawn(cell_of_one, goal, kinds, random)
        spent += _STEP_COST

        bearable = distances[_CURRENT] - _TEMPERATURE * math.log(1 - _uniform(random))
        level = position_of(board)
        proposed = piece_count_distance(level, region, goal) if board[one] != cell_of_one else math.inf
        if proposed < bearable:
            if squad_tally is None:
                measured, states = lone_distance(level, region, goal, bearable - proposed, tally, trail)
            else:
                measured, states = squad_distance(level, region, goal, bearable - proposed, squad_tally, shortest)
            proposed += measured
            spent += states

        if proposed < bearable:
            distances[_CURRENT] = proposed
        else:
            board[other] = cell_of_other
            board[one] = cell_of_one
        if distances[_CURRENT] < distances[_LEAST]:
            distances[_LEAST] = distances[_CURRENT]
            _copy(board, nearest)
    return distances[_LEAST], spent


@kernel
def _lay_out(goal: Goal, region: Bitboard, kinds: Kinds, random: Words, board: Board) -> None:
    """Fill `board` with the white pieces and some obstacles, on random squares of the region."""
    for square in range(64):
        board[square] = EMPTY if region & bit(square) else BOUNDARY
    free = region
    for _ in range(goal.white_pieces):
        start = _any_square(free, random) if goal.square < 0 else goal.square
        board[start] = _redrawn(WHITE, goal, kinds, random)
        free ^= bit(start)
    for _ in range(goal.fewest_obstacles + _below(goal.most_obstacles - goal.fewest_obstacles + 1, random)):
        square = _any_square(free, random)
        board[square] = OBSTACLE
        free ^= bit(square)


@helper
def _redrawn(cell: int, goal: Goal, kinds: Kinds, random: Words) -> int:
    """Return a random cell to replace this one. A white piece is always replaced by a white piece."""
    kind = int(kinds[_below(len(kinds), random)])
    if WHITE <= cell < BLACK:
        return WHITE + (kind if goal.piece < 0 else goal.piece)
    draw = _uniform(random)
    if draw < 0.25:
        return EMPTY
    return OBSTACLE if draw < 0.5 else BLACK + kind


@helper
def _any_square(squares: Bitboard, random: Words) -> Square:
    return nth(squares, _below(count(squares), random))


@helper
def _below(limit: int, random: Words) -> int:
    return int(_uniform(random) * limit)


@helper
def _uniform(random: Words) -> float:
    random[0] = scramble(random[0])
    return fraction(random[0])


@helper
def _copy(source: Board, target: Board) -> None:
    for square in range(64):
        target[square] = source[square]
