"""Computes the exact difficulty and solution count of a squad: a level with two or three white pieces.

The player chooses which white piece takes which black one. Between two such captures, any white piece may move freely
or take a team-mate. So a search state is the set of positions that the captures so far allow. Solutions that differ
only in how the pieces take turns count as one. With one white piece, the results equal those of `exact`.
tests/plain/difficulty.py is a plain Python version.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..board import Square
from ..kernels.bits import NOTHING, Bitboard, Words, below, bit, count, each, first, nth, scramble
from ..kernels.graph import Edges, Matching, descendants, link, match, new_matching
from ..kernels.jit import helper
from ..kernels.movegen import steps, strikes
from ..kernels.position import Position, kind_at
from ..kernels.scratch import lazy_zeros

LARGEST_SQUAD = 3
CHANCE, CAREFUL_CHANCE, SOLUTIONS = range(3)

# A placement is one number, with seven bits for each piece's square. A piece that takes a team-mate counts as gone,
# and the team-mate as still there, since that is how the board then looks.
_GONE = 64
_MOST_PLACEMENTS = 65**LARGEST_SQUAD  # in one state
_PLACEMENTS_A_STATE = 16  # this many placements use up one state of the search budget
STATES_A_GAME = 63 * _MOST_PLACEMENTS // _PLACEMENTS_A_STATE  # a tally of this size has room for any one game
_LEVELS, _WALKS = range(2)
_KEY, _LEVEL = range(2)
_LEFT, _PAIRS, _STATE = range(3)
_OPEN, _SENSIBLE = range(2)


class SquadTally(NamedTuple):
    """The working memory of `measure_squad`, reused from level to level."""

    keys: Words  # [slot, 2]: a hash, and the level's number
    values: NDArray[np.float64]  # [slot, 2]
    counters: Words  # number the levels and the walks, so that old entries need no clearing
    last_walk: Words  # by placement: the walk that last came there
    placements: NDArray[np.int32]  # those of the state at depth d end at `ends[d]`, where the next one's begin
    # The path from the start, which has a depth of 1.
    ends: NDArray[np.int64]
    homes: NDArray[np.int64]  # [depth, piece]: where it started or last captured, which tells its kind
    words: Words  # [depth, 3]: the pieces left, a hash of who took whom, and a hash of the state
    untried: Words  # [depth, piece]
    captures: NDArray[np.int64]  # [depth, 2]: how many are open, and how many of those leave a next one
    sums: NDArray[np.float64]  # [depth, 3]; `sums[0]` ends up with the level's own values
    edges: Edges
    matching: Matching


def new_squad_tally(states: int) -> SquadTally:
    """Allocate the working memory for `measure_squad`, with room for `states` search states."""
    slots = 1 << (3 * states // 2 + 8).bit_length()
    placements = min(_PLACEMENTS_A_STATE * states, 63 * _MOST_PLACEMENTS) + _MOST_PLACEMENTS
    return SquadTally(
        keys=lazy_zeros((slots, 2), np.uint64),
        values=lazy_zeros((slots, 2), np.float64),
        counters=np.zeros(2, np.uint64),
        last_walk=lazy_zeros((128**LARGEST_SQUAD,), np.uint64),
        placements=lazy_zeros((placements,), np.int32),
        ends=np.zeros(66, np.int64),
        homes=np.zeros((66, LARGEST_SQUAD), np.int64),
        words=np.zeros((66, 3), np.uint64),
        untried=np.zeros((66, LARGEST_SQUAD), np.uint64),
        captures=np.zeros((66, 2), np.int64),
        sums=np.zeros((66, 3)),
        edges=np.zeros(64, np.uint64),
        matching=new_matching(),
    )


@helper
def measure_squad(level: Position, max_states: int, tally: SquadTally) -> int:
    """Compute the random-play win chances and solution count of a level with 2-3 white pieces, into `tally.sums[0]`.

    Return the number of states searched. A number above `max_states` means that the search gave up.
    """
    _begin(level, tally)
    if not level.black or _is_lost(1, tally):
        return 0
    spent = 0
    depth = 1
    is_new = True
    while depth and spent <= max_states:
        if is_new:
            _walk(level, depth, tally)
            spent += 1 + (tally.ends[depth] - tally.ends[depth - 1]) // _PLACEMENTS_A_STATE
            is_new = False
            if not _open(depth, tally):
                depth -= 1
            continue
        piece = 0
        while piece < LARGEST_SQUAD and not tally.untried[depth, piece]:
            piece += 1
        if piece == LARGEST_SQUAD:
            _close(depth, tally)
            depth -= 1
            continue
        victim = first(tally.untried[depth, piece])
        tally.untried[depth, piece] ^= bit(victim)
        _capture(level, depth, piece, victim, tally)
        if tally.words[depth + 1, _LEFT]:
            depth += 1
            is_new = True
        else:
            _count_a_win(depth, tally)
            spent += 1
    return spent


@helper
def play_squad(level: Position, random: np.uint64, tally: SquadTally) -> tuple[bool, int]:
    """Play one random game with several white pieces. Return whether it was won, and how many positions it visited."""
    _begin(level, tally)
    depth = 1
    while tally.words[depth, _LEFT] and not _is_lost(depth, tally):
        _walk(level, depth, tally)
        captures = _open_captures(depth, tally)
        if not captures:
            break
        random = scramble(random)
        choice = below(captures, random)
        piece = 0
        while choice >= count(tally.untried[depth, piece]):
            choice -= count(tally.untried[depth, piece])
            piece += 1
        _capture(level, depth, piece, nth(tally.untried[depth, piece], choice), tally)
        depth += 1
    return not tally.words[depth, _LEFT], tally.ends[depth]


@helper
def _begin(level: Position, tally: SquadTally) -> None:
    tally.counters[_LEVELS] += np.uint64(1)
    for column in range(3):
        tally.sums[0, column] = 0.0
    link(level, level.white | level.black, level.floor, tally.edges)
    placement = 0
    unplaced = level.white
    for piece in range(LARGEST_SQUAD):
        tally.homes[1, piece] = first(unplaced) if unplaced else _GONE
        placement = _with_piece_on(placement, piece, tally.homes[1, piece])
        unplaced &= unplaced - np.uint64(1)
    tally.words[1, _LEFT] = level.black
    tally.words[1, _PAIRS] = NOTHING
    _begin_walk(1, tally)
    _visit(placement, 1, tally)


@helper
def _capture(level: Position, depth: int, piece: int, victim: Square, tally: SquadTally) -> None:
    """Set up the search state at `depth + 1`, after `piece` takes `victim` from any position that allows it."""
    home = tally.homes[depth, piece]
    for other in range(LARGEST_SQUAD):
        tally.homes[depth + 1, other] = victim if other == piece else tally.homes[depth, other]
    tally.words[depth + 1, _LEFT] = tally.words[depth, _LEFT] ^ bit(victim)
    tally.words[depth + 1, _PAIRS] = tally.words[depth, _PAIRS] + scramble(np.uint64(64 * home + victim))
    _begin_walk(depth + 1, tally)
    kind = kind_at(level, home)
    for at in range(tally.ends[depth - 1], tally.ends[depth]):
        placement = tally.placements[at]
        if strikes(kind, _square_of(placement, piece)) & bit(victim):
            _visit(_with_piece_on(placement, piece, victim), depth + 1, tally)


@helper
def _walk(level: Position, depth: int, tally: SquadTally) -> None:
    """Extend the state at `depth` with every arrangement that the white pieces can reach without taking a black one.

    Also record the captures that are available from those arrangements, and the state's hash.
    """
    left = tally.words[depth, _LEFT]
    salt = left
    for piece in range(LARGEST_SQUAD):
        tally.untried[depth, piece] = NOTHING
        salt = scramble(salt) + np.uint64(kind_at(level, tally.homes[depth, piece] % _GONE))
    salt = scramble(salt)
    tally.words[depth, _STATE] = NOTHING
    at = tally.ends[depth - 1]
    while at < tally.ends[depth]:
        placement = tally.placements[at]
        at += 1
        tally.words[depth, _STATE] += scramble(salt + np.uint64(placement))
        white = NOTHING
        for piece in range(LARGEST_SQUAD):
            white |= _square_of(placement, piece)
        for piece in range(LARGEST_SQUAD):
            here = _square_of(placement, piece)
            if not here:
                continue
            kind = kind_at(level, tally.homes[depth, piece])
            tally.untried[depth, piece] |= strikes(kind, here) & left
            if strikes(kind, here) & white:
                _visit(_with_piece_on(placement, piece, _GONE), depth, tally)
            for landing in each(steps(kind, here) & level.floor & ~left & ~white):
                _visit(_with_piece_on(placement, piece, landing), depth, tally)


@helper
def _open_captures(depth: int, tally: SquadTally) -> int:
    captures = 0
    for piece in range(LARGEST_SQUAD):
        captures += count(tally.untried[depth, piece])
    return captures


@helper
def _open(depth: int, tally: SquadTally) -> bool:
    """Return whether the state at `depth` needs searching. If its result is cached, add that to its parent instead."""
    captures = _open_captures(depth, tally)
    tally.captures[depth - 1, _SENSIBLE] += captures > 0
    if _is_lost(depth, tally) or _is_filled(_find(tally.words[depth, _STATE], tally), tally):
        return False
    slot = _find(_key_if_winnable(depth, tally), tally)
    if _is_filled(slot, tally):
        for column in range(SOLUTIONS):
            tally.sums[depth - 1, column] += tally.values[slot, column]
        return False
    tally.captures[depth, _OPEN] = captures
    tally.captures[depth, _SENSIBLE] = 0
    for column in range(SOLUTIONS):
        tally.sums[depth, column] = 0.0
    return True


@helper
def _close(depth: int, tally: SquadTally) -> None:
    """Finish a fully explored search state: compute and cache its win chances, and add them to its parent's."""
    sums = tally.sums[depth]
    if not sums[CHANCE]:
        _fill(tally.words[depth, _STATE], tally)
        return
    slot = _fill(_key_if_winnable(depth, tally), tally)
    tally.values[slot, CHANCE] = sums[CHANCE] / tally.captures[depth, _OPEN]
    tally.values[slot, CAREFUL_CHANCE] = sums[CAREFUL_CHANCE] / tally.captures[depth, _SENSIBLE]
    for column in range(SOLUTIONS):
        tally.sums[depth - 1, column] += tally.values[slot, column]


@helper
def _key_if_winnable(depth: int, tally: SquadTally) -> np.uint64:
    """Return the cache key for a winnable state: the state's hash, combined with a hash of which piece took which."""
    return np.uint64(scramble(tally.words[depth, _STATE]) + tally.words[depth, _PAIRS])


@helper
def _count_a_win(depth: int, tally: SquadTally) -> None:
    tally.captures[depth, _SENSIBLE] += 1
    for column in range(SOLUTIONS):
        tally.sums[depth, column] += 1.0
    pairs = tally.words[depth + 1, _PAIRS]
    tally.sums[0, SOLUTIONS] += not _is_filled(_find(pairs, tally), tally)
    _fill(pairs, tally)


@helper
def _is_lost(depth: int, tally: SquadTally) -> bool:
    """Return whether the state is provably lost: some black piece can't be reached, or can't get its own captor."""
    left = tally.words[depth, _LEFT]
    homes = NOTHING
    for piece in range(LARGEST_SQUAD):
        homes |= _square_of(tally.homes[depth, piece], 0)
    if descendants(tally.edges, homes, left) != left:
        return True
    return bool(match(tally.edges, left | homes, left, tally.matching))


@helper
def _begin_walk(depth: int, tally: SquadTally) -> None:
    tally.counters[_WALKS] += np.uint64(1)
    tally.ends[depth] = tally.ends[depth - 1]


@helper
def _visit(placement: int, depth: int, tally: SquadTally) -> None:
    if tally.last_walk[placement] != tally.counters[_WALKS]:
        tally.last_walk[placement] = tally.counters[_WALKS]
        tally.placements[tally.ends[depth]] = placement
        tally.ends[depth] += 1


@helper
def _square_of(placement: int, piece: int) -> Bitboard:
    square = placement >> 7 * piece & 127
    return NOTHING if square == _GONE else bit(square)


@helper
def _with_piece_on(placement: int, piece: int, square: Square) -> int:
    return placement & ~(127 << 7 * piece) | square << 7 * piece


@helper
def _find(key: np.uint64, tally: SquadTally) -> int:
    """Return the key's slot in the hash table, or else the free slot where it belongs."""
    last = len(tally.keys) - 1
    slot = int(np.int64(key >> 1)) & last
    while _is_filled(slot, tally) and tally.keys[slot, _KEY] != key:
        slot = (slot + 1) & last
    return slot


@helper
def _is_filled(slot: int, tally: SquadTally) -> bool:
    return bool(tally.keys[slot, _LEVEL] == tally.counters[_LEVELS])


@helper
def _fill(key: np.uint64, tally: SquadTally) -> int:
    slot = _find(key, tally)
    tally.keys[slot, _KEY] = key
    tally.keys[slot, _LEVEL] = tally.counters[_LEVELS]
    return slot
