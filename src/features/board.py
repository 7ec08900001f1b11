"""Basic board features, from the original blog post: counts, walls, blocked pieces, and each square's content."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..game.board import BOUNDARY, KIND_NAMES, OBSTACLE, ROOK, SQUARE_NAMES, Boards
from ..game.kernels.bits import Bitboard, bit, count, each, first
from ..game.kernels.jit import helper, kernel
from ..game.kernels.movegen import roam
from ..game.kernels.position import boxed_in, holding, kind_at, position_of, vacant
from ..game.shapes import region_codes, shape_codes

Table: TypeAlias = NDArray[np.float32]  # [level, feature]

_SUMMARY = (
    "size",
    "obstacles",
    "walls",
    "longest_wall",
    "start_piece",
    "start_blocked",
    "end_states",
    "empty_squares",
    "empty_share",
    "black_share",
    "obstacle_share",
    *(f"black_{name}s" for name in KIND_NAMES),
)
_CELLS = tuple(f"cell_{name}" for name in SQUARE_NAMES)

NAMES = (*_SUMMARY, "shape", "orientation", *_CELLS)
CATEGORICAL = frozenset(("start_piece", "start_blocked", "shape", "orientation", *_CELLS))


def board_features(boards: Boards) -> Table:
    """Compute the basic board features, with a row for each board and a column for each of `NAMES`."""
    summary = np.empty((len(boards), len(_SUMMARY)), np.float32)
    _summarise_boards(boards, summary)
    return np.column_stack([summary, shape_codes(boards), region_codes(boards), boards]).astype(np.float32)


@kernel
def _summarise_boards(boards: Boards, table: Table) -> None:
    for index in range(len(boards)):
        level = position_of(boards[index])
        row = table[index]
        obstacles = holding(boards[index], OBSTACLE, BOUNDARY)
        size = count(level.floor | obstacles)
        row[0] = size
        row[1] = count(obstacles)
        row[2], row[3] = _walls(obstacles)
        row[4] = 0
        for square in each(level.white):  # with several white pieces, take the highest kind
            row[4] = max(row[4], kind_at(level, square))
        row[5] = boxed_in(level, level.white) == level.white
        row[6] = count(boxed_in(level, level.black))
        row[7] = count(vacant(level))
        row[8] = count(vacant(level)) / size
        row[9] = count(level.black) / size
        row[10] = count(obstacles) / size
        for kind in range(6):
            row[11 + kind] = count(level[kind] & level.black)


@helper
def _walls(obstacles: Bitboard) -> tuple[int, int]:
    """Return the number of walls and the size of the largest. A wall is an orthogonally connected set of obstacles."""
    walls = longest = 0
    while obstacles:
        wall = roam(ROOK, bit(first(obstacles)), obstacles)
        walls += 1
        longest = max(longest, count(wall))
        obstacles &= ~wall
    return walls, longest
