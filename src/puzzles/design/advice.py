"""What to ask for in place of a brief that no search could meet. It comes from the level that got nearest."""

import math
from collections.abc import Iterator

import numpy as np

from ...game.board import EMPTY, Board, is_black, is_white
from ...game.kernels.position import position_of
from ...game.solver.api import solve_boards
from .attempts import Design, finished
from .brief import CAREFUL_SHARE, Brief
from .distance import must_use


def advice(nearest: Board, brief: Brief) -> str:
    """Return sentences that say what to change, and describe the nearest level."""
    pieces = int(is_black(nearest).sum())
    if not pieces:
        return "No solvable level turned up at all. Try another start, a larger board or fewer obstacles"
    (design,) = finished(nearest[np.newaxis], brief)
    if design is None:
        return "The nearest was too large to find its fewest moves. Try fewer pieces, or more obstacles"
    changes = "; and ".join([*_changes(design, pieces, brief), *_changes_of_pieces(nearest, brief)])
    untidy = "more bits or fewer pieces, as the nearest had a needless piece or wall, or a long walk"
    changes = changes or (untidy if brief.tidy else "more kinds of piece, as too many were of one kind")
    return (
        f"Try {changes}. The nearest: bits {design.difficulty:.1f}, careful bits {design.careful_bits:.1f} "
        f"({brief.goal.careful_bits:.1f} needed), solutions {design.solutions:,}, moves {len(design.moves)}, "
        f"black pieces {pieces} ({brief.goal.fewest_pieces} needed): {design.fen}"
    )


def _changes(design: Design, pieces: int, brief: Brief) -> Iterator[str]:
    goal = brief.goal
    reached = min(design.difficulty, design.careful_bits / CAREFUL_SHARE)
    if pieces < goal.fewest_pieces:
        yield f"{pieces} black pieces, as those with more were unsolvable, or too open to measure exactly"
    if reached < goal.bits:
        yield f"{math.floor(reached)} bits, or a larger board with more pieces and kinds"
    elif design.difficulty >= goal.most_bits:
        yield f"{math.floor(design.difficulty)} bits"
    if not goal.fewest_moves <= len(design.moves) <= goal.most_moves:
        yield f"a range of moves that includes {len(design.moves)}"
    if brief.unique and design.solutions > 1:
        yield "allowing more than one solution"


def _changes_of_pieces(nearest: Board, brief: Brief) -> Iterator[str]:
    if brief.uses and not must_use(position_of(nearest), brief.goal):
        yield "more black pieces, as there must be enough of the kind to use that none can be left to last"
    if brief.white_pieces > 1 and _has_a_spare_piece(nearest):
        yield "fewer white pieces, or more obstacles and kinds, as one white piece was not needed"


def _has_a_spare_piece(squad: Board) -> bool:
    team = np.flatnonzero(is_white(squad))
    without_each = np.tile(squad, (len(team), 1))
    without_each[np.arange(len(team)), team] = EMPTY
    return bool(solve_boards(without_each).solvable.any())
