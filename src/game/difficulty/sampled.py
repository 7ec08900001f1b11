"""Difficulty in bits: −log2 of the chance that uniformly random captures clear the board.

The chance flows down the game tree one capture at a time, and positions that meet are merged. While a layer has
at most `width` positions the result is exact. A wider layer is thinned at random, without bias. The known
solution is never thinned out, so the chance stays above zero.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.parallel import map_chunks
from ..board import Boards, Flags, checked
from ..kernels.bits import NOTHING, Bitboard, Words, bit, count, each, fraction, scramble
from ..kernels.jit import helper, kernel
from ..kernels.position import Position, attacks, fingerprint, in_reach, kind_at, play, position_of, quiet_moves, vacant
from ..solver.api import Solutions
from ..solver.batch import Outcomes
from ..solver.routes import Moves, ends_of
from ..solver.verdict import SOLVABLE

_ODD = np.uint64(0x9E3779B97F4A7C15)  # spreads the white squares over a hash


class Difficulty(NamedTuple):
    """Each level's rating, and whether it is exact or an estimate."""

    bits: NDArray[np.float64]  # NaN where no solution is known
    exact: Flags


class _Layer(NamedTuple):
    """After captures alone, each piece stands where one of its kind began. So the colours tell a position."""

    whites: Words
    blacks: Words
    chances: NDArray[np.float64]


def difficulty(
    boards: Boards, solutions: Solutions, seed: int = 0, width: int = 256, threads: int | None = None
) -> Difficulty:
    """Estimate the bits of each solvable board, and say which of those figures are exact.

    Args:
        boards: The levels, as [n, 64] cell codes.
        solutions: What the solver returned for them.
        seed: The seed of the sample.
        width: How many positions to keep after each capture. A larger one is slower and closer.
        threads: How many cores to use. By default it uses all.

    Example: `difficulty(boards, solve_boards(boards), width=4096).bits`.
    """
    boards = checked(boards)
    if len(solutions) != len(boards) or width < 1:
        raise ValueError("difficulty needs one solution for each board, and a width of at least 1")
    result = Difficulty(np.full(len(boards), np.nan), np.zeros(len(boards), np.bool_))
    room = (width + 2) * _most_captures(boards)

    def rate(rows: slice) -> None:
        whites = np.empty((2, room), np.uint64)
        blacks = np.empty((2, room), np.uint64)
        chances = np.empty((2, room))
        slots = np.empty(4 * room + 4, np.int32)
        # numba takes longer to look at a named tuple than to rate a small level, so it gets plain ones.
        layers = (whites, blacks, chances)
        found = tuple(solutions.outcomes)
        _rate_difficulty(boards, rows.start, rows.stop, found, np.uint64(seed), width, layers, slots, *result)

    map_chunks(rate, len(boards), 64, threads)
    return result


@kernel
def _most_captures(boards: Boards) -> int:
    most = 1
    for board in boards:
        level = position_of(board)
        most = max(most, count(level.white) * count(level.black))
    return most


@kernel
def _rate_difficulty(
    boards: Boards,
    start: int,
    stop: int,
    outcomes: tuple[Any, ...],
    seed: np.uint64,
    width: int,
    layers: tuple[Words, Words, NDArray[np.float64]],
    slots: NDArray[np.int32],
    bits: NDArray[np.float64],
    is_exact: Flags,
) -> None:
    found = Outcomes(*outcomes)
    whites, blacks, chances = layers
    parents = _Layer(whites[0], blacks[0], chances[0])
    children = _Layer(whites[1], blacks[1], chances[1])
    for row in range(start, stop):
        if found.verdicts[row] != SOLVABLE:
            continue
        level = position_of(boards[row])
        solution = found.moves[found.starts[row] : found.starts[row] + found.lengths[row]]
        random = scramble(seed) ^ fingerprint(level)
        _store(parents, 0, level.white, level.black, 1.0)
        size = 1
        exact = True
        guide = level
        for move in solution:
            before = guide
            guide = play(guide, *ends_of(move))
            if guide.black != before.black:
                size = _capture_every_way(parents, size, level, children, slots)
                exact &= size <= width
                random = scramble(random)
                spared = guide.white if _has_kept_kinds(level, guide) else NOTHING
                size = _thin(children, size, width, (spared, guide.black), fraction(random), parents)
        chance = 0.0
        for index in range(size):
            chance += parents.chances[index]
        bits[row] = max(0.0, -math.log2(chance)) if size else _bits_to_guess(level, solution)
        is_exact[row] = exact and size > 0


@helper
def _has_kept_kinds(level: Position, later: Position) -> bool:
    """Whether each white piece stands where one of its kind began, which a squad's side steps can undo."""
    is_kept = True
    for square in each(later.white):
        is_kept &= kind_at(later, square) == kind_at(level, square)
    return is_kept


@helper
def _store(layer: _Layer, index: int, white: Bitboard, black: Bitboard, chance: float) -> None:
    layer.whites[index] = white
    layer.blacks[index] = black
    layer.chances[index] = chance


@helper
def _capture_every_way(parents: _Layer, size: int, level: Position, children: _Layer, slots: NDArray[np.int32]) -> int:
    mask = 1
    while mask < 2 * size * count(level.white) * count(parents.blacks[0]):
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        slots[slot] = -1
    born = 0
    for index in range(size):
        white = parents.whites[index]
        black = parents.blacks[index]
        empty = level.floor & ~(white | black)
        choices = 0
        targets = NOTHING
        for origin in each(white):
            targets = in_reach(level, origin, empty) & black
            choices += count(targets)
        share = parents.chances[index] / max(choices, 1)
        for origin in each(white):
            if white != bit(origin):  # a lone piece's are still at hand
                targets = in_reach(level, origin, empty) & black
            for target in each(targets):
                new_white = white ^ bit(origin) | bit(target)
                new_black = black ^ bit(target)
                slot = _slot_of(children, new_white, new_black, slots, mask)
                if slots[slot] < 0:
                    slots[slot] = born
                    _store(children, born, new_white, new_black, 0.0)
                    born += 1
                children.chances[slots[slot]] += share
    return born


@helper
def _slot_of(layer: _Layer, white: Bitboard, black: Bitboard, slots: NDArray[np.int32], mask: int) -> int:
    """The position's place in the hash table, or the free one where it belongs."""
    slot = int(np.int64(scramble(black + white * _ODD) >> 1)) & mask
    while slots[slot] >= 0 and (layer.whites[slots[slot]], layer.blacks[slots[slot]]) != (white, black):
        slot = (slot + 1) & mask
    return slot


@helper
def _thin(layer: _Layer, size: int, width: int, guide: tuple[Bitboard, Bitboard], offset: float, kept: _Layer) -> int:
    """Systematic resampling: unlikely positions pool their chance, and one of them carries each share."""
    share = 0.0
    if size > width:
        for index in range(size):
            share += layer.chances[index] / width
    pool = offset * share
    survivors = 0
    for index in range(size):
        chance = layer.chances[index]
        if chance < share and (layer.whites[index], layer.blacks[index]) != guide:
            pool += chance
            if pool < share:
                continue
            pool -= share
            chance = share
        _store(kept, survivors, layer.whites[index], layer.blacks[index], chance)
        survivors += 1
    return survivors


@helper
def _bits_to_guess(position: Position, solution: Moves) -> float:
    """For a squad that captures alone can't clear: the cost of guessing the solution move by move."""
    bits = 0.0
    for move in solution:
        empty = vacant(position)
        choices = 0
        for origin in each(position.white):
            kind = kind_at(position, origin)
            captures = attacks(kind, bit(origin), empty) & (position.white | position.black)
            choices += count(captures | quiet_moves(kind, bit(origin), empty))
        bits += math.log2(choices)
        position = play(position, *ends_of(move))
    return bits
