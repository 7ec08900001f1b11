"""Chess players (searching, random and greedy), and the `Game` class that matches and terminal play use."""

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
    """A chess game in progress. Threefold repetition and the fifty-move rule draw automatically."""

    def __init__(self) -> None:
        self.board = chess.Board()

    @property
    def side(self) -> int:
        """The side to move: 1 for White, and -1 for Black."""
        return 1 if self.board.turn == chess.WHITE else -1

    @property
    def legal_moves(self) -> list[chess.Move]:
        """The legal moves, as a new list in python-chess's order."""
        return list(self.board.legal_moves)

    def play(self, move: chess.Move) -> None:
        """Make a move, without checking that it is legal."""
        self.board.push(move)

    def result(self) -> int | None:
        """Return 1 if White has won, -1 if Black has, 0 for a draw, or None if the game isn't over."""
        if self.board.is_checkmate():
            return -self.side
        is_draw = self.board.is_game_over() or self.board.is_repetition() or self.board.is_fifty_moves()
        return 0 if is_draw else None

    def in_check(self) -> bool:
        """Return whether the side to move is in check."""
        return self.board.is_check()

    def name_of(self, move: chess.Move) -> str:
        """Return the move in standard algebraic notation, such as `Nf3`."""
        return self.board.san(move)

    def read_move(self, text: str) -> chess.Move:
        """Parse a typed move, in SAN or UCI notation. Raise `LevelError` if it is illegal or ambiguous."""
        if move := parse_move(self.board, text):
            return move
        raise LevelError(f"{text!r} is not a legal move, or is ambiguous")

    def drawn(self, bottom_side: int) -> str:
        """Return the board as text with coordinates, with `bottom_side` (1 for White, -1 for Black) at the bottom."""
        ranks = [f"{8 - index}  {rank[::bottom_side]}" for index, rank in enumerate(str(self.board).splitlines())]
        return "\n".join([*ranks[::bottom_side], f"   {'a b c d e f g h'[::bottom_side]}"])


def searching_player(evaluate: Evaluate, plies: int = 0, seconds: float | None = None) -> Player:
    """Return a player that searches to depth `plies`, or for `seconds`. At depth 0 it just evaluates each move."""
    return lambda board: best_move(ChessTree(evaluate, board), plies, seconds)


def random_player(random: np.random.Generator) -> Player:
    """Return a player that picks a legal move uniformly at random."""

    def choose(board: chess.Board) -> chess.Move:
        moves = list(board.legal_moves)
        return moves[random.integers(len(moves))]

    return choose


def greedy_player(random: np.random.Generator) -> Player:
    """Return a player that mates if it can, or else captures the most valuable piece, or else moves at random."""

    def gain(board: chess.Board, move: chess.Move) -> tuple[bool, int, float]:
        return board.gives_checkmate(move), worth_at(board, move.to_square), random.random()

    return lambda board: max(board.legal_moves, key=lambda move: gain(board, move))
