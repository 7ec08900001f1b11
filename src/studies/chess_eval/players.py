"""Everything that can pick a move, and the game as the match runner sees it."""

from collections.abc import Callable
from typing import TypeAlias

import chess
import numpy as np

from ...errors import LevelError
from ..search import best_move
from .inputs.positions import Evaluate
from .records import parse_move
from .tree import ChessTree, worth_at

Player: TypeAlias = Callable[[chess.Board], chess.Move]


class Game:
    """A third repetition, or fifty moves without a capture or a pawn move, draws without a claim."""

    def __init__(self) -> None:
        self.board = chess.Board()

    @property
    def side(self) -> int:
        """To move: 1 for White, and -1 for Black."""
        return 1 if self.board.turn == chess.WHITE else -1

    @property
    def legal_moves(self) -> list[chess.Move]:
        """A new list each time, in python-chess's order."""
        return list(self.board.legal_moves)

    def play(self, move: chess.Move) -> None:
        """The move is not checked."""
        self.board.push(move)

    def result(self) -> int | None:
        """The winner, 0 for a draw, or None while the game goes on."""
        if self.board.is_checkmate():
            return -self.side
        is_draw = self.board.is_game_over() or self.board.is_repetition() or self.board.is_fifty_moves()
        return 0 if is_draw else None

    def in_check(self) -> bool:
        """Whether the side to move is."""
        return self.board.is_check()

    def name_of(self, move: chess.Move) -> str:
        """In SAN."""
        return self.board.san(move)

    def read_move(self, text: str) -> chess.Move:
        """The legal move that a person has typed."""
        if move := parse_move(self.board, text):
            return move
        raise LevelError(f"{text!r} is not a legal move, or is ambiguous")

    def drawn(self, bottom_side: int) -> str:
        """As text, with coordinates."""
        ranks = [f"{8 - index}  {rank[::bottom_side]}" for index, rank in enumerate(str(self.board).splitlines())]
        return "\n".join([*ranks[::bottom_side], f"   {'a b c d e f g h'[::bottom_side]}"])


def searching_player(evaluate: Evaluate, plies: int = 0, seconds: float | None = None) -> Player:
    """With 0 plies and no `seconds`, it takes the move whose position evaluates best."""
    return lambda board: best_move(ChessTree(evaluate, board), plies, seconds)


def random_player(random: np.random.Generator) -> Player:
    """Every legal move is as likely as any other."""

    def choose(board: chess.Board) -> chess.Move:
        moves = list(board.legal_moves)
        return moves[random.integers(len(moves))]

    return choose


def greedy_player(random: np.random.Generator) -> Player:
    """Mates if it can, else takes the biggest piece, and else moves at random."""

    def gain(board: chess.Board, move: chess.Move) -> tuple[bool, int, float]:
        return board.gives_checkmate(move), worth_at(board, move.to_square), random.random()

    return lambda board: max(board.legal_moves, key=lambda move: gain(board, move))
