"""The design search's cost function: a candidate level's distance from the goal, 0 if it meets every requirement."""

import math

import numpy as np
from numpy.typing import NDArray

from ...game.board import Square
from ...game.difficulty.exact import LoneTally, bits_of, measure_level
from ...game.difficulty.squads import CAREFUL_CHANCE, CHANCE, SOLUTIONS, SquadTally, measure_squad
from ...game.kernels.bits import NOTHING, Bitboard, bit, count, each
from ...game.kernels.jit import helper
from ...game.kernels.position import Position
from ...game.solver.routes import FAR
from .brief import LONGEST_WALK, Goal
from .lengths import Lengths, ShortestSearch, Trail, lone_length, squad_length

_BLANK = 1000.0  # the distance of a board with no black piece, which any solvable level beats
_MARGIN = 1e-4  # keeps a figure in range when it is rounded, or summed in another order
_BITS_A_MOVE = 0.25  # what a move too many or too few counts for
_BITS_A_SPARE_PIECE = 2.0
_BITS_A_NEEDLESS_THING = 0.6
_BITS_FOR_THE_ENDING = 0.6
_SAME_CHANCE = 1e-3  # a smaller change is a thousandth of a bit, which no player could feel
_STATES_A_REMOVAL = 2  # what setting up a measure costs


@helper
def piece_count_distance(level: Position, region: Bitboard, goal: Goal) -> float:
    """Return the penalty for a level's piece counts: 1 for each black piece too few, or too many of one kind.

    It adds 1 if the goal's required kind can be avoided. It is infinite if there are too many pieces, or the number of
    obstacles is out of range.
    """
    pieces = count(level.black)
    obstacles = count(region & ~level.floor)
    if pieces > goal.most_pieces or not goal.fewest_obstacles <= obstacles <= goal.most_obstacles:
        return math.inf
    most_of_a_kind = math.ceil(goal.kind_share * max(pieces, goal.fewest_pieces))
    distance = max(goal.fewest_pieces - pieces, 0)
    for kind in range(6):
        allowed = max(most_of_a_kind, goal.white_pieces + 1) if kind == goal.used_kind else most_of_a_kind
        distance += max(count(level[kind] & level.black) - allowed, 0)
    return float(distance + (goal.used_kind >= 0 and not must_use(level, goal)))


@helper
def must_use(level: Position, goal: Goal) -> bool:
    """Return whether every solution must make a capture while White is the kind of piece that the goal names."""
    pieces = level[goal.used_kind]
    if goal.becomes:
        return count(pieces & level.black) > count(level.white)
    return not level.white & ~pieces or count(pieces) > count(level.white)


@helper
def lone_distance(
    level: Position, region: Bitboard, goal: Goal, room: float, tally: LoneTally, trail: Trail
) -> tuple[float, int]:
    """Return how far a level with one white piece is from the goal, and the states spent on measuring it.

    It stops early once the distance reaches `room`, since the search will then reject the level anyway.
    """
    spent = measure_level(level, goal.states, tally)
    distance = _in_measures(level, tally.sums[0], goal) if spent <= goal.states else math.inf
    chance, solutions = tally.sums[0, CHANCE], tally.sums[0, SOLUTIONS]
    if level.black and distance < room and (goal.most_moves < FAR or goal.is_tidy):
        lengths, states = lone_length(level, goal, tally, trail)
        distance += _in_moves(lengths, goal)
        spent += states
    for square in each(_removable(level, region, goal)):
        if distance < room:
            states = measure_level(_without(level, square), goal.states, tally)
            distance += _in_clutter(states > goal.states, tally.sums[0], chance, solutions)
            spent += states + _STATES_A_REMOVAL
    return distance, spent


@helper
def squad_distance(
    level: Position, region: Bitboard, goal: Goal, room: float, tally: SquadTally, shortest: ShortestSearch | None
) -> tuple[float, int]:
    """Return how far a level with several white pieces is from the goal, and the states spent on measuring it.

    Each white piece that is not needed adds to the distance. It stops early once the distance reaches `room`.
    """
    spent = measure_squad(level, goal.states, tally)
    distance = _in_measures(level, tally.sums[0], goal) if spent <= goal.states else math.inf
    chance, solutions = tally.sums[0, CHANCE], tally.sums[0, SOLUTIONS]
    for piece in each(level.white):
        if level.black and distance < room:
            without_it = Position(*level[:6], level.white ^ bit(piece), level.black, level.floor)
            states = measure_squad(without_it, goal.states, tally)
            distance += _BITS_A_SPARE_PIECE * (states > goal.states or tally.sums[0, SOLUTIONS] > 0)
            spent += states
    for square in each(_removable(level, region, goal)):
        if distance < room:
            states = measure_squad(_without(level, square), goal.states, tally)
            distance += _in_clutter(states > goal.states, tally.sums[0], chance, solutions)
            spent += states + _STATES_A_REMOVAL
    if shortest is None:
        return distance, spent
    if level.black and distance < room:
        lengths, states = squad_length(level, shortest)
        distance += _in_moves(lengths, goal)
        spent += states
    return distance, spent


@helper
def _in_measures(level: Position, values: NDArray[np.float64], goal: Goal) -> float:
    """Return the penalty for a difficulty out of range, being too easy for a careful player, or too many solutions."""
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
def _in_moves(lengths: Lengths, goal: Goal) -> float:
    if lengths.moves == FAR:
        return math.inf
    distance = _BITS_A_MOVE * max(goal.fewest_moves - lengths.moves, lengths.moves - goal.most_moves, 0)
    if goal.is_tidy:
        distance += _BITS_A_MOVE * max(lengths.longest_walk - LONGEST_WALK, 0)
    if goal.last_kind >= 0 and lengths.last_kinds != 1 << goal.last_kind:
        distance += _BITS_FOR_THE_ENDING
    return distance


@helper
def _removable(level: Position, region: Bitboard, goal: Goal) -> Bitboard:
    """Return the pieces and walls to try removing, if the goal forbids any that make no difference to the puzzle."""
    walls = NOTHING if goal.spare_walls else region & ~level.floor
    return level.black | walls if goal.is_tidy and level.black else NOTHING


@helper
def _without(level: Position, square: Square) -> Position:
    rest = ~bit(square)
    kinds = (level[0] & rest, level[1] & rest, level[2] & rest, level[3] & rest, level[4] & rest, level[5] & rest)
    return Position(*kinds, level.white, level.black & rest, level.floor | bit(square))


@helper
def _in_clutter(is_unknown: bool, values: NDArray[np.float64], chance: float, solutions: float) -> float:
    """Return a penalty if a piece or wall is needless or could not be checked, and otherwise 0.

    `values` are the level's measures with it removed. `chance` and `solutions` are those with it in place.
    """
    is_clutter = is_unknown or is_needless(chance, solutions, values[CHANCE], values[SOLUTIONS])
    return _BITS_A_NEEDLESS_THING * is_clutter


@helper
def is_needless(chance: float, solutions: float, chance_without: float, solutions_without: float) -> bool:
    """Return whether a piece or wall is needless: without it the level is solvable, no easier, and no less unique."""
    return 0 < solutions_without <= solutions and chance_without <= chance * (1 + _SAME_CHANCE)
