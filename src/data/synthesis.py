"""New solver-labelled levels, made from the ones at hand."""

import numpy as np

from ..game.board import BLACK, BOUNDARY, EMPTY, OBSTACLE, WHITE, Boards, Flags, is_black, is_white
from ..game.solver.api import Budget, solve_boards
from .levels import Levels

_NEAR_MISS_TRIES = 12
_RANKS, _FILES = np.divmod(np.arange(64), 8)
_ADJACENT = np.maximum(abs(_RANKS[:, None] - _RANKS), abs(_FILES[:, None] - _FILES)) == 1


def _pick_square(allowed: Flags, random: np.random.Generator) -> np.ndarray:
    """One allowed square for each board, uniformly."""
    return np.asarray((random.random(allowed.shape, np.float32) + allowed).argmax(axis=1))


def solution_positions(levels: Levels, budget: Budget, random: np.random.Generator) -> Levels:
    """Return, for each solvable level, one position part of the way through its solution."""
    boards = levels.boards[levels.labels]
    _, starts, lengths, moves = solve_boards(boards, budget=budget).outcomes
    stops = random.integers(1, np.maximum(lengths, 2)) * (lengths > 1)
    for step in range(stops.max(initial=0)):
        rows = np.flatnonzero(stops > step)
        origin, target = np.divmod(moves[starts[rows] + step], 64)
        mover = boards[rows, origin]
        taken = boards[rows, target]
        taken_as_white = np.where(taken >= BLACK, taken - (BLACK - WHITE), taken)
        boards[rows, target] = np.where(taken == EMPTY, mover, taken_as_white)
        boards[rows, origin] = EMPTY
    return Levels(boards, np.ones(len(boards), np.bool_))[stops > 0]


def walled_in(levels: Levels, budget: Budget, random: np.random.Generator) -> Levels:
    """Synthetic unsolvables: solvable levels with obstacles put around one black piece, where that is fatal."""
    boards = levels.boards[levels.labels]
    around = _ADJACENT[_pick_square(is_black(boards), random)]
    boards[around & ~is_white(boards) & (boards != BOUNDARY)] = OBSTACLE
    solutions = solve_boards(boards, budget=budget)
    playable = is_black(boards).any(axis=1)
    return Levels(boards, solutions.solvable)[solutions.decided & ~solutions.solvable & playable]


def redrawable_cells(boards: Boards) -> Boards:
    """Return the cell codes that the boards hold, less White and the boundary: a change brings no new kind of piece."""
    return np.setdiff1d(np.unique(boards), np.array([BOUNDARY, *range(WHITE, BLACK)], np.uint8))


def one_square_changed(boards: Boards, cells: Boards, random: np.random.Generator) -> Boards:
    """Return copies with one square redrawn from `cells`. It may come out as it was."""
    changed = boards.copy()
    squares = _pick_square(~is_white(changed) & (changed != BOUNDARY), random)
    changed[np.arange(len(changed)), squares] = random.choice(cells, len(changed))
    return changed


def near_misses(levels: Levels, budget: Budget, random: np.random.Generator) -> tuple[Levels, Levels]:
    """Return the levels that have a twin with one square changed and the other verdict, and then those twins."""
    solutions = solve_boards(levels.boards, budget=budget)
    originals = Levels(levels.boards, solutions.solvable)[solutions.decided]
    cells = redrawable_cells(levels.boards)
    twins = originals.boards.copy()
    found = np.zeros(len(originals), np.bool_)
    for _ in range(_NEAR_MISS_TRIES if len(cells) else 0):
        rows = np.flatnonzero(~found)
        changed = one_square_changed(originals.boards[rows], cells, random)
        playable = is_black(changed).any(axis=1) & is_white(changed).any(axis=1)
        rows = rows[playable]
        changed = changed[playable]
        solutions = solve_boards(changed, budget=budget)
        flipped = solutions.decided & (solutions.solvable != originals.labels[rows])
        twins[rows[flipped]] = changed[flipped]
        found[rows[flipped]] = True
    return originals[found], Levels(twins, ~originals.labels)[found]
