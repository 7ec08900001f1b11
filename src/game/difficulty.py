"""Difficulty in bits: −log2 of the chance that uniformly random captures clear the board.

The chance flows down the game tree one capture at a time, and positions that meet are merged. While a layer has
at most `width` positions the result is exact. A wider layer is thinned at random, without bias. The known
solution is never thinned out, so the chance stays above zero.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..parallel import map_chunks
from .bits import NOTHING, Bitboard, Words, bit, count, each, fraction, scramble
from .board import Boards, Flags, checked
from .jit import helper, kernel
from .position import (
    Position,
    attacks,
    fingerprint,
    in_reach,
    kind_at,
    pack,
    play,
    position_of,
    quiet_moves,
    unpack,
    vacant,
)
from .solver.api import Solutions
from .solver.batch import Outcomes
from .solver.routes import Moves, ends_of
from .solver.verdict import SOLVABLE


class Difficulty(NamedTuple):
    """Each level's rating, and whether it is exact or an estimate."""

    bits: NDArray[np.float64]  # NaN where no solution is known
    exact: Flags


class _Layer(NamedTuple):
    positions: Words  # [n, 8]
    keys: Words
    chances: NDArray[np.float64]


def difficulty(
    boards: Boards, solutions: Solutions, seed: int = 0, width: int = 256, threads: int | None = None
) -> Difficulty:
    """Rate the solvable boards. `solutions` is what `solve_boards` returned for them."""
    boards = checked(boards)
    if len(solutions) != len(boards) or width < 1:
        raise ValueError("difficulty needs one solution for each board, and a width of at least 1")
    result = Difficulty(np.full(len(boards), np.nan), np.zeros(len(boards), np.bool_))
    room = (width + 2) * _most_captures(boards)

    def rate(rows: slice) -> None:
        positions = np.empty((2, room, 8), np.uint64)
        keys = np.empty((2, room), np.uint64)
        chances = np.empty((2, room))
        slots = np.empty(4 * room + 4, np.int32)
        # numba takes longer to look at a named tuple than to rate a small level, so it gets plain ones.
        layers = (positions, keys, chances)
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
    positions, keys, chances = layers
    parents = _Layer(positions[0], keys[0], chances[0])
    children = _Layer(positions[1], keys[1], chances[1])
    for row in range(start, stop):
        if found.verdicts[row] != SOLVABLE:
            continue
        level = position_of(boards[row])
        solution = found.moves[found.starts[row] : found.starts[row] + found.lengths[row]]
        random = scramble(seed) ^ fingerprint(level)
        _store(parents, 0, level, random, 1.0)
        size = 1
        exact = True
        guide = level
        for move in solution:
            before = guide
            guide = play(guide, *ends_of(move))
            if guide.black != before.black:
                size = _capture_every_way(parents, size, level.floor, children, slots)
                exact &= size <= width
                random = scramble(random)
                size = _thin(children, size, width, fingerprint(guide), fraction(random), level.floor, parents)
        chance = 0.0
        for index in range(size):
            chance += parents.chances[index]
        bits[row] = max(0.0, -math.log2(chance)) if size else _bits_to_guess(level, solution)
        is_exact[row] = exact and size > 0


@helper
def _store(layer: _Layer, index: int, position: Position, key: np.uint64, chance: float) -> None:
    pack(position, layer.positions[index])
    layer.keys[index] = key
    layer.chances[index] = chance


@helper
def _capture_every_way(parents: _Layer, size: int, floor: Bitboard, children: _Layer, slots: NDArray[np.int32]) -> int:
    sample = unpack(parents.positions[0], floor)
    mask = 1
    while mask < 2 * size * count(sample.white) * count(sample.black):
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        slots[slot] = -1
    born = 0
    for index in range(size):
        position = unpack(parents.positions[index], floor)
        choices = 0
        targets = NOTHING
        for origin in each(position.white):
            targets = in_reach(position, origin, vacant(position)) & position.black
            choices += count(targets)
        for origin in each(position.white):
            if position.white != bit(origin):  # a lone piece's are still at hand
                targets = in_reach(position, origin, vacant(position)) & position.black
            for target in each(targets):
                child = play(position, origin, target)
                key = fingerprint(child)
                slot = int(np.int64(key >> 1)) & mask
                while slots[slot] >= 0 and children.keys[slots[slot]] != key:
                    slot = (slot + 1) & mask
                if slots[slot] < 0:
                    slots[slot] = born
                    _store(children, born, child, key, 0.0)
                    born += 1
                children.chances[slots[slot]] += parents.chances[index] / choices
    return born


@helper
def _thin(layer: _Layer, size: int, width: int, guide: np.uint64, offset: float, floor: Bitboard, kept: _Layer) -> int:
    """Systematic resampling: unlikely positions pool their chance, and one of them carries each share."""
    share = 0.0
    if size > width:
        for index in range(size):
            share += layer.chances[index] / width
    pool = offset * share
    survivors = 0
    for index in range(size):
        chance = layer.chances[index]
        if chance < share and layer.keys[index] != guide:
            pool += chance
            if pool < share:
                continue
            pool -= share
            chance = share
        _store(kept, survivors, unpack(layer.positions[index], floor), layer.keys[index], chance)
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
