"""How far a candidate is from the goal. It is 0 only if the candidate meets every wish, by exact measures."""

import math

import numpy as np
from numpy.typing import NDArray

from ..difficulty.exact import LoneTally, bits_of, measure_level
from ..difficulty.squads import CAREFUL_CHANCE, CHANCE, SOLUTIONS, SquadTally, measure_squad
from ..kernels.bits import Bitboard, bit, count, each
from ..kernels.jit import helper
from ..kernels.position import Position
from ..solver.routes import FAR
from .brief import Goal
from .lengths import ShortestSearch, Trail, lone_length, squad_length

_BLANK = 1000.0  # the distance of a board with no black piece, which any solvable level beats
_MARGIN = 1e-4  # keeps a figure in range when it is rounded, or summed in another order
_BITS_A_MOVE = 0.25  # what a move too many or too few counts for
_BITS_A_SPARE_PIECE = 2.0


@helper
def piece_count_distance(level: Position, region: Bitboard, goal: Goal) -> float:
    """Count the pieces that are missing, or too many of a kind. Infinite past the limits on pieces and obstacles."""
    pieces = count(level.black)
    obstacles = count(region & ~level.floor)
    if pieces > goal.most_pieces or not goal.fewest_obstacles <= obstacles <= goal.most_obstacles:
        return math.inf
    most_of_a_kind = math.ceil(goal.kind_share * max(pieces, goal.fewest_pieces))
    distance = max(goal.fewest_pieces - pieces, 0)
    for kind in range(6):
        allowed = max(most_of_a_kind, goal.white_pieces + 1) if kind == goal.used_kind else most_of_a_kind
        distance += max(count(level[kind] & level.black) - allowed, 0)
    return float(distance + (goal.used_kind >= 0 and not must_use(level, goal.used_kind)))


@helper
def must_use(level: Position, kind: int) -> bool:
    """Return whether every solution captures as this kind: White starts as it, or has too few pieces to end as all."""
    return not level.white & ~level[kind] or count(level[kind]) > count(level.white)


@helper
def lone_distance(level: Position, goal: Goal, room: float, tally: LoneTally, trail: Trail) -> tuple[float, int]:
    """Return the distance in bits, solutions and moves, and the states spent. Past `room` it stops adding up."""
    spent = measure_level(level, goal.states, tally)
    distance = _in_measures(level, tally.sums[0], goal) if spent <= goal.states else math.inf
    if level.black and distance < room and goal.most_moves < FAR:
        moves, states = lone_length(level, goal.states, tally, trail)
        distance += _in_moves(moves, goal)
        spent += states
    return distance, spent


@helper
def squad_distance(
    level: Position, goal: Goal, room: float, tally: SquadTally, shortest: ShortestSearch | None
) -> tuple[float, int]:
    """Do the same for a squad, which must be unsolvable without any one of its pieces."""
    spent = measure_squad(level, goal.states, tally)
    distance = _in_measures(level, tally.sums[0], goal) if spent <= goal.states else math.inf
    for piece in each(level.white):
        if level.black and distance < room:
            without_it = Position(*level[:6], level.white ^ bit(piece), level.black, level.floor)
            states = measure_squad(without_it, goal.states, tally)
            distance += _BITS_A_SPARE_PIECE * (states > goal.states or tally.sums[0, SOLUTIONS] > 0)
            spent += states
    if shortest is None:
        return distance, spent
    if level.black and distance < room:
        moves, states = squad_length(level, shortest)
        distance += _in_moves(moves, goal)
        spent += states
    return distance, spent


@helper
def _in_measures(level: Position, values: NDArray[np.float64], goal: Goal) -> float:
    """Bits out of range, careful bits missing, and half a bit for each doubling of unwanted solutions."""
    if not level.black:
        return _BLANK
    solutions = values[SOLUTIONS]
    if not solutions:
        return math.inf
    bits = bits_of(values[CHANCE])
    is_a_product = solutions == 1 and goal.white_pieces == 1  # one chain of divisions rounds the same anywhere
    lowest = goal.bits if is_a_product or goal.bits == 0 else goal.bits + _MARGIN
    distance = max(lowest - bits, bits - (goal.most_bits - _MARGIN), 0.0)
    distance += max(goal.careful_bits - bits_of(values[CAREFUL_CHANCE]), 0.0)
    if solutions > goal.most_solutions:
        distance += math.log2(solutions / goal.most_solutions) / 2
    return distance


@helper
def _in_moves(moves: int, goal: Goal) -> float:
    return math.inf if moves == FAR else _BITS_A_MOVE * max(goal.fewest_moves - moves, moves - goal.most_moves, 0)
