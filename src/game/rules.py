"""The rules, move by move, written to be obviously right rather than fast.

This module replays solutions, referees the browser game, and is what the kernels are tested against. Other rules
(see `variants`) build on it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

from ..errors import LevelError
from .board import ALL_LETTERS, KIND_LETTERS, SQUARE_NAMES, Board, Square
from .moves import MOVEMENTS

Grid: TypeAlias = str  # 64 letters from a1 to h8: compoundFEN's, with "." for an empty square

WHITE_PIECES = "PNBRQK"
BLACK_PIECES = "pnbrqk"
WALLS = "xX"

_WHITE_PIECE = re.compile(f"[{WHITE_PIECES}]")


def grid_of(board: Board) -> Grid:
    """Convert a board to a string of 64 letters, from a1 to h8, with "." for an empty square."""
    return "".join([ALL_LETTERS[cell] for cell in board.tolist()])


def destinations(grid: Grid, piece: str, origin: Square) -> Iterator[Square]:
    """Yield where `piece` could go from `origin` in one move. It may capture either colour."""
    for ray, may_walk, may_capture in _rays(piece, origin):
        for square in ray:
            if grid[square] != ".":
                if may_capture and grid[square] not in WALLS:
                    yield square
                break
            if may_walk:
                yield square


@cache
def _rays(piece: str, origin: Square) -> list[tuple[list[Square], bool, bool]]:
    """List a piece's directions on an empty frame: the squares in each, and whether it may walk or capture there."""
    movement = MOVEMENTS[KIND_LETTERS.index(piece)]
    distances = range(1, 8 if movement.slides else 2)
    rays = []
    for direction in dict.fromkeys(movement.quiet + movement.captures):
        files, rank_step = direction
        for file_step in sorted({-files, files}):
            places = [(origin % 8 + steps * file_step, origin // 8 + steps * rank_step) for steps in distances]
            ray = [8 * rank + file for file, rank in places if 0 <= file < 8 and 0 <= rank < 8]
            rays.append((ray, direction in movement.quiet, direction in movement.captures))
    return rays


def white_squares(grid: Grid) -> list[Square]:
    """Return the squares of White's pieces."""
    return [found.start() for found in _WHITE_PIECE.finditer(grid)]


def legal_moves(grid: Grid) -> list[str]:
    """Return every move that White has, written like `c5e6`."""
    return [
        SQUARE_NAMES[origin] + SQUARE_NAMES[target]
        for origin in white_squares(grid)
        for target in destinations(grid, grid[origin], origin)
    ]


def is_legal(grid: Grid, move: str) -> bool:
    """Return whether a move such as "c5e6" is legal. This is faster than listing all the legal moves."""
    if move[:2] not in SQUARE_NAMES or move[2:] not in SQUARE_NAMES:
        return False
    origin, target = squares_of(move)
    return grid[origin] in WHITE_PIECES and target in destinations(grid, grid[origin], origin)


@cache
def squares_of(move: str) -> tuple[Square, Square]:
    """Return the origin and the target of a move written like `c5e6`."""
    return SQUARE_NAMES.index(move[:2]), SQUARE_NAMES.index(move[2:])


@cache
def squares_passed(move: str) -> tuple[str, ...]:
    """Return the names of the squares that a sliding move passes over. A step or a jump passes over none."""
    origin, target = squares_of(move)
    for ray, _, _ in _rays("Q", origin):
        if target in ray:
            return tuple(SQUARE_NAMES[square] for square in ray[: ray.index(target)])
    return ()


def play(grid: Grid, move: str) -> Grid:
    """Return the grid after a move that is known to be legal."""
    origin, target = squares_of(move)
    cells = list(grid)
    cells[target] = grid[origin] if grid[target] == "." else grid[target].upper()
    cells[origin] = "."
    return "".join(cells)


def is_cleared(grid: Grid) -> bool:
    """Return whether no black piece is left."""
    return not any(piece in grid for piece in BLACK_PIECES)


def replay(grid: Grid, moves: Iterable[str]) -> list[Grid]:
    """Play the moves, and return every position from the start to the end. An illegal move raises `LevelError`."""
    history = [grid]
    for number, move in enumerate(moves, start=1):
        if is_cleared(history[-1]) or not is_legal(history[-1], move):
            raise LevelError(f"move {number}, {move!r}, is not legal")
        history.append(play(history[-1], move))
    return history


def wins(grid: Grid, moves: Iterable[str]) -> bool:
    """Return whether the moves are legal and capture every black piece. A level with no black piece can't be won."""
    try:
        return not is_cleared(grid) and is_cleared(replay(grid, moves)[-1])
    except LevelError:
        return False
