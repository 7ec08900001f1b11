"""Move generation on bitboards, from the `MOVEMENTS` table. `rules` does the same in plain Python."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Kind
from ..moves import MOVEMENTS, Directions, Movement
from .bits import NOTHING, ONE, Bitboard, bit
from .jit import helper, inlined

_Moves: TypeAlias = Callable[[Movement, Bitboard, Bitboard], Bitboard]  # from origins and empty squares to targets

_FILE_A = np.uint64(0x0101010101010101)


@inlined
def _up(squares: Bitboard, ranks: int) -> Bitboard:
    return squares << np.uint64(8 * ranks) if ranks >= 0 else squares >> np.uint64(-8 * ranks)


@inlined
def _leftmost(files: int) -> Bitboard:
    return _FILE_A * (bit(files) - ONE)


@inlined
def _right(squares: Bitboard, files: int) -> Bitboard:
    return squares << np.uint64(files) & ~_leftmost(files)


@inlined
def _left(squares: Bitboard, files: int) -> Bitboard:
    return (squares & ~_leftmost(files)) >> np.uint64(files)


@inlined
def _step(directions: Directions, squares: Bitboard) -> Bitboard:
    reached = NOTHING
    for files, ranks in directions:
        reached |= _up(_left(squares, files) | _right(squares, files), ranks)
    return reached


@inlined
def _slide(directions: Directions, origins: Bitboard, empty: Bitboard) -> Bitboard:
    """Return the squares along each sliding direction, up to the first one that is blocked."""
    reached = NOTHING
    for files, ranks in directions:
        leftward = rightward = origins
        while leftward | rightward:
            leftward = _up(_left(leftward, files), ranks)
            rightward = _up(_right(rightward, files), ranks)
            reached |= leftward | rightward
            leftward &= empty
            rightward &= empty
    return reached


@inlined
def _capture_step(movement: Movement, origins: Bitboard, _empty: Bitboard) -> Bitboard:
    return _step(movement.captures, origins)


@inlined
def _quiet_step(movement: Movement, origins: Bitboard, _empty: Bitboard) -> Bitboard:
    return _step(movement.quiet, origins)


@inlined
def _capture_move(movement: Movement, origins: Bitboard, empty: Bitboard) -> Bitboard:
    return _slide(movement.captures, origins, empty) if movement.slides else _step(movement.captures, origins)


@inlined
def _quiet_move(movement: Movement, origins: Bitboard, empty: Bitboard) -> Bitboard:
    return _slide(movement.quiet, origins, empty) if movement.slides else _step(movement.quiet, origins)


@inlined
def _flood(movement: Movement, origins: Bitboard, empty: Bitboard) -> Bitboard:
    while True:
        grown = origins | _step(movement.quiet, origins) & empty
        if grown == origins:
            return origins
        origins = grown


@inlined
def _capture_after_flood(movement: Movement, origins: Bitboard, empty: Bitboard) -> Bitboard:
    return _step(movement.captures, _flood(movement, origins, empty))


@inlined
def _for_kind(kind: Kind, moves: _Moves, origins: Bitboard, empty: Bitboard) -> Bitboard:
    """Call `moves` with this piece kind's entry in `MOVEMENTS`. Branching on the kind lets it compile to bit shifts."""
    if kind == PAWN:
        return moves(MOVEMENTS[PAWN], origins, empty)
    if kind == KNIGHT:
        return moves(MOVEMENTS[KNIGHT], origins, empty)
    if kind == BISHOP:
        return moves(MOVEMENTS[BISHOP], origins, empty)
    if kind == ROOK:
        return moves(MOVEMENTS[ROOK], origins, empty)
    if kind == QUEEN:
        return moves(MOVEMENTS[QUEEN], origins, empty)
    return moves(MOVEMENTS[KING], origins, empty)


@inlined
def strikes(kind: Kind, squares: Bitboard) -> Bitboard:
    """Return where a piece on any of `squares` could capture with a single step or jump."""
    return _for_kind(kind, _capture_step, squares, NOTHING)


@inlined
def steps(kind: Kind, squares: Bitboard) -> Bitboard:
    """Return where a piece on any of `squares` could go with a single step or jump that captures nothing."""
    return _for_kind(kind, _quiet_step, squares, NOTHING)


@helper
def attacks(kind: Kind, origins: Bitboard, empty: Bitboard) -> Bitboard:
    """Return where a piece on any of `origins` could capture in one chess move."""
    return _for_kind(kind, _capture_move, origins, empty)


@helper
def quiet_moves(kind: Kind, origins: Bitboard, empty: Bitboard) -> Bitboard:
    """Return where a piece on any of `origins` could go in one chess move that captures nothing."""
    return _for_kind(kind, _quiet_move, origins, empty) & empty


@inlined
def roam(kind: Kind, origins: Bitboard, passable: Bitboard) -> Bitboard:
    """Return every square that a piece on `origins` can reach by non-capturing moves over `passable` squares."""
    return _for_kind(kind, _flood, origins, passable)


@helper
def strikes_after_roaming(kind: Kind, origins: Bitboard, passable: Bitboard) -> Bitboard:
    """Return where a piece on `origins` could capture after any number of non-capturing moves over `passable`."""
    return _for_kind(kind, _capture_after_flood, origins, passable)
