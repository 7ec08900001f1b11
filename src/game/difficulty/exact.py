"""Computes a level's difficulty and number of solutions exactly.

*Bits* are -log2 of the chance that a player who captures at random wins. *Careful bits* are the same for a player who
avoids captures that leave no next capture.

With one white piece, what can happen after a capture depends only on the pieces left and on which of them are in reach.
So one memoised pass over those states gives all three measures. A state that is provably lost is not expanded.
tests/plain/difficulty.py is a plain Python version, and `squads` handles levels with several white pieces.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import ConfigError
from ...runtime.parallel import map_chunks
from ..board import Boards, Flags, Square, checked, is_squad
from ..kernels.bits import NOTHING, Bitboard, Words, bit, count, each, first, scramble
from ..kernels.graph import Edges, descendants, match
from ..kernels.jit import helper, kernel
from ..kernels.narrowing import Scratch, link_relaxed, narrow, new_scratch
from ..kernels.position import Position, in_reach, position_of, vacant
from ..kernels.scratch import lazy_zeros
from .squads import CAREFUL_CHANCE, CHANCE, LARGEST_SQUAD, SOLUTIONS, SquadTally, measure_squad, new_squad_tally

EXACT_STATES = 100_000
MOST_STATES = 20_000_000  # the memo then takes 3 GB

_LEFT, _IN_REACH, _LEVEL = range(3)


class Measures(NamedTuple):
    """The difficulty (in bits) and the number of solutions of each level in a batch.

    An unsolvable level has infinite bits. A level that could not be measured has NaN, and `exact` is False for it.
    """

    bits: NDArray[np.float64]
    careful_bits: NDArray[np.float64]
    solutions: NDArray[np.float64]  # floats, as there can be 63! of them; whole up to 2**53
    exact: Flags  # False for a squad of over three pieces, and where the budget ran out


class LoneTally(NamedTuple):
    """The working memory of `measure_level`, reused from level to level."""

    keys: Words  # [slot, 3]: pieces left, pieces in reach, and the level's number
    values: NDArray[np.float64]  # [slot, 3]
    levels: Words  # [1]: counts the levels measured; entries are tagged with it, so the memo needs no clearing
    # The path from the start, by depth.
    slots: NDArray[np.int64]
    untried: Words
    sums: NDArray[np.float64]  # [depth, 3]; `sums[0]` ends up with the level's own values
    edges: Edges
    scratch: Scratch


def check_states(states: int) -> None:
    """Raise `ConfigError` unless `states`, the search budget for measuring a level, is from 0 to `MOST_STATES`."""
    if not 0 <= states <= MOST_STATES:
        raise ConfigError(f"exact measures take a budget of 0 to {MOST_STATES:,} states, not {states:,}")


def new_tally(states: int) -> LoneTally:
    """Allocate the working memory for `measure_level`, with room for `states` search states."""
    check_states(states)
    slots = 1 << (3 * states // 2 + 1).bit_length()
    return LoneTally(
        keys=lazy_zeros((slots, 3), np.uint64),
        values=lazy_zeros((slots, 3), np.float64),
        levels=np.zeros(1, np.uint64),
        slots=np.zeros(65, np.int64),
        untried=np.zeros(65, np.uint64),
        sums=np.zeros((65, 3)),
        edges=np.zeros(64, np.uint64),
        scratch=new_scratch(),
    )


def measure(boards: Boards, states: int = EXACT_STATES, threads: int | None = None) -> Measures:
    """Compute each board's exact difficulty and number of solutions, searching at most `states` states per board."""
    boards = checked(boards)
    values = np.full((len(boards), 3), np.nan)

    def fill(rows: slice) -> None:
        _measure_levels(boards[rows], states, new_tally(states), values[rows])
        if is_squad(boards[rows]).any():
            _measure_squads(boards[rows], states, new_squad_tally(states), values[rows])

    map_chunks(fill, len(boards), 64, threads)
    with np.errstate(divide="ignore"):
        bits, careful_bits = np.abs(np.log2(values[:, :SOLUTIONS].T))
    return Measures(bits, careful_bits, values[:, SOLUTIONS], ~np.isnan(bits))


@kernel
def _measure_levels(boards: Boards, states: int, tally: LoneTally, values: NDArray[np.float64]) -> None:
    for row in range(len(boards)):
        level = position_of(boards[row])
        if count(level.white) == 1 and measure_level(level, states, tally) <= states:
            for column in range(3):
                values[row, column] = tally.sums[0, column]


@kernel
def _measure_squads(boards: Boards, states: int, tally: SquadTally, values: NDArray[np.float64]) -> None:
    for row in range(len(boards)):
        level = position_of(boards[row])
        if 1 < count(level.white) <= LARGEST_SQUAD and measure_squad(level, states, tally) <= states:
            for column in range(3):
                values[row, column] = tally.sums[0, column]


@helper
def bits_of(chance: float) -> float:
    """Convert a probability above 0 to bits: -log2(chance)."""
    return abs(math.log2(chance))


@helper
def measure_level(level: Position, max_states: int, tally: LoneTally) -> int:
    """Compute the random-play win chances and solution count of a level with one white piece, into `tally.sums[0]`.

    Return the number of states searched. A number above `max_states` means that the search gave up.
    """
    tally.levels[0] += np.uint64(1)
    start = first(level.white)
    _set(tally.sums[0], 0.0)
    link_relaxed(level, tally.edges)
    if not level.black or _is_lost(level, level.black, tally.edges[start], tally):
        return 0
    if narrow(level, level.white, tally.edges, tally.scratch):
        return 0

    spent = 0
    depth = 0
    left = level.black
    reach = in_reach(level, start, vacant(level)) & left
    viable = tally.edges[start]
    while True:
        # Enter the state (left, reach), unless its values are known.
        slot = _find(left, reach, tally)
        is_known = tally.keys[slot, _LEVEL] == tally.levels[0]
        if not is_known:
            spent += 1
            if spent > max_states:
                return spent
            depth += 1
            _open(slot, left, reach, depth, tally)
            tally.untried[depth] = NOTHING if _is_lost(level, left, viable, tally) else viable
        else:
            _add(tally.sums[depth], tally.values[slot])

        # Find the next capture to follow, closing the states that have none.
        reach = NOTHING
        while not reach:
            while not tally.untried[depth]:
                _close(level, depth, tally)
                depth -= 1
                if depth == 0:
                    return spent
            victim = first(tally.untried[depth])
            tally.untried[depth] ^= bit(victim)
            left = tally.keys[tally.slots[depth], _LEFT] ^ bit(victim)
            reach = _next_captures(level, victim, left)
            viable = reach & tally.edges[victim]
            if not left:
                _set(tally.sums[depth], 1.0)


@helper
def onward_captures(level: Position, victim: Square, left: Bitboard, tally: LoneTally) -> Bitboard:
    """Return the black pieces that White can take next after capturing `victim`, or none if it can no longer win.

    The answer comes from the memo in `tally`, so `level` must be the last one that `measure_level` was called on.
    """
    reach = _next_captures(level, victim, left)
    slot = _find(left, reach, tally)
    return reach if tally.keys[slot, _LEVEL] == tally.levels[0] and tally.values[slot, SOLUTIONS] else NOTHING


@helper
def _next_captures(level: Position, victim: Square, left: Bitboard) -> Bitboard:
    return in_reach(level, victim, level.floor & ~left) & left


@helper
def _is_lost(level: Position, left: Bitboard, viable: Bitboard, tally: LoneTally) -> bool:
    """Return whether the state is provably lost: some black piece can't be reached, or can't get its own captor."""
    tally.edges[first(level.white)] = viable
    if descendants(tally.edges, level.white, left) != left:
        return True
    return bool(match(tally.edges, left | level.white, left | level.white, tally.scratch.matching))


@helper
def _find(left: Bitboard, reach: Bitboard, tally: LoneTally) -> int:
    """Return the state's slot in the hash table, or else the free slot where it belongs."""
    last = len(tally.keys) - 1
    slot = int(np.int64(scramble(scramble(left) ^ reach) >> 1)) & last
    while tally.keys[slot, _LEVEL] == tally.levels[0]:
        if tally.keys[slot, _LEFT] == left and tally.keys[slot, _IN_REACH] == reach:
            break
        slot = (slot + 1) & last
    return slot


@helper
def _open(slot: int, left: Bitboard, reach: Bitboard, depth: int, tally: LoneTally) -> None:
    tally.keys[slot, _LEFT] = left
    tally.keys[slot, _IN_REACH] = reach
    tally.keys[slot, _LEVEL] = tally.levels[0]
    tally.slots[depth] = slot
    _set(tally.sums[depth], 0.0)


@helper
def _close(level: Position, depth: int, tally: LoneTally) -> None:
    """Finish a fully explored search state: compute its win chances and solution count, and add them to its parent."""
    slot = tally.slots[depth]
    sums = tally.sums[depth]
    if sums[SOLUTIONS]:
        left = tally.keys[slot, _LEFT]
        reach = tally.keys[slot, _IN_REACH]
        sensible = 0
        for victim in each(reach):
            sensible += bool(_next_captures(level, victim, left ^ bit(victim)))
        sums[CHANCE] /= count(reach)
        sums[CAREFUL_CHANCE] /= max(sensible, 1)  # the last capture leaves no next one
    _set(tally.values[slot], 0.0)
    _add(tally.values[slot], sums)
    _add(tally.sums[depth - 1], sums)


@helper
def _set(values: NDArray[np.float64], value: float) -> None:
    for column in range(3):
        values[column] = value


@helper
def _add(sums: NDArray[np.float64], values: NDArray[np.float64]) -> None:
    for column in range(3):
        sums[column] += values[column]
