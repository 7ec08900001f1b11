"""One search for one level: simulated annealing on how far it is from the goal.

It starts from a white piece among obstacles, and changes one or two squares at a time. Only exact measures steer it,
as a search on an estimate would find the estimate's errors.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..board import BLACK, BOUNDARY, EMPTY, OBSTACLE, WHITE, Board, Square
from ..difficulty.exact import CAREFUL_CHANCE, CHANCE, SOLUTIONS, Tally, bits_of, measure_level
from ..kernels.bits import Bitboard, Words, bit, count, first, fraction, scramble
from ..kernels.jit import helper, kernel
from ..kernels.position import Position, position_of
from .brief import Goal

Kinds = NDArray[np.uint8]

_TEMPERATURE = 0.15
_BLANK = 1000.0  # the distance of a board with no black piece, which any solvable level beats
_STEP_COST = 10  # a step takes about as long as this many states, before it opens any
_MARGIN = 1e-4  # keeps a figure in range when it is rounded, or summed in another order


@kernel
def anneal(
    goal: Goal, region: Bitboard, kinds: Kinds, random: Words, work: int, tally: Tally, board: Board, nearest: Board
) -> float:
    """Leave the best level seen in `nearest`, and return its distance from the goal: 0 if it meets it.

    `random` holds the state of a stream of random words. A candidate may take `goal.states`, and all of them `work`.
    """
    _lay_out(goal, region, kinds, random, board)
    _copy(board, nearest)
    movable = region if goal.square < 0 else region & ~bit(goal.square)
    distance = math.inf
    least = math.inf
    while work > 0 and least > 0:
        one = _any_square(region, random)
        other = _any_square(movable, random)
        cell_of_one = board[one]
        cell_of_other = board[other]
        if movable & bit(one) and _uniform(random) < 0.5:
            board[one] = cell_of_other
            board[other] = cell_of_one
        else:
            board[one] = _redrawn(cell_of_one, goal, kinds, random)

        work -= _STEP_COST
        bearable = distance - _TEMPERATURE * math.log(1 - _uniform(random))
        level = position_of(board)
        proposed = _distance_in_looks(level, region, goal)
        if board[one] != cell_of_one and proposed < bearable:
            spent = measure_level(level, goal.states, tally)
            work -= spent
            proposed += _distance_in_play(level, tally.sums[0], goal) if spent <= goal.states else math.inf
        else:
            proposed = math.inf

        if proposed < bearable:
            distance = proposed
        else:
            board[other] = cell_of_other
            board[one] = cell_of_one
        if distance < least:
            least = distance
            _copy(board, nearest)
    return least


@helper
def _distance_in_looks(level: Position, region: Bitboard, goal: Goal) -> float:
    """Pieces that are missing, or too many of a kind. The other limits are never crossed."""
    pieces = count(level.black)
    obstacles = count(region & ~level.floor)
    if pieces > goal.most_pieces or not goal.fewest_obstacles <= obstacles <= goal.most_obstacles:
        return math.inf
    most_of_a_kind = math.ceil(goal.kind_share * max(pieces, goal.fewest_pieces))
    distance = max(goal.fewest_pieces - pieces, 0)
    for of_a_kind in level[:6]:
        distance += max(count(of_a_kind & level.black) - most_of_a_kind, 0)
    return float(distance)


@helper
def _distance_in_play(level: Position, values: NDArray[np.float64], goal: Goal) -> float:
    """Bits out of range, careful bits missing, and half a bit for each doubling of unwanted solutions."""
    if not level.black:
        return _BLANK
    solutions = values[SOLUTIONS]
    if not solutions:
        return math.inf
    bits = bits_of(values[CHANCE])
    is_safe_at_the_edge = solutions == 1 or goal.bits == 0  # one solution's chance is a product, with no sum
    lowest = goal.bits if is_safe_at_the_edge else goal.bits + _MARGIN
    distance = max(lowest - bits, bits - (goal.bits + 1 - _MARGIN), 0.0)
    distance += max(goal.careful_bits - bits_of(values[CAREFUL_CHANCE]), 0.0)
    if solutions > goal.most_solutions:
        distance += math.log2(solutions / goal.most_solutions) / 2
    return distance


@helper
def _lay_out(goal: Goal, region: Bitboard, kinds: Kinds, random: Words, board: Board) -> None:
    """The white piece and some obstacles."""
    for square in range(64):
        board[square] = EMPTY if region & bit(square) else BOUNDARY
    start = _any_square(region, random) if goal.square < 0 else goal.square
    board[start] = _redrawn(WHITE, goal, kinds, random)
    free = region & ~bit(start)
    for _ in range(goal.fewest_obstacles + _below(goal.most_obstacles - goal.fewest_obstacles + 1, random)):
        square = _any_square(free, random)
        board[square] = OBSTACLE
        free ^= bit(square)


@helper
def _redrawn(cell: int, goal: Goal, kinds: Kinds, random: Words) -> int:
    """A new cell for a square. The white piece stays one."""
    kind = int(kinds[_below(len(kinds), random)])
    if WHITE <= cell < BLACK:
        return WHITE + (kind if goal.piece < 0 else goal.piece)
    draw = _uniform(random)
    if draw < 0.25:
        return EMPTY
    return OBSTACLE if draw < 0.5 else BLACK + kind


@helper
def _any_square(squares: Bitboard, random: Words) -> Square:
    for _ in range(_below(count(squares), random)):
        squares ^= bit(first(squares))
    return first(squares)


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
