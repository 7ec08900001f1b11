"""Picks a move with any evaluation. Mates and draws come from the rules, never from the evaluation.

A value is for the side to move: its winning chance less a half, or about 1 for a mate, more if it is sooner.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import chess
import numpy as np

from .positions import CENTIPAWNS, Chances, Evaluate, pieces_of

MATE = 1.0
MATE_STEP = 0.001
_CAPTURE_PLIES = 8  # how far past the last ply captures and checks are played out


class OutOfTimeError(Exception):
    """Unwinds a search once its `must_stop` is true."""


class Choice(NamedTuple):
    """A move, and its value for the side that makes it."""

    move: chess.Move
    value: float


@dataclass
class Search:
    """`must_stop` is asked at every node of alpha-beta; if it is true, `choose` raises `OutOfTimeError`."""

    evaluate: Evaluate
    must_stop: Callable[[], bool] = lambda: False

    def choose(self, board: chess.Board, plies: int = 0, moves: list[chess.Move] | None = None) -> Choice:
        """With 0 plies, the best successor board. Else alpha-beta, which a check extends by a ply."""
        board = board.copy()
        choices = sorted(self._successors(board, moves or list(board.legal_moves), 0), key=lambda c: -c.value)
        if not plies or choices[0].value == MATE - MATE_STEP:
            return choices[0]
        best = Choice(choices[0].move, -MATE)
        for move, _ in choices:  # in this order, the evaluation also breaks the search's ties
            value = self._after(board, move, plies, 0, best.value, MATE)
            if value > best.value:
                best = Choice(move, value)
        return best

    def _successors(self, board: chess.Board, moves: list[chess.Move], ply: int) -> list[Choice]:
        """Scores them all in one batch."""
        pieces = []
        ruled = []
        for move in moves:
            board.push(move)
            pieces.append(pieces_of(board))
            ruled.append(_by_the_rules(board, ply + 1))
            board.pop()
        values = -self._values(pieces, not board.turn)
        return [
            Choice(move, value if rule is None else -rule)
            for move, value, rule in zip(moves, values.tolist(), ruled, strict=True)
        ]

    def _values(self, pieces: list[list[int]], turn: chess.Color) -> Chances:
        lead = self.evaluate(np.array(pieces, np.uint64), np.full(len(pieces), turn)) - 0.5
        return lead if turn == chess.WHITE else -lead

    def _after(self, board: chess.Board, move: chess.Move, plies: int, ply: int, alpha: float, beta: float) -> float:
        board.push(move)
        is_extended = plies > 0 and ply < 2 * plies and board.is_check()  # the second test ends runs of checks
        plies_left = plies if is_extended else plies - 1
        value = -self._alpha_beta(board, plies_left, ply + 1, -beta, -alpha)
        board.pop()
        return value

    def _alpha_beta(self, board: chess.Board, plies: int, ply: int, alpha: float, beta: float) -> float:
        if self.must_stop():
            raise OutOfTimeError
        if (rule := _by_the_rules(board, ply)) is not None:
            return rule
        if plies > 0 or (board.is_check() and plies > -_CAPTURE_PLIES):
            best = -MATE
            moves = list(board.legal_moves)
        else:  # it may stand pat
            best = float(self._values([pieces_of(board)], board.turn)[0])
            moves = [] if best >= beta or plies <= -_CAPTURE_PLIES else _sound_captures(board)
        if plies > 0:
            moves = [move for move, _ in sorted(self._successors(board, moves, ply), key=lambda c: -c.value)]
        for move in moves:
            best = max(best, self._after(board, move, plies, ply, max(alpha, best), beta))
            if best >= beta:
                break
        return best


def worth_at(board: chess.Board, square: chess.Square) -> int:
    """In centipawns; 0 for a king or an empty square."""
    kind = board.piece_type_at(square)
    return CENTIPAWNS[kind - 1] if kind else 0


def _sound_captures(board: chess.Board) -> list[chess.Move]:
    """Queenings, and captures that don't plainly give more than they take. The biggest come first."""
    pushes = board.generate_legal_moves(board.pawns, chess.BB_BACKRANKS & ~board.occupied)
    captures = (
        move
        for move in board.generate_legal_captures()
        if worth_at(board, move.from_square) <= max(worth_at(board, move.to_square), CENTIPAWNS[0])
        or not board.is_attacked_by(not board.turn, move.to_square)
    )
    moves = (move for move in (*pushes, *captures) if move.promotion in (None, chess.QUEEN))
    return sorted(moves, key=lambda move: (-worth_at(board, move.to_square), worth_at(board, move.from_square)))


def _by_the_rules(board: chess.Board, ply: int) -> float | None:
    """A position that has come up before counts as a draw, since whoever wanted it once can ask again."""
    if not any(board.generate_legal_moves()):
        return ply * MATE_STEP - MATE if board.is_check() else 0.0
    is_repeat = board.halfmove_clock >= 4 and board.is_repetition(2)
    return 0.0 if is_repeat or board.halfmove_clock >= 100 or board.is_insufficient_material() else None
