"""Which squares a chess piece attacks. Side 0 plays up the board."""

import numpy as np

from ....game.board import BISHOP, KING, KNIGHT, PAWN, ROOK, Kind, Square
from ....game.kernels.bits import NOTHING, Bitboard, bit
from ....game.kernels.jit import helper

_LINES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)])  # straight, then diagonal
_JUMPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]


def _leaps(steps: list[tuple[int, int]]) -> list[int]:
    targets = ([(square % 8 + file, square // 8 + rank) for file, rank in steps] for square in range(64))
    return [sum(1 << (8 * rank + file) for file, rank in each if 0 <= file < 8 and 0 <= rank < 8) for each in targets]


_PAWNS = np.array([_leaps([(-1, 1), (1, 1)]), _leaps([(-1, -1), (1, -1)])], np.uint64)
_KNIGHTS = np.array(_leaps(_JUMPS), np.uint64)
_KINGS = np.array(_leaps(_LINES.tolist()), np.uint64)


@helper
def attacks(side: int, kind: Kind, square: Square, occupied: Bitboard) -> Bitboard:
    """Return the squares that a piece attacks, up to and including any blocker. `side` matters only for pawns."""
    squares = NOTHING
    if kind == PAWN:
        squares = _PAWNS[side, square]
    elif kind == KNIGHT:
        squares = _KNIGHTS[square]
    elif kind == KING:
        squares = _KINGS[square]
    else:
        for line in range(4 if kind == BISHOP else 0, 4 if kind == ROOK else 8):
            file = square % 8 + _LINES[line, 0]
            rank = square // 8 + _LINES[line, 1]
            while 0 <= file < 8 and 0 <= rank < 8:
                squares |= bit(8 * rank + file)
                if occupied & bit(8 * rank + file):
                    break
                file = file + _LINES[line, 0]
                rank = rank + _LINES[line, 1]
    return squares


@helper
def between(one: Square, other: Square) -> Bitboard:
    """Return the squares strictly between two squares, or an empty bitboard if they share no rank, file or diagonal."""
    files = abs(one % 8 - other % 8)
    ranks = abs(one // 8 - other // 8)
    squares = NOTHING
    if max(files, ranks) > 1 and (files == ranks or files == 0 or ranks == 0):
        step = (other - one) // max(files, ranks)
        for square in range(one + step, other, step):
            squares |= bit(square)
    return squares
