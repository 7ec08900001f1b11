"""The compiled core of the level generator: it picks a board region, and scatters pieces and obstacles over it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .board import BLACK, EMPTY, OBSTACLE, SPECIAL, WHITE, Board, Boards, Flags
from .kernels.bits import NOTHING, Bitboard, Words, bit, count, each, fraction, scramble
from .kernels.jit import helper, kernel

Numbers = NDArray[np.float64]


class Recipe(NamedTuple):
    """A generator's settings as arrays for compiled code, with a row for each region of each mixture component."""

    regions: Words
    cumulative_weights: Numbers
    ranges: Numbers  # [low, high] for obstacles, black pieces, white pieces and special squares
    is_filled: Flags  # whether the black pieces' range is a share of the squares that the others leave
    kinds: NDArray[np.uint8]
    kind_weights: Numbers
    kind_spreads: Numbers
    carried_kind: int  # -1 for any
    carried_square: int  # where White starts, or -1 for any square


@kernel
def generate_levels(
    seed: np.uint64,
    start: int,
    regions: Words,
    cumulative_weights: Numbers,
    ranges: Numbers,
    is_filled: Flags,
    all_kinds: NDArray[np.uint8],
    kind_weights: Numbers,
    kind_spreads: Numbers,
    carried_kind: int,
    carried_square: int,
    running_weights: Numbers,
    boards: Boards,
) -> None:
    """Fill `boards` with random levels. Every square must be `BOUNDARY` on entry.

    The fields of a `Recipe` are passed as separate arguments, because numba dispatches that faster than a tuple.
    """
    for row in range(len(boards)):
        board = boards[row]
        random = scramble(scramble(seed) + np.uint64(start + row))
        choice = 0
        while fraction(random) >= cumulative_weights[choice]:
            choice += 1
        free = regions[choice]
        for square in each(free):
            board[square] = EMPTY

        random, special = _special_count(random, ranges[choice, 3])
        random, whites, blacks, obstacles = _counts(random, ranges[choice], is_filled[choice], count(free), special)
        random = _weigh_kinds(random, kind_weights[choice], kind_spreads[choice], running_weights)
        kinds = all_kinds[choice]
        starts = free if carried_square < 0 else bit(carried_square)
        random, taken = _scatter(board, random, starts, 1, WHITE, kinds, running_weights)
        if carried_kind >= 0:
            for square in each(taken):
                board[square] = WHITE + carried_kind
        if special:
            free &= ~taken
            random, taken = _scatter(board, random, free, special, SPECIAL, kinds, running_weights)
        for cell, number in ((WHITE, whites - 1), (BLACK, blacks), (OBSTACLE, obstacles)):
            free &= ~taken
            random, taken = _scatter(board, random, free, number, cell, kinds, running_weights)


@helper
def _special_count(random: np.uint64, allowed: Numbers) -> tuple[np.uint64, int]:
    """Draw the number of special squares. If there can be none, draw nothing, so that a seed keeps its levels."""
    if not allowed[1]:
        return random, 0
    random, special = _uniform(random, allowed[0], allowed[1] + 1)
    return random, int(special)


@helper
def _counts(
    random: np.uint64, ranges: Numbers, is_filled: bool, size: int, special: int
) -> tuple[np.uint64, int, int, int]:
    """Draw the numbers of white pieces, black pieces and obstacles."""
    scale = 1 if is_filled else size
    random, whites = _uniform(random, ranges[2, 0], ranges[2, 1] + 1)
    random, blacks = _uniform(random, ranges[1, 0] * scale, ranges[1, 1] * scale)
    random, obstacles = _uniform(random, ranges[0, 0] * size, ranges[0, 1] * size)
    white_count = min(int(whites), size - 1)
    obstacle_count = int(obstacles + 0.5)
    if is_filled:
        blacks *= size - white_count - obstacle_count - special
    return random, white_count, max(1, int(blacks + 0.5)), obstacle_count


@helper
def _weigh_kinds(random: np.uint64, weights: Numbers, spread: float, running_weights: Numbers) -> np.uint64:
    """Randomly perturb the piece-kind `weights` for one level, and write their cumulative sums to `running_weights`.

    A larger `spread` perturbs them more. Return the new random state.
    """
    total = 0.0
    for place in range(len(weights)):
        weight = weights[place]
        if spread and weight:
            random, draw = _uniform(random, 1e-9, 1.0)
            weight *= (-math.log(draw)) ** spread
        total += weight
        running_weights[place] = total
    return random


@helper
def _uniform(random: np.uint64, low: float, high: float) -> tuple[np.uint64, float]:
    random = scramble(random)
    return random, low + fraction(random) * (high - low)


@helper
def _scatter(
    board: Board,
    random: np.uint64,
    free: Bitboard,
    number: int,
    cell: int,
    kinds: NDArray[np.uint8],
    running_weights: Numbers,
) -> tuple[np.uint64, Bitboard]:
    """Put `cell`, or pieces of that colour, on `number` random free squares. Return (random state, squares used)."""
    taken = NOTHING
    candidates = count(free)
    for square in each(free):
        random = scramble(random)
        if fraction(random) * candidates < number:
            random = scramble(random)
            board[square] = cell if cell >= OBSTACLE else cell + kinds[_place(random, running_weights)]
            taken |= bit(square)
            number -= 1
        candidates -= 1
    return random, taken


@helper
def _place(random: np.uint64, running_weights: Numbers) -> int:
    draw = fraction(random) * running_weights[-1]
    place = 0
    for index in range(len(running_weights) - 1):
        place += draw >= running_weights[index]
    return place
