"""Generates lookalikes: synthetic levels made by shuffling or editing the squares of the levels in a user's file."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..game.board import BLACK, BOUNDARY, OBSTACLE, SPECIAL, WHITE, Board, Boards, Square, checked, is_squad
from ..game.generator import check_draw
from ..game.kernels.bits import Bitboard, Words, bit, count, each, first, fraction, scramble
from ..game.kernels.jit import helper, kernel
from ..game.kernels.position import holding
from ..game.symmetry import family_keys
from ..runtime.files import digest

Method: TypeAlias = Literal["auto", "shuffles", "edits"]

MOST_EDITS = 3
_TRIES = 8  # to get a level that has a black piece, and is not the row itself


@dataclass(frozen=True, repr=False, eq=False)
class Lookalikes:
    """A `LevelSource` that makes each level by shuffling or editing a random one of `rows`.

    A shuffle permutes the row's squares, so it keeps the board's shape and its pieces. An edit changes the row in one
    to three steps, so it also keeps most of the arrangement.
    """

    rows: Boards
    edit_share: float = 0.0  # the others are shuffles

    def __repr__(self) -> str:
        return f"Lookalikes({digest(self.rows)}, {self.edit_share})"

    @property
    def squad_share(self) -> float:
        """The fraction of the generated levels that have several white pieces."""
        return float(is_squad(self.rows).mean())

    def generate(self, levels: int, seed: int, start: int = 0) -> Boards:
        """Generate `levels` boards, beginning at position `start` of the endless sequence that `seed` determines."""
        return self._made(levels, seed, start)[0]

    def origins(self, levels: int, seed: int, start: int = 0) -> Words:
        """Return a key for the source row of each level that `generate` makes from the same arguments.

        The key is a hash that is equal for shifts, flips and rotations of a board.
        """
        return family_keys(self.rows[self._made(levels, seed, start)[1]])

    def _made(self, levels: int, seed: int, start: int) -> tuple[Boards, NDArray[np.intp]]:
        check_draw(levels, seed)
        boards = np.empty((levels, 64), np.uint8)
        origins = np.empty(levels, np.intp)
        rows = checked(self.rows, may_be_special=True)
        _make_lookalikes(rows, self.edit_share, np.uint64(seed), start, boards, origins)
        return boards, origins


@kernel
def _make_lookalikes(
    rows: Boards, edit_share: float, seed: np.uint64, start: int, boards: Boards, origins: NDArray[np.intp]
) -> None:
    for index in range(len(boards)):
        board = boards[index]
        random, origins[index] = _below(scramble(seed) + np.uint64(start + index), len(rows))
        row = rows[origins[index]]
        random = scramble(random)
        is_edited = fraction(random) < edit_share
        for _ in range(_TRIES):
            for square in range(64):
                board[square] = row[square]
            random = _edit(board, rows, random) if is_edited else _shuffle(board, random)
            if holding(board, BLACK, OBSTACLE) and _differs(board, row):
                break


@helper
def _shuffle(board: Board, random: np.uint64) -> np.uint64:
    """Shuffle the squares inside the boundary in place (Fisher-Yates), and return the new random state."""
    left = _inside(board)
    for square in each(left):
        random, other = _any_square(random, left)
        board[square], board[other] = board[other], board[square]
        left ^= bit(square)
    return random


@helper
def _edit(board: Board, rows: Boards, random: np.uint64) -> np.uint64:
    """Change a board in place in one to three steps, and return the new random state.

    Each step swaps two squares, or fills one with a cell from any row. No step changes the number of white pieces, or
    of special squares.
    """
    inside = _inside(board)
    random, steps = _below(random, MOST_EDITS)
    for _ in range(1 + steps):
        random, square = _any_square(random, inside)
        random, donor = _below(random, len(rows))
        random, donated = _any_square(random, _inside(rows[donor]))
        random, other = _any_square(random, inside)
        random, is_swap = _below(random, 2)
        if is_swap or _class_of(board[square]) != _class_of(rows[donor, donated]):
            board[square], board[other] = board[other], board[square]
        else:
            board[square] = rows[donor, donated]
    return random


@helper
def _inside(board: Board) -> Bitboard:
    return ~holding(board, BOUNDARY, SPECIAL)


@helper
def _class_of(cell: int) -> int:
    """Return 1 for a white piece, 2 for a special square, and 0 for any other cell."""
    return (WHITE <= cell < BLACK) + 2 * (cell == SPECIAL)


@helper
def _differs(board: Board, row: Board) -> bool:
    differences = 0
    for square in range(64):
        differences += board[square] != row[square]
    return differences > 0


@helper
def _any_square(random: np.uint64, squares: Bitboard) -> tuple[np.uint64, Square]:
    random, skipped = _below(random, count(squares))
    for _ in range(skipped):
        squares &= squares - np.uint64(1)
    return random, first(squares)


@helper
def _below(random: np.uint64, limit: int) -> tuple[np.uint64, int]:
    random = scramble(random)
    return random, int(fraction(random) * limit)
