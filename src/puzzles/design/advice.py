"""Suggests how to relax a design request that no search could meet, based on the closest level found."""

import math
from collections.abc import Iterator

import numpy as np

from ...game.board import Board, is_black
from .attempts import Design, finished
from .brief import CAREFUL_SHARE, Brief


def advice(nearest: Board, brief: Brief) -> str:
    """Return advice on how to change a design request (`brief`) that failed, and describe the closest level found."""
    pieces = int(is_black(nearest).sum())
    if not pieces:
        return "No solvable level turned up at all. Try another start, a larger board or fewer obstacles"
    (design,) = finished(nearest[np.newaxis], brief)
    if design is None:
        return "The nearest was too large to find its fewest moves. Try fewer pieces, or more obstacles"
    changes = "; and ".join(_changes(design, pieces, brief)) or "; or ".join(_other_causes(brief))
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


def _other_causes(brief: Brief) -> Iterator[str]:
    """Yield advice for a failed design request whose closest level had the right difficulty, moves and solutions."""
    if brief.uses:
        yield "more black pieces, as there must be enough of the kind to use that none can be left to last"
    if brief.white_pieces > 1:
        yield "fewer white pieces or more obstacles, in case one white piece was not needed"
    if brief.tidy:
        yield "more bits or fewer pieces, in case of a needless piece or wall, or a long walk"
    yield "more kinds of piece, in case too many were of one kind"
