"""Plays the game one capture at a time, where a capture includes the non-capturing moves that lead up to it.

Another white piece may first step out of the way. This code knows only the rules and does no search, so a
neural-network player that uses it gets no help from the solver.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .board import BLACK, EMPTY, MOVE_NAMES, PAWN, WHITE, Board, Boards, Square, checked, is_black, is_white
from .kernels.bits import Words, bit, each
from .kernels.jit import helper, kernel
from .kernels.movegen import steps
from .kernels.position import Position, in_reach, kind_at, play, position_of, vacant
from .solver.routes import Moves, ends_of, write_route

_MOST_MOVES = 2 * 64 * 64  # two routes for each capture


class Captures(NamedTuple):
    """The captures that White can make on a batch of boards, ordered by board."""

    rows: NDArray[np.int64]  # the index of each capture's board
    moves: Moves  # 64 * the captor's square + the victim's

    def of(self, chosen: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Captures":
        """Return the captures that the index or mask selects."""
        return Captures(self.rows[chosen], self.moves[chosen])


def open_captures(boards: Boards) -> Captures:
    """Return every capture that White can make next on each board, after any number of non-capturing moves."""
    room = int(is_white(boards).sum(axis=1) @ is_black(boards).sum(axis=1))
    found = Captures(np.empty(room, np.int64), np.empty(room, np.uint16))
    return found.of(slice(_list_captures(checked(boards), *found)))


def after_captures(boards: Boards, captures: Captures) -> Boards:
    """Return one board for each of `captures`: the position after that capture is made."""
    positions = boards[captures.rows]
    _make_captures(positions, captures.moves)
    return positions


def chess_moves(board: Board, plan: Moves) -> list[str]:
    """Expand a sequence of captures into single chess moves, such as "c5e6". The captures are assumed to be legal."""
    moves = np.empty(_MOST_MOVES, np.uint16)
    length = _spell_out_captures(board, plan, np.empty(64, np.uint64), moves)
    return [MOVE_NAMES[move] for move in moves[:length].tolist()]


@helper
def _side_step(position: Position, origin: Square, target: Square) -> tuple[Square, Square]:
    """Find the shortest walk by which another white piece unblocks this capture, and return its (from, to) squares.

    If no such move is needed, or none helps, both squares are `origin`.
    """
    if not in_reach(position, origin, vacant(position)) & bit(target):
        for fellow in each(position.white ^ bit(origin)):
            seen = frontier = bit(fellow)
            while frontier:
                frontier = steps(kind_at(position, fellow), frontier) & vacant(position) & ~seen
                seen |= frontier
                for landing in each(frontier):
                    moved = play(position, fellow, landing)
                    if in_reach(moved, origin, vacant(moved)) & bit(target):
                        return fellow, landing
    return origin, origin


@kernel
def _list_captures(boards: Boards, rows: NDArray[np.int64], moves: Moves) -> int:
    found = 0
    for row in range(len(boards)):
        position = position_of(boards[row])
        for origin in each(position.white):
            direct = in_reach(position, origin, vacant(position))
            for target in each(in_reach(position, origin, position.floor & ~position.black) & position.black):
                if direct & bit(target) or _side_step(position, origin, target)[0] != origin:
                    rows[found] = row
                    moves[found] = 64 * origin + target
                    found += 1
    return found


@kernel
def _make_captures(boards: Boards, moves: Moves) -> None:
    for row in range(len(boards)):
        board = boards[row]
        origin, target = ends_of(moves[row])
        fellow, landing = _side_step(position_of(board), origin, target)
        board[fellow], board[landing] = board[landing], board[fellow]
        board[origin] = EMPTY
        board[target] -= BLACK - WHITE


@kernel
def _spell_out_captures(board: Board, plan: Moves, layers: Words, moves: Moves) -> int:
    position = position_of(board)
    length = 0
    for capture in plan:
        origin, target = ends_of(capture)
        fellow, landing = _side_step(position, origin, target)
        if fellow != origin:
            length += _write_walk(position, fellow, landing, layers, moves[length:])
            position = play(position, fellow, landing)
        length += write_route(position, origin, target, layers, moves[length:])
        position = play(position, origin, target)
    return length


@helper
def _write_walk(position: Position, origin: Square, landing: Square, layers: Words, moves: Moves) -> int:
    """Write into `moves` the non-capturing moves from `origin` to `landing`, and return how many there are."""
    if kind_at(position, origin) != PAWN:
        with_a_victim = Position(*position[:7], position.black | bit(landing), position.floor)
        return write_route(with_a_victim, origin, landing, layers, moves)
    length = (landing - origin) // 8
    for step in range(length):
        square = origin + 8 * step
        moves[step] = 64 * square + square + 8
    return length
