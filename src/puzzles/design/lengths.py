"""Finds the length of a candidate level's shortest solutions, for the design search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...game.difficulty.exact import LoneTally, onward_captures
from ...game.kernels.bits import Words, bit, count, first
from ...game.kernels.jit import helper
from ...game.kernels.position import Position, in_reach, kind_at, play, vacant
from ...game.solver.best_first.frontier import size
from ...game.solver.best_first.search import BestFirstSearch, new_best_first_search, solve_best_first
from ...game.solver.routes import FAR, MAX_MOVES, Moves, capture_distances, ends_of, write_route
from ...game.solver.verdict import SOLVABLE
from .brief import Goal

_STEPS_A_STATE = 4  # a step along a solution is this much cheaper than a state


class Lengths(NamedTuple):
    """The length of a level's shortest solution, its most moves between captures, and the kinds it can capture last.

    If the design goal is tidy, the last two fields cover all shortest solutions. Otherwise they may cover only some.
    """

    moves: int
    longest_walk: int  # from one capture to the next, that one included
    last_kinds: int  # a bit for each kind of piece that a shortest solution captures last


class Trail(NamedTuple):
    """The stack of the depth-first search in `lone_length`, as arrays indexed by depth."""

    left: Words
    untried: Words
    moves: NDArray[np.int64]
    longest_walks: NDArray[np.int64]
    distances: NDArray[np.int32]  # [depth, victim]


class ShortestSearch(NamedTuple):
    """The working memory of `squad_length`."""

    search: BestFirstSearch
    plan: Moves
    route: Moves
    layers: Words


def new_trail() -> Trail:
    """Allocate the working arrays for `lone_length`, which finds the length of a level's shortest solution."""
    left, untried = np.zeros((2, 64), np.uint64)
    moves, longest_walks = np.zeros((2, 64), np.int64)
    return Trail(left, untried, moves, longest_walks, np.zeros((64, 64), np.int32))


def new_shortest_search(states: int) -> ShortestSearch:
    """Allocate the working memory for `squad_length`, a shortest-solution search of up to `states` positions."""
    plan, route = np.empty((2, MAX_MOVES), np.uint16)
    return ShortestSearch(new_best_first_search(states), plan, route, np.empty(64, np.uint64))


@helper
def lone_length(level: Position, goal: Goal, tally: LoneTally, trail: Trail) -> tuple[Lengths, int]:
    """Find the shortest solutions of a level with one white piece. Return their `Lengths`, and the states searched.

    `measure_level` must have just filled `tally` for this level: only captures that it found to be winning are
    followed. If there are too many of them, the length is `FAR`.
    """
    start = first(level.white)
    trail.left[0] = level.black
    trail.untried[0] = in_reach(level, start, vacant(level)) & level.black
    trail.moves[0] = 0
    capture_distances(level, start, level.floor & ~level.black, trail.distances[0])
    fewest = FAR
    longest_walk = last_kinds = 0
    depth = 0
    for step in range(_STEPS_A_STATE * goal.states):
        while not trail.untried[depth]:
            if depth == 0:
                return Lengths(fewest, longest_walk, last_kinds), step // _STEPS_A_STATE
            depth -= 1
        victim = first(trail.untried[depth])
        trail.untried[depth] ^= bit(victim)
        left = trail.left[depth] ^ bit(victim)
        moves = trail.moves[depth] + trail.distances[depth, victim]
        walk = max(trail.longest_walks[depth], trail.distances[depth, victim])
        if not left:
            if moves < fewest:
                fewest = moves
                longest_walk = last_kinds = 0
            if moves == fewest:
                longest_walk = max(longest_walk, walk)
                last_kinds |= 1 << kind_at(level, victim)
        elif moves + count(left) < fewest + goal.is_tidy:  # a tidy level's ties count too
            reach = onward_captures(level, victim, left, tally)
            if not reach:
                continue
            depth += 1
            trail.left[depth] = left
            trail.untried[depth] = reach
            trail.moves[depth] = moves
            trail.longest_walks[depth] = walk
            position = Position(*level[:6], bit(victim), left, level.floor)
            capture_distances(position, victim, level.floor & ~left, trail.distances[depth])
    return Lengths(FAR, 0, 0), goal.states


@helper
def squad_length(level: Position, shortest: ShortestSearch) -> tuple[Lengths, int]:
    """Find a shortest solution of a level with several white pieces. Return its `Lengths`, and the states searched.

    If no solution is found, the length is `FAR`.
    """
    verdict, steps = solve_best_first(level, True, shortest.search, shortest.plan)
    moves = walk = longest_walk = last_kinds = 0
    for step in range(steps - 1, -1, -1):
        origin, target = ends_of(shortest.plan[step])
        length = write_route(level, origin, target, shortest.layers, shortest.route)
        moves += length
        walk += length
        if level.black & bit(target):
            longest_walk = max(longest_walk, walk)
            last_kinds = 1 << kind_at(level, target)
            walk = 0
        level = play(level, origin, target)
    return Lengths(moves if verdict == SOLVABLE else FAR, longest_walk, last_kinds), size(shortest.search.frontier)
