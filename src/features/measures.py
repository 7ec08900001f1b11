"""Features that the solver computes, such as difficulty. They reveal solvability, so only win-rate models use them."""

import numpy as np

from ..game.board import Boards, is_black
from ..game.difficulty.exact import measure
from ..game.difficulty.sampled import sample_bits
from ..game.solver.api import Budget, solve_boards
from ..game.symmetry import board_ids
from .board import Table

NAMES = ("bits", "careful_bits", "log_bits", "log_solutions", "fewest_moves", "quiet_moves")

_EXACT_STATES = 2000
_SOLVING = Budget(states=20_000)
_SHORTENING = Budget(states=2000, pairing_search=False)
_SAMPLE_STEPS = 6000
_MOST_BITS = 16.0  # for a level that no sampled game wins, or that has no solution
_MANY_SOLUTIONS = 20.0  # log2 of the solution count assumed for a level that is too large to count


def solver_measures(boards: Boards) -> Table:
    """Compute the solver's features, as [level, column of `NAMES`]. Levels too large to measure get estimates."""
    _, firsts, level_of_row = np.unique(board_ids(boards), return_index=True, return_inverse=True)
    boards = boards[firsts]  # measure each distinct level once; the data has a row for each attempt
    solutions = solve_boards(boards, 1, budget=_SOLVING)
    table = np.zeros((len(boards), len(NAMES)), np.float32)
    table[:, :3] = _MOST_BITS, _MOST_BITS, np.log2(1 + _MOST_BITS)
    rows = np.flatnonzero(solutions.solvable)
    if len(rows):
        table[rows] = _of_solvable(boards[rows], solutions.outcomes.lengths[rows])
    return table[level_of_row]


def _of_solvable(boards: Boards, lengths: np.ndarray) -> Table:
    bits, careful_bits, ways, is_exact = measure(boards, _EXACT_STATES, threads=1)
    log_solutions = np.log2(ways, out=np.full(len(boards), _MANY_SOLUTIONS), where=is_exact)
    if not is_exact.all():
        sampled = sample_bits(boards[~is_exact], 1.0, 0, _SAMPLE_STEPS, _SAMPLE_STEPS, threads=1)
        bits[~is_exact] = careful_bits[~is_exact] = np.nan_to_num(sampled, nan=_MOST_BITS)
    shortest = solve_boards(boards, 1, shortest=True, budget=_SHORTENING)
    moves = np.where(shortest.solvable, shortest.outcomes.lengths, lengths)
    quiet_moves = moves - is_black(boards).sum(axis=1)
    columns = (bits, careful_bits, np.log2(1 + bits), log_solutions.clip(max=_MANY_SOLUTIONS), moves, quiet_moves)
    return np.column_stack(columns).astype(np.float32)
