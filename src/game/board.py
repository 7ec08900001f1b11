"""Board types and helpers. A board is 64 one-byte cell codes (a1 is 0, h1 is 7, h8 is 63); a batch is [n, 64]."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import LevelError

Board: TypeAlias = NDArray[np.uint8]  # [64]
Boards: TypeAlias = NDArray[np.uint8]  # [n, 64]
Flags: TypeAlias = NDArray[np.bool_]  # [n]
Square: TypeAlias = int
Kind: TypeAlias = int

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
KIND_LETTERS = "PNBRQK"
KIND_NAMES = ("pawn", "knight", "bishop", "rook", "queen", "king")

# A piece's code is its colour plus its kind. Bundles depend on these values.
EMPTY = 0
WHITE = 1
BLACK = 7
OBSTACLE = 13
BOUNDARY = 14
SPECIAL = 15  # a square whose meaning other rules give. The standard rules have none, and their kernels see a wall
CELL_LETTERS = ".PNBRQKpnbrqkxX"  # under the standard rules
ALL_LETTERS = CELL_LETTERS + "o"

SQUARE_NAMES = tuple(file + rank for rank in "12345678" for file in "abcdefgh")
MOVE_NAMES = tuple(origin + target for origin in SQUARE_NAMES for target in SQUARE_NAMES)  # by 64 * origin + target


def parse_square(name: str) -> Square:
    """Convert a square's name, such as "c3" or "C3", to its index. An invalid name raises `LevelError`."""
    if name.lower() not in SQUARE_NAMES:
        raise LevelError(f"{name!r} is not a square; squares run from a1 to h8")
    return SQUARE_NAMES.index(name.lower())


def parse_kind(letter: str) -> Kind:
    """Convert a piece letter, such as "N" or "n", to its kind code. An invalid letter raises `LevelError`."""
    if len(letter) != 1 or letter.upper() not in KIND_LETTERS:
        raise LevelError(f"{letter!r} is not a piece; use one of {', '.join(KIND_LETTERS)}")
    return KIND_LETTERS.index(letter.upper())


def start_in_words(piece: str | None, square: str | None) -> str:
    """Describe White's starting piece and square for a message, as in " for a knight on c3". Either may be None."""
    words = f" for a {KIND_NAMES[parse_kind(piece)]}" if piece else ""
    return f"{words} on {square}" if square else words


def kind_of(cell: int) -> Kind:
    """Return the kind (`PAWN` to `KING`) of the piece with this cell code. The cell must hold a piece."""
    return (int(cell) - WHITE) % 6


def named(board: Board, squares: Iterable[Square] | NDArray[np.intp]) -> str:
    """Describe what stands on these squares, such as "the rook on c4 and the wall on d2".

    A list of four or more is shortened to the first two "and N more".
    """
    things = ((KIND_NAMES[kind_of(board[at])] if board[at] < OBSTACLE else "wall", at) for at in squares)
    *others, last = [f"the {thing} on {SQUARE_NAMES[at]}" for thing, at in things] or [""]
    if len(others) > 2:
        return f"{others[0]}, {others[1]} and {len(others) - 1} more"
    return " and ".join([*others, last])


def is_white(cells: Boards) -> Flags:
    """Return which cells hold a white piece, in the shape of `cells`."""
    return (cells >= WHITE) & (cells < BLACK)


def is_black(cells: Boards) -> Flags:
    """Return which cells hold a black piece, in the shape of `cells`."""
    return (cells >= BLACK) & (cells < OBSTACLE)


def piece_counts(boards: Boards) -> NDArray[np.intp]:
    """Return, for each board, how many pieces of either colour it has."""
    return np.asarray(np.count_nonzero((boards >= WHITE) & (boards < OBSTACLE), axis=1))


def has_pawn(boards: Boards) -> Flags:
    """Return, for each board, whether it has a pawn of either colour."""
    return np.asarray(((boards == WHITE + PAWN) | (boards == BLACK + PAWN)).any(axis=1))


def is_squad(boards: Boards) -> Flags:
    """Return, for each board, whether White has more than one piece."""
    return np.asarray(is_white(boards).sum(axis=1) > 1)


def checked(boards: NDArray[Any], may_be_special: bool = False) -> Boards:
    """Validate boards and return them as a contiguous array, safe for compiled code that does no bounds checks."""
    if boards.dtype != np.uint8 or boards.ndim != 2 or boards.shape[1] != 64:
        raise LevelError(f"boards must be uint8 of shape [n, 64], not {boards.dtype} {list(boards.shape)}")
    highest = SPECIAL if may_be_special else BOUNDARY
    if boards.max(initial=0) > highest:
        raise LevelError(f"cell codes run from 0 to {highest}, but one is {boards.max()}")
    # One memory layout means one compiled version of each kernel.
    if not (boards.flags.c_contiguous and boards.flags.writeable):
        boards = boards.copy()
    if not is_white(boards).view(np.uint64).any(axis=1).all():  # eight cells at a time
        raise LevelError("a board has no white piece")
    return boards
