"""Features for other rules than the standard ones, from what the standard solver says of a level's twins.

A twin is the level with a few squares changed, so that under the standard rules it plays somewhat as the level does
under the others. The standard solver is hundreds of times as fast as the search that gives the labels, and it knows
nothing of the other rules. Under the standard rules these features would give the label away, so they are refused.
"""

import numpy as np

from ..game.board import (
    BLACK,
    BOUNDARY,
    EMPTY,
    OBSTACLE,
    PAWN,
    QUEEN,
    SPECIAL,
    WHITE,
    Boards,
    Flags,
    is_black,
    is_white,
)
from ..game.solver.api import Budget
from ..game.solver.labels import solvable_and_decided
from .board import Table

SPECIAL_NAMES = ("special_squares", "wins_if_open", "wins_if_walled")
PAWN_NAMES = ("wins_if_free_pawns_promote", "wins_if_nearly_free_pawns_promote", "wins_if_unwalled_pawns_promote")
QUEEN_NAMES = ("wins_with_one_queen",)

_BUDGET = Budget(states=2000, pairing_search=False)  # a twin that takes longer counts as lost
_A_WALL = 8  # in a count of the pieces above a pawn, a wall weighs more than a whole file of them


def opened(boards: Boards) -> Boards:
    """Return the twins in which each special square is empty."""
    return np.where(boards == SPECIAL, np.uint8(EMPTY), boards)


def special_square_features(boards: Boards) -> Table:
    """Count the special squares, and solve two twins: one where they are empty, and one where they are obstacles."""
    walled = np.where(boards == SPECIAL, np.uint8(OBSTACLE), boards)
    return np.column_stack([(boards == SPECIAL).sum(axis=1), _wins(opened(boards)), _wins(walled)]).astype(np.float32)


def pawn_features(boards: Boards) -> Table:
    """Solve three twins, in which the pawns that could walk to the top rank are queens.

    In the first, only those with nothing above them are. The second adds those behind one black piece, and the third
    all that are not behind a wall.
    """
    boards = opened(boards)
    in_the_way = _in_the_way(boards)
    is_pawn = (boards == WHITE + PAWN) | (boards == BLACK + PAWN)
    table = np.zeros((len(boards), len(PAWN_NAMES)), np.float32)
    lost = np.arange(len(boards))
    for column, most in enumerate((0, 1, _A_WALL - 1)):
        is_promoted = is_pawn[lost] & (in_the_way[lost] <= most)
        is_won = _wins(boards[lost] + np.uint8(QUEEN - PAWN) * is_promoted)
        table[lost[is_won], column:] = 1  # a queen can do all that a pawn can, so the later twins are won too
        lost = lost[~is_won]
    return table


def queen_features(boards: Boards) -> Table:
    """Say whether each level can be won as it is, or with any one of its pieces turned into a queen."""
    boards = opened(boards)
    is_won = _wins(boards)
    rows, squares = np.nonzero((is_white(boards) | is_black(boards)) & ~is_won[:, np.newaxis])
    twins = boards[rows]
    twins[np.arange(len(rows)), squares] = np.where(is_white(boards[rows, squares]), WHITE + QUEEN, BLACK + QUEEN)
    is_won[rows[_wins(twins)]] = True
    return is_won[:, np.newaxis].astype(np.float32)


def _in_the_way(boards: Boards) -> Boards:
    """Count, for each square, the black pieces between it and the board's top rank. A wall counts as `_A_WALL`."""
    from_the_top = boards.reshape(-1, 8, 8)[:, ::-1]  # [level, rank, file]
    is_on_the_board = np.logical_or.accumulate((from_the_top != BOUNDARY).any(axis=2), axis=1)  # [level, rank]
    is_wall = (from_the_top >= OBSTACLE) & is_on_the_board[:, :, np.newaxis]
    weights = is_black(from_the_top) + np.uint8(_A_WALL) * is_wall
    above = weights.cumsum(axis=1, dtype=np.uint8) - weights
    return np.asarray(above[:, ::-1].reshape(-1, 64))


def _wins(boards: Boards) -> Flags:
    solvable, _ = solvable_and_decided(boards, _BUDGET, threads=1, may_decide_more=True)
    return solvable
