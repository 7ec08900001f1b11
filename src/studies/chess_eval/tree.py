"""Adapts a chess board and an evaluation function to the interface that the search and the UCI engine use."""

from collections.abc import Sequence

import chess
import numpy as np

from ...errors import LevelError
from ..search import Option
from .inputs.positions import CENTIPAWNS, Evaluate, pieces_of
from .inputs.tactics import SLOTS
from .records import parse_fen

_ODD_BUT_PLAYABLE = chess.STATUS_TOO_MUCH_MATERIAL | chess.STATUS_IMPOSSIBLE_CHECK


class ChessTree:
    """The search's interface to a chess game. It plays moves on `board` in place, and scores them with `evaluate`."""

    def __init__(self, evaluate: Evaluate, board: chess.Board) -> None:
        self._evaluate = evaluate
        self._board = board
        self.play = board.push
        self.undo = board.pop
        self.in_check = board.is_check

    @property
    def side(self) -> int:
        """The side to move: 1 for White, and -1 for Black."""
        return 1 if self._board.turn == chess.WHITE else -1

    @property
    def legal_moves(self) -> list[chess.Move]:
        """The legal moves, in python-chess's order."""
        return list(self._board.generate_legal_moves())

    def name_of(self, move: chess.Move) -> str:
        """Return the move in UCI notation, such as `e2e4`."""
        return move.uci()

    def ruling(self) -> int | None:
        """Return -1 if the side to move is mated, 0 for a draw (any repetition counts), or None if play goes on."""
        board = self._board
        if not any(board.generate_legal_moves()):
            return -1 if board.is_check() else 0
        is_repeat = board.halfmove_clock >= 4 and board.is_repetition(2)
        return 0 if is_repeat or board.halfmove_clock >= 100 or board.is_insufficient_material() else None

    def options(self) -> list[Option]:
        """Return every legal move with its evaluation, best first."""
        return sorted(self._evaluated(self.legal_moves), key=lambda option: -option.value)

    def captures(self) -> list[Option]:
        """Return the evaluated queen promotions and captures that don't clearly lose material, biggest victim first."""
        board = self._board
        pushes = board.generate_legal_moves(board.pawns, chess.BB_BACKRANKS & ~board.occupied)
        captures = (
            move
            for move in board.generate_legal_captures()
            if worth_at(board, move.from_square) <= max(worth_at(board, move.to_square), CENTIPAWNS[0])
            or not board.is_attacked_by(not board.turn, move.to_square)
        )
        moves = [move for move in (*pushes, *captures) if move.promotion in (None, chess.QUEEN)]
        moves.sort(key=lambda move: (-worth_at(board, move.to_square), worth_at(board, move.from_square)))
        return self._evaluated(moves) if moves else []

    def _evaluated(self, moves: list[chess.Move]) -> list[Option]:
        before = pieces_of(self._board)
        pieces = np.array([pieces_after(self._board, before, move) for move in moves], np.uint64)
        leads = self._evaluate(pieces, np.full(len(moves), not self._board.turn)) - 0.5
        options = list(map(Option, moves, (self.side * leads).tolist()))
        # A selective search trusts these values, so it must not depend on the evaluation to notice a mate.
        board = self._board
        checking = _checking_squares(board)
        for option in options:
            move = option.move
            if checking[board.piece_type_at(move.from_square)] >> move.to_square & 1 and board.gives_checkmate(move):
                option.value = 0.5
        return options


def _checking_squares(board: chess.Board) -> dict[chess.PieceType | None, int]:
    """Map each piece type to a bitboard of the squares it might give check from. Discovered checks are ignored."""
    king = board.king(not board.turn) or 0
    jumps = chess.BB_KNIGHT_ATTACKS[king]
    diagonals = chess.BB_DIAG_ATTACKS[king][chess.BB_DIAG_MASKS[king] & board.occupied]
    lines = chess.BB_RANK_ATTACKS[king][chess.BB_RANK_MASKS[king] & board.occupied]
    lines |= chess.BB_FILE_ATTACKS[king][chess.BB_FILE_MASKS[king] & board.occupied]
    pawns = chess.BB_PAWN_ATTACKS[not board.turn][king] | chess.BB_BACKRANKS
    return dict(zip(chess.PIECE_TYPES, (pawns, jumps, diagonals, lines, diagonals | lines, 0), strict=True))


def set_up(evaluate: Evaluate, fen: str | None, moves: Sequence[str]) -> ChessTree:
    """Build a search tree from a UCI `position` command's FEN and moves. A bad FEN or move raises `ValueError`."""
    board = chess.Board() if fen is None else parse_fen(fen, _ODD_BUT_PLAYABLE)
    if max(board.occupied_co[colour].bit_count() for colour in chess.COLORS) > SLOTS:
        raise LevelError(f"a side has more than {SLOTS} pieces")
    for move in moves:
        board.push_uci(move)
    return ChessTree(evaluate, board)


def pieces_after(board: chess.Board, before: list[int], move: chess.Move) -> list[int]:
    """Return the 12 bitboards after `move`, given those `before` it. For speed, quiet moves skip playing on `board`."""
    kind = board.piece_type_at(move.from_square)
    target = 1 << move.to_square
    if kind in (None, chess.KING) or move.promotion or board.occupied & target or move.to_square == board.ep_square:
        board.push(move)
        after = pieces_of(board)
        board.pop()
        return after
    after = before.copy()
    after[kind - 1 if board.turn == chess.WHITE else kind + 5] ^= target | 1 << move.from_square
    return after


def worth_at(board: chess.Board, square: chess.Square) -> int:
    """Return the value in centipawns of the piece on `square`, or 0 for a king or an empty square."""
    kind = board.piece_type_at(square)
    return CENTIPAWNS[kind - 1] if kind else 0
