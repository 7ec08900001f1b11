"""Best-first search over whole positions, for squads (levels with several white pieces) and shortest solutions.

A successor is a capture together with the walk that leads up to it. Squads add every single move, since a piece
may have to step aside or take a team-mate. For a shortest solution this is A*; otherwise it heads for the
fewest black pieces and treats other moves as detours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.bits import bit, count, each
from ...kernels.graph import Edges
from ...kernels.jit import helper
from ...kernels.movegen import attacks, quiet_moves
from ...kernels.narrowing import Scratch, link_relaxed, narrow, new_scratch
from ...kernels.position import Position, kind_at, play, vacant
from ..routes import FAR, Moves, capture_distances
from ..verdict import SOLVABLE, UNKNOWN, UNSOLVABLE
from .bound import Assignment, moves_at_least, new_assignment, prepare_bound
from .frontier import Frontier, add, arrival, clear, is_full, new_frontier, pop, position_at, push

_DETOUR = 2  # what a move that takes no black piece costs, counted in black pieces


class BestFirstSearch(NamedTuple):
    """The working memory of a search, reused from level to level."""

    frontier: Frontier
    assignment: Assignment
    distances: NDArray[np.int32]
    edges: Edges
    scratch: Scratch


def new_best_first_search(states: int) -> BestFirstSearch:
    """Allocate the working memory for a best-first search that stores up to `states` positions."""
    return BestFirstSearch(
        new_frontier(states), new_assignment(), np.zeros(64, np.int32), np.zeros(64, np.uint64), new_scratch()
    )


@helper
def solve_best_first(level: Position, shortest: bool, search: BestFirstSearch, plan: Moves) -> tuple[int, int]:
    """Solve a level by best-first search. Write the solution to `plan` in reverse; return (verdict, step count)."""
    frontier = search.frontier
    clear(frontier)
    prepare_bound(level, search.assignment)
    add(frontier, level, -1, 0, 0, 0)
    while not is_full(frontier):  # a full frontier drops successors, so an empty heap would prove nothing
        node, priority = pop(frontier)
        if node < 0:
            return UNSOLVABLE, 0
        position = position_at(frontier, node, level.floor)
        parent, _, cost = arrival(frontier, node)
        if not position.black:
            return _trace(frontier, node, plan)
        if shortest:
            # Bounds are computed here, not on arrival, because most queued positions never come up.
            bound = cost + moves_at_least(position, search.assignment)
            if bound > priority:
                if bound < FAR:
                    push(frontier, node, bound)
                continue
        if node == 0 or _is_irreversible(position_at(frontier, parent, level.floor), position):
            link_relaxed(position, search.edges)
            if narrow(position, position.white, search.edges, search.scratch):
                continue
        _expand(position, node, cost, priority if shortest else 0, shortest, search)
    return UNKNOWN, 0


@helper
def _is_irreversible(before: Position, after: Position) -> bool:
    return count(vacant(before)) != count(vacant(after)) or before.pawns != after.pawns


@helper
def _expand(position: Position, node: int, cost: int, at_least: int, shortest: bool, search: BestFirstSearch) -> None:
    empty = vacant(position)
    for origin in each(position.white):
        capture_distances(position, origin, empty | bit(origin), search.distances)
        targets = position.black
        if count(position.white) > 1:
            kind = kind_at(position, origin)
            targets |= quiet_moves(kind, bit(origin), empty) | attacks(kind, bit(origin), empty) & position.white
        for target in each(targets):
            if not position.black & bit(target):
                child_cost = cost + (1 if shortest else _DETOUR)
            elif search.distances[target] < FAR:
                child_cost = cost + (search.distances[target] if shortest else 0)
            else:
                continue
            child = play(position, origin, target)
            priority = max(at_least, child_cost + count(child.black))
            add(search.frontier, child, node, 64 * origin + target, child_cost, priority)


@helper
def _trace(frontier: Frontier, node: int, plan: Moves) -> tuple[int, int]:
    length = 0
    while node:
        if length == len(plan):
            return UNKNOWN, 0
        node, plan[length], _ = arrival(frontier, node)
        length += 1
    return SOLVABLE, length
