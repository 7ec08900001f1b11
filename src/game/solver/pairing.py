"""The pairing search: decides which piece takes which, for levels with several white pieces and too many positions.

Suppose that a team-mate is never in the way once it could move. A win is then a choice of victim for each piece,
such that the captures can all be made in some order. This search settles the most constrained piece first, wherever it
stands in that order. So it meets a local contradiction at once, and not after every way of playing the rest.
If no pairing wins, the level is lost. One that does is then tried under the real rules.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..board import PAWN, Square
from ..kernels.bits import NOTHING, Bitboard, Words, any_of, bit, count, each, first, scramble
from ..kernels.graph import Edges
from ..kernels.jit import helper
from ..kernels.movegen import quiet_moves, roam, strikes
from ..kernels.narrowing import Scratch, link_relaxed, narrow, new_scratch
from ..kernels.position import Position, boxed_in, in_reach, kind_at, play, vacant
from .routes import Moves
from .verdict import SOLVABLE, UNKNOWN, UNSOLVABLE

_STEPS_A_START = 200
_REHEARSALS = 4
_MOST_SIDE_STEPS = 12


class PairingSearch(NamedTuple):
    """The working memory of a search, reused from level to level."""

    first_graph: Edges  # the capture graph that each restart begins with
    graphs: Words  # [depth, square]: each step down gives one more piece its victim
    identities: NDArray[np.int64]  # by square: the piece of the level that a white piece has become
    scratch: Scratch


def new_pairing_search() -> PairingSearch:
    """Allocate the working memory for the pairing search. Its size does not depend on the search budget."""
    return PairingSearch(np.zeros(64, np.uint64), np.zeros((65, 64), np.uint64), np.zeros(64, np.int64), new_scratch())


@helper
def solve_by_pairing(real: Position, max_steps: int, search: PairingSearch, plan: Moves) -> tuple[int, int]:
    """Solve a level with several white pieces by searching over which piece captures which.

    Return the verdict, and the number of winning steps written to `plan`, last step first.
    """
    level = Position(*real[:8], real.floor & ~_never_vacated(real))
    link_relaxed(level, search.first_graph)
    _drop_losing_captures(level, max_steps, search)
    allowance = _STEPS_A_START
    while max_steps > 0:
        verdict, length = _pair_up(real, level, min(allowance, max_steps), np.uint64(max_steps), search, plan)
        if verdict != UNKNOWN:
            return verdict, length
        max_steps -= allowance
        allowance *= 2
    return UNKNOWN, 0


@helper
def _pair_up(
    real: Position, level: Position, steps: int, random: np.uint64, search: PairingSearch, plan: Moves
) -> tuple[int, int]:
    graphs = search.graphs
    _copy(level, search.first_graph, graphs[0])
    if_exhausted = UNSOLVABLE
    depth = 0
    for _ in range(steps):
        random = scramble(random)
        edges = graphs[depth]
        is_lost = _is_lost(level, edges, search.scratch)
        captor = -1 if is_lost else _most_constrained(level, edges)
        if captor >= 0:
            # Try one victim. What is left at this depth is every other possibility.
            victim = bit(any_of(edges[captor] & level.black, random))
            _assume(level, captor, victim, edges, graphs[depth + 1])
            edges[captor] ^= victim
            depth += 1
            continue
        if not is_lost:
            if_exhausted = UNKNOWN  # a rehearsal that fails proves nothing
            for rehearsal in range(_REHEARSALS):
                length = _rehearse(real, edges, random + np.uint64(rehearsal), search.identities, plan)
                if length:
                    return SOLVABLE, length
        if depth == 0:
            return if_exhausted, 0
        depth -= 1
    return UNKNOWN, 0


@helper
def _copy(level: Position, edges: Edges, copied: Edges) -> None:
    for square in each(level.white | level.black):
        copied[square] = edges[square]


@helper
def _assume(level: Position, captor: Square, victim: Bitboard, edges: Edges, assumed: Edges) -> None:
    _copy(level, edges, assumed)
    assumed[captor] = victim


@helper
def _is_lost(level: Position, edges: Edges, scratch: Scratch) -> bool:
    return bool(narrow(level, level.white, edges, scratch)) or not _can_open_up(level, edges)


@helper
def _drop_losing_captures(level: Position, tries: int, search: PairingSearch) -> None:
    """Prune the starting capture graph: assume each capture in turn, and drop it if that makes the level unsolvable."""
    edges = search.first_graph
    assumed = search.graphs[0]
    has_changed = True
    while has_changed:
        has_changed = False
        for captor in each(level.white | level.black):
            for victim in each(edges[captor] & level.black):
                if tries <= 0:
                    return
                tries -= 1
                _assume(level, captor, bit(victim), edges, assumed)
                if _is_lost(level, assumed, search.scratch):
                    edges[captor] ^= bit(victim)
                    has_changed = True


@helper
def _never_vacated(level: Position) -> Bitboard:
    """Return the squares of pieces that can never move. Their captors stay there, so the squares stay blocked."""
    stuck = boxed_in(level, level.white | level.black)
    for _ in range(7):
        for pawn in each(level.pawns & stuck >> 8):
            if not strikes(PAWN, bit(pawn)) & level.floor:
                stuck |= bit(pawn)
    return stuck


@helper
def _most_constrained(level: Position, edges: Edges) -> Square:
    """Return the square of the piece with the fewest (but 2+) choices of victim, or -1. Not capturing is a choice."""
    best = -1
    fewest = 65
    for square in each(level.white | level.black):
        choices = count(edges[square] & level.black) + bool(edges[square] & level.white)
        if 1 < choices < fewest:
            best = square
            fewest = choices
    return best


@helper
def _can_open_up(level: Position, edges: Edges) -> bool:
    """Return whether every black piece can be reached if each piece makes all the captures that the graph allows."""
    arrived = level.white  # the pieces that White has become
    passable = vacant(level)
    visited = NOTHING
    while level.black & ~arrived:
        before = (arrived, passable, visited)
        for square in each(arrived):
            kind = kind_at(level, square)
            region = roam(kind, bit(square), passable)
            reach = strikes(kind, region)
            victims = reach & edges[square] & level.black
            may_take_team_mate = edges[square] & level.white and reach & visited  # which ends its own captures
            if region != bit(square) or victims or may_take_team_mate:
                passable |= bit(square)
            visited |= region
            arrived |= victims
        if (arrived, passable, visited) == before:
            return False
    return True


@helper
def _rehearse(level: Position, edges: Edges, random: np.uint64, identities: NDArray[np.int64], plan: Moves) -> int:
    """Try to play out the captures chosen in `edges` under the real rules, in a random order.

    Write the steps to `plan`, last step first, and return their number, or 0 if the attempt gets stuck.
    """
    position = level
    for square in each(level.white):
        identities[square] = square
    length = 0
    while position.black:
        if length == count(level.black ^ position.black) + _MOST_SIDE_STEPS:
            return 0
        random = scramble(random)
        empty = vacant(position)
        ready = NOTHING
        mobile = NOTHING
        for square in each(position.white):
            if in_reach(position, square, empty) & edges[identities[square]] & position.black:
                ready |= bit(square)
            if quiet_moves(kind_at(position, square), bit(square), empty):
                mobile |= bit(square)
        if ready:
            origin = any_of(ready, random)
            target = first(edges[identities[origin]])
            identities[target] = target
        elif mobile:
            origin = any_of(mobile, random)
            target = any_of(quiet_moves(kind_at(position, origin), bit(origin), empty), scramble(random))
            identities[target] = identities[origin]
        else:
            return 0
        plan[length] = 64 * origin + target
        length += 1
        position = play(position, origin, target)
    for step in range(length // 2):
        plan[step], plan[length - 1 - step] = plan[length - 1 - step], plan[step]
    return length
