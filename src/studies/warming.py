"""Small examples that call every kernel of the studies, for `echochess warm-up`."""

import numpy as np

from .chess_eval.inputs.tactics import describe
from .xiangqi.inputs import survey, tactics
from .xiangqi.players import searched_game
from .xiangqi.rules.game import Game, choices_in
from .xiangqi.tree import XiangqiTree


def chess() -> None:
    """Describe a position that has only the two kings."""
    pieces = np.zeros((1, 12), np.uint64)
    pieces[0, [5, 11]] = 1 << 4, 1 << 60
    describe(pieces, white_to_move=np.ones(1, np.bool_))


def xiangqi() -> None:
    """Play a game, and describe and search its first position."""
    boards = searched_game(np.random.default_rng(0)).boards()[:1]
    moves, owners, _ = choices_in(boards, np.ones(1, np.int8))
    survey.survey_positions(boards, np.zeros(1, np.int64))
    survey.survey_moves(boards, owners, moves)
    tactics.describe_pieces(boards)
    tactics.describe_moves(boards, owners, moves)
    tree = XiangqiTree(None, Game())
    tree.options()
    tree.captures()
