"""A board as bitboards, and the moves of its pieces."""

from typing import NamedTuple

import numpy as np

from ..board import BISHOP, BLACK, KING, KNIGHT, OBSTACLE, PAWN, QUEEN, ROOK, WHITE, Board, Kind, Square
from .bits import NOTHING, Bitboard, Words, bit, each, scramble
from .jit import helper
from .movegen import steps, strikes, strikes_after_roaming


class Position(NamedTuple):
    """A board as bitboards. The first six are the kinds of piece, of both colours, so `position[ROOK]` works."""

    pawns: Bitboard
    knights: Bitboard
    bishops: Bitboard
    rooks: Bitboard
    queens: Bitboard
    kings: Bitboard
    white: Bitboard
    black: Bitboard
    floor: Bitboard  # every square that is neither an obstacle nor boundary


@helper
def holding(board: Board, lowest: int, past: int) -> Bitboard:
    """Return the squares whose cell code is in range(lowest, past)."""
    squares = NOTHING
    for square in range(64):
        squares |= np.uint64(lowest <= board[square] < past) << np.uint64(square)
    return squares


@helper
def _plane(board: Board, place: int) -> Bitboard:
    """Return a bitboard of the squares whose cell code has bit number `place` set."""
    squares = NOTHING
    for square in range(64):
        squares |= np.uint64(board[square] >> place & 1) << np.uint64(square)
    return squares


@helper
def _coded(planes: tuple[Bitboard, ...], lowest: int, past: int) -> Bitboard:
    """Return the squares whose cell code is in a range, given a bitboard for each of the code's four bits."""
    squares = NOTHING
    for code in range(lowest, past):
        matching = ~NOTHING
        for place in range(4):
            matching &= planes[place] if code >> place & 1 else ~planes[place]
        squares |= matching
    return squares


@helper
def _pieces(planes: tuple[Bitboard, ...], kind: Kind) -> Bitboard:
    return _coded(planes, WHITE + kind, WHITE + kind + 1) | _coded(planes, BLACK + kind, BLACK + kind + 1)


@helper
def position_of(board: Board) -> Position:
    """Return the bitboards of a board of 64 cell codes."""
    planes = (_plane(board, 0), _plane(board, 1), _plane(board, 2), _plane(board, 3))
    return Position(
        _pieces(planes, PAWN),
        _pieces(planes, KNIGHT),
        _pieces(planes, BISHOP),
        _pieces(planes, ROOK),
        _pieces(planes, QUEEN),
        _pieces(planes, KING),
        _coded(planes, WHITE, BLACK),
        _coded(planes, BLACK, OBSTACLE),
        _coded(planes, 0, OBSTACLE),
    )


@helper
def pack(position: Position, words: Words) -> None:
    """Write a position into `words` as eight bitboards. The floor (non-wall squares) is constant, so it is omitted."""
    for word in range(8):
        words[word] = position[word]


@helper
def unpack(words: Words, floor: Bitboard) -> Position:
    """Rebuild a position from the bitboards that `pack` wrote, and the level's `floor` (its non-wall squares)."""
    return Position(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], floor)


@helper
def vacant(position: Position) -> Bitboard:
    """Return a bitboard of the empty squares: those with no piece and no wall."""
    return position.floor & ~(position.white | position.black)


@helper
def kind_at(position: Position, square: Square) -> Kind:
    """Return the kind of piece on a square. An empty one reads as a pawn."""
    here = bit(square)
    return (
        KNIGHT * bool(position.knights & here)
        + BISHOP * bool(position.bishops & here)
        + ROOK * bool(position.rooks & here)
        + QUEEN * bool(position.queens & here)
        + KING * bool(position.kings & here)
    )


@helper
def _carried(pieces: Bitboard, origin: Bitboard, landing: Bitboard) -> Bitboard:
    return pieces & ~origin | landing if pieces & origin else pieces


@helper
def play(position: Position, origin: Square, target: Square) -> Position:
    """Return the position after the white piece on `origin` goes to `target`."""
    start = bit(origin)
    end = bit(target)
    landing = end & vacant(position)  # after a capture, the square keeps the kind that it had
    return Position(
        _carried(position.pawns, start, landing),
        _carried(position.knights, start, landing),
        _carried(position.bishops, start, landing),
        _carried(position.rooks, start, landing),
        _carried(position.queens, start, landing),
        _carried(position.kings, start, landing),
        position.white & ~start | end,
        position.black & ~end,
        position.floor,
    )


@helper
def fingerprint(position: Position) -> np.uint64:
    """Return a 64-bit hash of a position's pieces. It ignores walls, so compare it only within one level."""
    word = scramble(scramble(position.black) ^ position.white)
    word = scramble(word ^ (position.knights | position.rooks | position.kings))
    word = scramble(word ^ (position.bishops | position.rooks))
    return scramble(word ^ (position.queens | position.kings))


@helper
def in_reach(position: Position, square: Square, passable: Bitboard) -> Bitboard:
    """Return where the piece on `square` could capture after any number of non-capturing moves over `passable`."""
    return strikes_after_roaming(kind_at(position, square), bit(square), passable)


@helper
def boxed_in(position: Position, pieces: Bitboard) -> Bitboard:
    """Return the subset of `pieces` that can never move, because walls or the board's edge block every direction."""
    boxed = NOTHING
    for square in each(pieces):
        kind = kind_at(position, square)
        if not (steps(kind, bit(square)) | strikes(kind, bit(square))) & position.floor:
            boxed |= bit(square)
    return boxed
