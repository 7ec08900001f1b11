"""Basic Xiangqi features: which pieces are attacked and defended, before and after each move. Red is always to move."""

import numpy as np
from numpy.typing import NDArray

from ....game.kernels.jit import helper, kernel
from ..rules.movegen import BLACK, GENERAL, RED, Board, Moves, cheapest_attacker, general_of, make, reach, unmake

# A piece is described by two indices and a move by five, each into its own range of one embedding table.
PIECE_RANGES = (1, 15 * 90, 15 * 8 * 2)  # padding; kind and square; kind, attacker and guard
MOVE_RANGES = (8 * 90, 8 * 90, 8 * 8 * 8 * 2, 8 * 8 * 2, 8 * 8 * 2)
_PIECE_AT = np.cumsum(PIECE_RANGES)
_MOVE_AT = np.cumsum((0, *MOVE_RANGES))
_WORTH = np.array([0, 2, 2, 2, 4, 4, 9, 0])


def describe_pieces(boards: Board) -> NDArray[np.int64]:
    """Encode each board as embedding indices, two per piece. The result has shape [position, 64], padded with 0."""
    indices = np.zeros((len(boards), 64), np.int64)
    _describe_xiangqi_pieces(boards, indices)
    return indices


def describe_moves(boards: Board, owners: NDArray[np.int64], moves: Moves) -> NDArray[np.int64]:
    """Encode each move as five embedding indices, with shape [move, 5]. `owners` gives each move's row in `boards`."""
    indices = np.empty((len(moves), len(MOVE_RANGES)), np.int64)
    _describe_xiangqi_moves(np.array(boards), owners, moves, np.empty(32, np.int16), indices)
    return indices


@helper
def _safety(board: Board, square: int) -> int:
    """Return 2 * the kind of the cheapest attacker of the piece on `square` (0 if none), plus 1 if it is defended."""
    side = RED if board[square] > 0 else BLACK
    return 2 * cheapest_attacker(board, square, -side) + (cheapest_attacker(board, square, side) > 0)


@kernel
def _describe_xiangqi_pieces(boards: Board, indices: NDArray[np.int64]) -> None:
    for row in range(len(boards)):
        at = 0
        for square in range(90):
            if boards[row, square]:
                piece = boards[row, square] + GENERAL
                indices[row, at] = _PIECE_AT[0] + 90 * piece + square
                indices[row, at + 1] = _PIECE_AT[1] + 16 * piece + _safety(boards[row], square)
                at += 2


@kernel
def _describe_xiangqi_moves(
    boards: Board, owners: NDArray[np.int64], moves: Moves, targets: Moves, indices: NDArray[np.int64]
) -> None:
    for row in range(len(moves)):
        board = boards[owners[row]]
        move = moves[row]
        origin = move // 90
        target = move % 90
        kind = board[origin]
        safety_before = _safety(board, origin)
        captured = make(board, move)
        threatened = 0  # the best piece that could be won next
        for index in range(reach(board, target, targets, False)):
            victim = -board[targets[index]]
            if victim and (_WORTH[victim] > _WORTH[kind] or not cheapest_attacker(board, targets[index], BLACK)):
                threatened = max(threatened, victim)
        checks = cheapest_attacker(board, general_of(board, BLACK), RED) > 0
        indices[row, 0] = _MOVE_AT[0] + 90 * kind + origin
        indices[row, 1] = _MOVE_AT[1] + 90 * kind + target
        indices[row, 2] = _MOVE_AT[2] + 16 * (8 * kind - captured) + _safety(board, target)
        indices[row, 3] = _MOVE_AT[3] + 16 * kind + safety_before
        indices[row, 4] = _MOVE_AT[4] + 16 * kind + 2 * threatened + checks
        unmake(board, move, captured)
