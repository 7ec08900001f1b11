"""Detailed Xiangqi features: each piece's safety and mobility, and how each move changes them. Red is always to move.

A position or a move is encoded as a bag (a variable-length list) of indices into one embedding table. Saved models
depend on what the indices mean, so that must not change.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....game.kernels.jit import helper, kernel
from ..rules.movegen import BLACK, GENERAL, MAX_MOVES, Board, Moves, general_of, make, reach, unmake, write_legal_moves

Survey: TypeAlias = NDArray[np.int8]  # [row, square]
Indices: TypeAlias = NDArray[np.int32]

# Rows of a survey.
_CHEAPEST = 0  # Red's cheapest piece that bears on the square; Black's is in the next row
_ATTACKERS = 2  # how many of Red's do; likewise
_MOBILITY = 4
_EXPOSURE = 5
_ROWS = 6
# How exposed a piece is.
_LOOSE, _GUARDED, _CONTESTED, _OUTNUMBERED, _OUTVALUED, _HANGING = range(6)
_WORTH = np.array([0, 1, 2, 2, 4, 4, 9, 10])

# The number of values of each feature: the board's orientation, then each piece's square, danger and mobility.
PIECE_RANGES = (4, 15 * 90, 15 * 8 * 6, 15 * 18)
# The parts of `_move_facts`, in order, and one more.
MOVE_RANGES = (
    8 * 90,  # origin
    8 * 90,  # target
    8 * 19 * 17,  # step
    8 * 8 * 6 * 6,  # victim, and the piece's exposure before and after
    8 * 18 * 18,  # its mobility before and after
    11 * 11,  # what Red stands to lose, before and after
    11 * 11,  # and Black
    8 * 11,  # victim, against what Red then stands to lose
    17 * 17,  # change in each side's number of moves
    8 * 19 * 10,  # distance from the enemy general
    8 * 5,  # ways out of a check
    15 * 6 * 6,  # for each other piece whose exposure changes, from what to what
)
_PIECE_AT = np.cumsum((0, *PIECE_RANGES))
_MOVE_AT = np.cumsum((0, *MOVE_RANGES))
_MOST_PIECES = 32


class Bags(NamedTuple):
    """Lists of indices, one after another, as `torch.nn.EmbeddingBag` takes them."""

    indices: Indices
    starts: Indices


def survey_positions(boards: Board, views: NDArray[np.int64]) -> Bags:
    """Encode each board as a list of embedding indices. `views` (0 to 3) says how each was flipped and mirrored."""
    indices = np.empty(len(boards) * (1 + 3 * _MOST_PIECES), np.int32)
    starts = np.empty(len(boards), np.int32)
    count = _survey_xiangqi_positions(boards, views, np.empty((_ROWS, 90), np.int8), _move_list(), indices, starts)
    return Bags(indices[:count], starts)


def survey_moves(boards: Board, owners: NDArray[np.int64], moves: Moves) -> Bags:
    """Encode each move as a list of embedding indices. `owners` gives its board; a board's moves must be adjacent."""
    indices = np.empty(len(moves) * (len(MOVE_RANGES) + _MOST_PIECES), np.int32)
    starts = np.empty(len(moves), np.int32)
    before, after = np.empty((2, _ROWS, 90), np.int8)
    count = _survey_xiangqi_moves(np.array(boards), owners, moves, before, after, _move_list(), indices, starts)
    return Bags(indices[:count], starts)


def _move_list() -> Moves:
    return np.empty(MAX_MOVES, np.int16)


@helper
def _take_survey(board: Board, survey: Survey, targets: Moves) -> tuple[int, int, int, int]:
    """Fill `survey` with each piece's attackers, mobility and exposure to capture.

    Return the most material that Red could lose, the same for Black, and then Red's and Black's move counts.
    """
    for row in range(_ROWS):
        for square in range(90):
            survey[row, square] = 0
    for origin in range(90):
        piece = board[origin]
        if not piece:
            continue
        is_black = int(piece < 0)
        for index in range(reach(board, origin, targets, True)):
            target = targets[index]
            survey[_MOBILITY, origin] += board[target] * piece <= 0
            if board[target]:
                if not 0 < survey[_CHEAPEST + is_black, target] < abs(piece):
                    survey[_CHEAPEST + is_black, target] = abs(piece)
                survey[_ATTACKERS + is_black, target] += 1

    red_risk = black_risk = red_moves = black_moves = 0
    for square in range(90):
        if not board[square]:
            continue
        exposure, risk = _exposure(board, survey, square)
        survey[_EXPOSURE, square] = exposure
        if board[square] > 0:
            red_risk = max(red_risk, risk)
            red_moves += survey[_MOBILITY, square]
        else:
            black_risk = max(black_risk, risk)
            black_moves += survey[_MOBILITY, square]
    return red_risk, black_risk, red_moves, black_moves


@helper
def _exposure(board: Board, survey: Survey, square: int) -> tuple[int, int]:
    """Return the danger category of the piece on `square`, and roughly what material an exchange there loses."""
    own = int(board[square] < 0)
    guards = survey[_ATTACKERS + own, square]
    attackers = survey[_ATTACKERS + 1 - own, square]
    worth = _WORTH[abs(board[square])]
    attackers_worth = _WORTH[survey[_CHEAPEST + 1 - own, square]]
    if not attackers:
        return (_GUARDED if guards else _LOOSE), 0
    if not guards or abs(board[square]) == GENERAL:
        return _HANGING, worth
    if attackers_worth < worth:
        return _OUTVALUED, worth - attackers_worth
    return (_OUTNUMBERED, 1) if attackers > guards else (_CONTESTED, 0)


@kernel
def _survey_xiangqi_positions(
    boards: Board, views: NDArray[np.int64], survey: Survey, targets: Moves, indices: Indices, starts: Indices
) -> int:
    at = 0
    for row in range(len(boards)):
        board = boards[row]
        _take_survey(board, survey, targets)
        starts[row] = at
        indices[at] = views[row]
        at += 1
        for square in range(90):
            if board[square]:
                piece = board[square] + GENERAL
                attacker = survey[_CHEAPEST + int(board[square] > 0), square]
                indices[at] = _PIECE_AT[1] + 90 * piece + square
                indices[at + 1] = _PIECE_AT[2] + 6 * (8 * piece + attacker) + survey[_EXPOSURE, square]
                indices[at + 2] = _PIECE_AT[3] + 18 * piece + survey[_MOBILITY, square]
                at += 3
    return at


@kernel
def _survey_xiangqi_moves(
    boards: Board,
    owners: NDArray[np.int64],
    moves: Moves,
    before: Survey,
    after: Survey,
    targets: Moves,
    indices: Indices,
    starts: Indices,
) -> int:
    at = 0
    totals = (0, 0, 0, 0)
    for row in range(len(moves)):
        board = boards[owners[row]]
        if row == 0 or owners[row] != owners[row - 1]:
            totals = _take_survey(board, before, targets)
        move = moves[row]
        captured = make(board, move)
        starts[row] = at
        for part, fact in enumerate(_move_facts(board, move, -captured, totals, before, after, targets)):
            indices[at] = _MOVE_AT[part] + fact
            at += 1
        for square in range(90):
            was = before[_EXPOSURE, square]
            now = after[_EXPOSURE, square]
            if was != now and board[square] and square != move % 90:
                indices[at] = _MOVE_AT[-2] + 36 * (board[square] + GENERAL) + 6 * was + now
                at += 1
        unmake(board, move, captured)
    return at


@helper
def _move_facts(
    board: Board, move: int, victim: int, totals: tuple[int, ...], before: Survey, after: Survey, targets: Moves
) -> tuple[int, ...]:
    """Return the integer features of a move already made on `board`. `totals` is `_take_survey`'s result before it."""
    origin = move // 90
    target = move % 90
    kind = board[target]
    old_risk, old_threat, old_own_moves, old_foe_moves = totals
    risk, threat, own_moves, foe_moves = _take_survey(board, after, targets)
    freed = min(max(own_moves - old_own_moves, -8), 8) + 8
    cramped = min(max(foe_moves - old_foe_moves, -8), 8) + 8
    general = general_of(board, BLACK)
    evasions = min(write_legal_moves(board, BLACK, targets), 3) if after[_EXPOSURE, general] == _HANGING else 4
    return (  # each packs its parts into one number below its entry in MOVE_RANGES
        90 * kind + origin,
        90 * kind + target,
        17 * (19 * kind + target // 9 - origin // 9 + 9) + target % 9 - origin % 9 + 8,
        6 * (6 * (8 * kind + victim) + before[_EXPOSURE, origin]) + after[_EXPOSURE, target],
        18 * (18 * kind + before[_MOBILITY, origin]) + after[_MOBILITY, target],
        11 * old_risk + risk,
        11 * old_threat + threat,
        11 * victim + risk,
        17 * freed + cramped,
        10 * (19 * kind + target // 9 - general // 9 + 9) + abs(target % 9 - general % 9),
        5 * kind + evasions,
    )
