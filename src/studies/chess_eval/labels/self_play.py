"""Generates labelled chess positions from games that mix the engine's best moves with seeded random ones."""

from collections.abc import Callable, Iterator

import chess
import numpy as np

from ..stockfish import Label

_NOISES = (0.03, 0.03, 0.03, 0.03, 0.1, 0.1, 0.1, 0.1, 0.3, 1.0)  # a game's share of random moves is one of these
_RANDOM_PLIES = 4
_MAX_PLIES = 160
_DECIDED = 0.45  # a game is decided once its winning chance is this far from 0.5
_GIVE_UP = 0.2  # a decided game stops with this chance at each ply
_TRADES_FROM_PLY = 14
_TRADE_CHANCE = 0.12
_TRADED = (*2 * (chess.PAWN, chess.KNIGHT, chess.BISHOP), chess.ROOK, chess.QUEEN)
_SIDE_LINE_PLIES = 5
_QUIET_FOLLOW_UP = 0.25  # the chance that a side line goes on when nothing is forced


def play_game(
    label: Callable[[chess.Board], Label], random: np.random.Generator
) -> Iterator[tuple[chess.Board, Label]]:
    """Play one noisy engine game, yielding each position and its label. The board is reused, so copy it to keep it."""
    board = chess.Board()
    noise = random.choice(_NOISES)
    trade_chance = _TRADE_CHANCE * 2 * random.random()
    for ply in range(_MAX_PLIES):
        if ply >= _TRADES_FROM_PLY and random.random() < trade_chance:
            board = _traded(board, random)
        best = label(board)
        yield board, best
        if not best.move or (abs(best.chance - 0.5) > _DECIDED and random.random() < _GIVE_UP):
            return
        moves = list(board.legal_moves)
        yield from _side_line(board.copy(stack=False), moves, label, random)
        is_random = ply < _RANDOM_PLIES or random.random() < noise
        board.push(moves[random.integers(len(moves))] if is_random else best.move)


def _traded(board: chess.Board, random: np.random.Generator) -> chess.Board:
    """Simulate a trade by removing one piece of the same random kind from each side, if the result is legal.

    People trade sooner than engines, so their games have tactics that engine games lack, such as back-rank mates.
    """
    kind = _TRADED[random.integers(len(_TRADED))]
    traded = board.copy(stack=False)
    for colour in chess.COLORS:
        squares = list(board.pieces(kind, colour))
        if not squares:
            return board
        traded.remove_piece_at(squares[random.integers(len(squares))])
    traded.castling_rights = traded.clean_castling_rights()
    return traded if traded.is_valid() else board


def _side_line(
    board: chess.Board, moves: list[chess.Move], label: Callable[[chess.Board], Label], random: np.random.Generator
) -> Iterator[tuple[chess.Board, Label]]:
    """Play one random move and a few engine replies, yielding labelled positions that show mistakes punished."""
    shuffled = [moves[at] for at in random.permutation(len(moves)).tolist()]
    forcing = (move for move in shuffled if board.is_capture(move) or board.gives_check(move))
    board.push(next(forcing, shuffled[0]) if random.random() < 0.4 else shuffled[0])
    for _ in range(_SIDE_LINE_PLIES):
        answer = label(board)
        yield board, answer
        if not answer.move:
            return
        board.push(answer.move)
        is_sharp = answer.chance in (0, 1) or board.is_check()
        if not is_sharp and random.random() > _QUIET_FOLLOW_UP:
            return
