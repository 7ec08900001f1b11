"""Positions from seeded random and noisy engine play. The engine's label of a position also supplies its move."""

from collections.abc import Callable, Iterator

import chess
import numpy as np

from .stockfish import Label

_NOISES = (0.03, 0.03, 0.03, 0.1, 0.1, 0.1, 0.1, 0.3, 0.3, 1.0)  # a game's share of random moves is one of these
_RANDOM_PLIES = 4
_MAX_PLIES = 300
_DECIDED, _GIVE_UP = 0.47, 0.1  # this far from even, a game stops with this chance at each ply


def play_game(
    label: Callable[[chess.Board], Label], random: np.random.Generator
) -> Iterator[tuple[chess.Board, Label]]:
    """Yields one board again and again, so read it at once."""
    board = chess.Board()
    noise = random.choice(_NOISES)
    for ply in range(_MAX_PLIES):
        best = label(board)
        yield board, best
        if not best.move or (abs(best.chance - 0.5) > _DECIDED and random.random() < _GIVE_UP):
            return
        moves = list(board.legal_moves)
        yield from _side_line(board.copy(stack=False), moves, label, random)
        is_random = ply < _RANDOM_PLIES or random.random() < noise
        board.push(moves[random.integers(len(moves))] if is_random else best.move)


def _side_line(
    board: chess.Board, moves: list[chess.Move], label: Callable[[chess.Board], Label], random: np.random.Generator
) -> Iterator[tuple[chess.Board, Label]]:
    """A player has to judge every move, and most are bad. So try one, often a forcing one, and maybe its answer."""
    if random.random() < 0.5:
        moves = [move for move in moves if board.is_capture(move) or board.gives_check(move)] or moves
    board.push(moves[random.integers(len(moves))])
    answer = label(board)
    yield board, answer
    if answer.move and random.random() < 0.5:
        board.push(answer.move)
        yield board, label(board)
