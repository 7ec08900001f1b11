from pathlib import Path

import chess
import numpy as np
import pytest

from echochess.errors import ConfigError
from echochess.studies.chess_eval.inputs.positions import pieces_of
from echochess.studies.chess_eval.stockfish import find_stockfish

CHESS_FORMAT_1 = Path(__file__).parent / "chess_format_1"  # a tiny model, never to be retrained

try:
    STOCKFISH = find_stockfish()
except ConfigError:
    STOCKFISH = None
needs_stockfish = pytest.mark.skipif(STOCKFISH is None, reason="Stockfish is not installed")


def arrays_of(boards):
    return np.array([pieces_of(board) for board in boards], np.uint64), np.array([board.turn for board in boards])


def both_colours(fen):
    return [chess.Board(fen), chess.Board(fen).mirror()]


def random_boards(count, seed=0):
    random, board, boards = np.random.default_rng(seed), chess.Board(), []
    while len(boards) < count:
        board.push(random.choice(list(board.legal_moves)))
        boards.append(board.copy(stack=False))
        if board.is_game_over() or board.ply() > 120:
            board.reset()
    return boards
