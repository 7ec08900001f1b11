"""Xiangqi move generation, as compiled functions.

A board is 90 signed bytes, positive for Red: a0 is 0, i0 is 8 and i9 is 89. A move is 90 * origin + target.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....game.kernels.jit import helper, kernel

Board: TypeAlias = NDArray[np.int8]
Moves: TypeAlias = NDArray[np.int16]

RED = 1
BLACK = -1
PAWN, ADVISOR, ELEPHANT, HORSE, CANNON, CHARIOT, GENERAL = range(1, 8)  # cheapest first
MAX_MOVES = 128  # a legal army has at most 119
MIRRORED = np.arange(90).reshape(10, 9)[:, ::-1].ravel()  # each square's image, left to right

_STRAIGHT = ((0, 1), (1, 0), (0, -1), (-1, 0))
_DIAGONAL = ((1, 1), (1, -1), (-1, -1), (-1, 1))


def _red_steps(kind: int, file: int, rank: int) -> list[tuple[int, int]]:
    """List a non-sliding Red piece's moves as (target, blocking square). An unblockable move gives its origin."""
    if kind == HORSE:
        offsets = [(2 * x + y * turn, 2 * y + x * turn, x, y) for x, y in _STRAIGHT for turn in (1, -1)]
    elif kind == ELEPHANT:
        offsets = [(2 * x, 2 * y, x, y) for x, y in _DIAGONAL if rank + 2 * y <= 4]
    elif kind == PAWN:
        offsets = [(x, y, 0, 0) for x, y in _STRAIGHT if y == 1 or (y == 0 and rank >= 5)]
    else:
        directions = {ADVISOR: _DIAGONAL, GENERAL: _STRAIGHT}.get(kind, ())
        offsets = [(x, y, 0, 0) for x, y in directions if 3 <= file + x <= 5 and rank + y <= 2]
    return [
        (9 * (rank + y) + file + x, 9 * (rank + leg_y) + file + leg_x)
        for x, y, leg_x, leg_y in offsets
        if 0 <= file + x < 9 and 0 <= rank + y < 10
    ]


def _tables() -> tuple[NDArray[np.int8], NDArray[np.int8], NDArray[np.int8]]:
    """Build the lookup tables of steps from each square, steps to each square, and straight rays. -1 ends each list."""
    steps = np.full((2, 8, 90, 9, 2), -1, np.int8)  # [is black, kind, origin] -> (target, leg)
    sources = np.full((2, 90, 24, 3), -1, np.int8)  # [is black, target] -> (origin, leg, kind), cheapest first
    rays = np.full((90, 4, 10), -1, np.int8)
    for kind in range(PAWN, GENERAL + 1):
        for origin in range(90):
            for index, (target, leg) in enumerate(_red_steps(kind, origin % 9, origin // 9)):
                free = np.count_nonzero(sources[0, target, :, 0] >= 0)
                steps[0, kind, origin, index] = (target, leg)
                steps[1, kind, 89 - origin, index] = (89 - target, 89 - leg)
                sources[0, target, free] = (origin, leg, kind)
                sources[1, 89 - target, free] = (89 - origin, 89 - leg, kind)
    for origin in range(90):
        for direction, (x, y) in enumerate(_STRAIGHT):
            line = [(origin % 9 + x * far, origin // 9 + y * far) for far in range(1, 10)]
            squares = [9 * rank + file for file, rank in line if 0 <= file < 9 and 0 <= rank < 10]
            rays[origin, direction, : len(squares)] = squares
    return steps, sources, rays


_STEPS, _SOURCES, _RAYS = _tables()


@helper
def reach(board: Board, origin: int, targets: Moves, with_guarded: bool) -> int:
    """Write the pseudo-legal destinations of the piece on `origin` into `targets`, and return how many there are.

    `with_guarded` adds the squares on which it guards a piece of its own side.
    """
    piece = board[origin]
    found = 0
    if abs(piece) in (CANNON, CHARIOT):
        for direction in range(4):
            screened = False
            for target in _RAYS[origin, direction]:
                if target < 0:
                    break
                if board[target] and abs(piece) == CANNON and not screened:
                    screened = True
                elif board[target] or not screened:
                    targets[found] = target
                    found += with_guarded or board[target] * piece <= 0
                    if board[target]:
                        break
        return found
    steps = _STEPS[int(piece < 0), abs(piece), origin]
    for index in range(8):
        target = steps[index, 0]
        leg = steps[index, 1]
        if target >= 0 and (with_guarded or board[target] * piece <= 0) and (leg == origin or not board[leg]):
            targets[found] = target
            found += 1
    return found


@helper
def cheapest_attacker(board: Board, square: int, side: int) -> int:
    """Return the kind of `side`'s cheapest piece that attacks `square`, or 0. Facing generals attack each other."""
    cheapest = 8
    sources = _SOURCES[int(side < 0), square]
    for index in range(len(sources)):
        origin = sources[index, 0]
        leg = sources[index, 1]
        kind = sources[index, 2]
        if origin < 0:
            break
        if board[origin] == side * kind and (leg == origin or not board[leg]):
            cheapest = min(cheapest, kind)
    for direction in range(4):
        passed = 0
        for origin in _RAYS[square, direction]:
            if origin < 0 or passed == 2:
                break
            kind = board[origin] * side
            if kind == (CANNON if passed else CHARIOT) or (not passed and kind == GENERAL == -side * board[square]):
                cheapest = min(cheapest, kind)
            passed += kind != 0
    return cheapest % 8


@helper
def general_of(board: Board, side: int) -> int:
    """The square of that side's general, or 0 if it is not in its palace."""
    for index in range(9):
        square = 9 * (index // 3) + 3 + index % 3
        square = square if side == RED else 89 - square
        if board[square] == side * GENERAL:
            return square
    return 0


@helper
def make(board: Board, move: int) -> int:
    """Make a move on `board` in place. Return the captured piece, or 0, which `unmake` needs."""
    captured = board[move % 90]
    board[move % 90] = board[move // 90]
    board[move // 90] = 0
    return int(captured)


@helper
def unmake(board: Board, move: int, captured: int) -> None:
    """Take back a move. `captured` is what `make` returned."""
    board[move // 90] = board[move % 90]
    board[move % 90] = captured


@helper
def write_legal_moves(board: Board, side: int, moves: Moves) -> int:
    """Write `side`'s legal moves into `moves`, and return how many. `board` is modified meanwhile, then restored."""
    found = 0
    general = general_of(board, side)
    for origin in range(90):
        if board[origin] * side > 0:
            start = found
            for index in range(start, start + reach(board, origin, moves[start:], False)):
                move = 90 * origin + moves[index]
                captured = make(board, move)
                moves[found] = move
                found += not cheapest_attacker(board, move % 90 if origin == general else general, -side)
                unmake(board, move, captured)
    return found


@kernel
def list_xiangqi_moves(boards: Board, sides: NDArray[np.int8], moves: Moves, ends: NDArray[np.int64]) -> None:
    """Write every board's legal moves into `moves`, back to back. `ends[i]` is set to where board i's moves end."""
    end = 0
    for row in range(len(boards)):
        end += write_legal_moves(boards[row], sides[row], moves[end:])
        ends[row] = end


@kernel
def replay_xiangqi_game(game: Moves, boards: Board, scratch: Moves) -> int:
    """From `boards[0]`, with Red to move, fill in the board after each move. Returns how many moves were legal."""
    for ply in range(len(game)):
        legal = False
        for index in range(write_legal_moves(boards[ply], BLACK if ply % 2 else RED, scratch)):
            legal |= scratch[index] == game[ply]
        if not legal:
            return ply
        for square in range(90):
            boards[ply + 1, square] = boards[ply, square]
        make(boards[ply + 1], game[ply])
    return len(game)


@kernel
def is_in_check(board: Board, side: int) -> bool:
    """Return whether `side` is in check. Two generals facing each other on an open file count as check."""
    return cheapest_attacker(board, general_of(board, side), -side) > 0
