"""Decides levels with one white piece.

A captured piece always starts from its own square, so a state is the pieces left and the last capture, and a
solution is an order of captures. The search is depth-first and restarts with a growing allowance. Most levels
fall to the first attempt, which prunes cheaply; later attempts narrow the graph at every state.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..board import Square
from ..kernels.bits import NOTHING, Bitboard, Words, bit, count, each, first, scramble
from ..kernels.graph import Edges, descendants, match
from ..kernels.jit import helper
from ..kernels.narrowing import Scratch, link_relaxed, narrow, new_scratch
from ..kernels.position import Position, in_reach
from .pockets import LARGEST_POCKET, has_lost_pocket
from .verdict import SOLVABLE, UNKNOWN, UNSOLVABLE

_TABLE_SLOTS = 1 << 14  # 256 kB, which stays in cache
_QUICK_ATTEMPTS = 2


class SoloSearch(NamedTuple):
    """The working memory of a search, reused from level to level."""

    order: NDArray[np.int64]  # the start, then the square of each capture
    untried: Words  # by depth
    edges: Words  # [depth, 64]
    captors: Words  # by square: the reverse of the root's edges
    failed: Words  # [slot, 2]: pieces left, and the level's number with the last capture
    pocket_states: Words
    scratch: Scratch


def new_solo_search() -> SoloSearch:
    """Allocate the working memory for `solve_solo`. Its size does not depend on the search budget."""
    return SoloSearch(
        np.zeros(64, np.int64),
        np.zeros(64, np.uint64),
        np.zeros((64, 64), np.uint64),
        np.zeros(64, np.uint64),
        np.zeros((_TABLE_SLOTS, 2), np.uint64),
        np.zeros(1 << LARGEST_POCKET, np.uint64),
        new_scratch(),
    )


@helper
def solve_solo(level: Position, number: int, max_states: int, search: SoloSearch) -> tuple[int, int]:
    """Solve a level with one white piece. Return the verdict and the number of states searched.

    `number` tags this level's entries in the cache of failed states, so each level that reuses `search` needs its own.
    """
    root = search.edges[0]
    link_relaxed(level, root)
    search.order[0] = first(level.white)
    allowance = 4 * count(level.black)
    spent = attempt = 0
    while spent < max_states:
        if attempt == 1 and narrow(level, level.white, root, search.scratch):
            return UNSOLVABLE, spent
        if attempt <= 1:
            _reverse(root, level.black, search.captors)
        elif attempt % 2 == 0:
            # Pockets get the same allowance as the search, so larger ones come up as it grows.
            lost, states = has_lost_pocket(level, root, min(allowance, max_states - spent), search.pocket_states)
            spent += states
            if lost:
                return UNSOLVABLE, spent
        verdict, states = _descend(level, number, attempt, min(allowance, max_states - spent), search)
        spent += states
        if verdict != UNKNOWN:
            return verdict, spent
        attempt += 1
        allowance += 4 * allowance if attempt == _QUICK_ATTEMPTS else allowance // 4
    return UNKNOWN, spent


@helper
def _reverse(edges: Edges, pieces: Bitboard, captors: Words) -> None:
    for victim in each(pieces):
        found = NOTHING
        for captor in each(pieces):
            found |= (edges[captor] >> np.uint64(victim) & np.uint64(1)) << np.uint64(captor)
        captors[victim] = found


@helper
def _descend(level: Position, number: int, attempt: int, allowance: int, search: SoloSearch) -> tuple[int, int]:
    thorough = attempt >= _QUICK_ATTEMPTS
    order = search.order
    untried = search.untried
    left = level.black
    depth = 0
    spent = 0
    untried[0] = search.edges[0, order[0]]
    while spent < allowance:
        if not untried[depth]:
            if depth == 0:
                return UNSOLVABLE, spent
            slot, tag = _locate(left, order[depth], number)
            search.failed[slot, 0] = left
            search.failed[slot, 1] = tag
            left |= bit(order[depth])
            depth -= 1
            continue
        victim = _most_urgent(untried[depth], left, attempt, search.captors, search.edges[depth])
        untried[depth] ^= bit(victim)
        left ^= bit(victim)
        depth += 1
        order[depth] = victim
        if not left:
            return SOLVABLE, spent
        slot, tag = _locate(left, victim, number)
        if search.failed[slot, 0] == left and search.failed[slot, 1] == tag:
            untried[depth] = NOTHING
            spent += 1
        else:
            untried[depth] = _viable_captures(level, left, depth, thorough, search)
            spent += count(left) if thorough else 1  # narrowing builds one graph for each piece
    return UNKNOWN, spent


@helper
def _locate(left: Bitboard, square: Square, number: int) -> tuple[np.uint64, np.uint64]:
    """Return a state's slot in the cache of failed states, and a tag that identifies its level and last capture."""
    slot = scramble(left + np.uint64(square) * np.uint64(0x9E3779B97F4A7C15)) % np.uint64(_TABLE_SLOTS)
    return slot, np.uint64(64 * number + square)


@helper
def _most_urgent(choices: Bitboard, left: Bitboard, attempt: int, captors: Words, edges: Edges) -> Square:
    """Pick which of `choices` to capture next: the one with the fewest captors and victims, plus noise on restarts."""
    best = 0
    lowest = 1 << 30
    noise = left ^ np.uint64(attempt)
    for square in each(choices):
        rank = count(captors[square] & left) + count(edges[square] & left)
        if attempt:
            noise = scramble(noise)
            rank += int(np.int64(noise >> 59))
        if rank < lowest:
            best = square
            lowest = rank
    return best


@helper
def _viable_captures(level: Position, left: Bitboard, depth: int, thorough: bool, search: SoloSearch) -> Bitboard:
    """Return the black pieces worth capturing next from the state at `depth`, or none if it is provably lost."""
    here = search.order[depth]
    stop = level.white
    inherited = search.edges[depth - 1]
    edges = search.edges[depth]
    for square in each(left):
        edges[square] = inherited[square] & (left | stop)
    edges[here] = inherited[here] & left & in_reach(level, here, level.floor & ~left)
    if descendants(edges, bit(here), left) != left:
        return NOTHING
    if match(edges, left | bit(here), left | stop, search.scratch.matching):
        return NOTHING
    if thorough:
        state = Position(*level[:6], bit(here), left, level.floor)
        if narrow(state, stop, edges, search.scratch):
            return NOTHING
    return np.uint64(edges[here])
