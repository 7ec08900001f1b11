"""Adapts a Xiangqi game and a model to the interface that the search and the UCCI engine use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...game.kernels.jit import kernel
from ..search import Option
from .policy import Policy
from .rules.game import REPETITIONS, START, WORTH, Game, material_values, move_name, parse_move
from .rules.movegen import MAX_MOVES, Board, Moves, cheapest_attacker, general_of, make, unmake, write_legal_moves

_DOUBT = 0.025  # a move's penalty in winning chance, per unit that its logit is below the policy's top move
_MOST_DOUBT = 0.1


class XiangqiTree:
    """The search's interface to a Xiangqi game, which it changes in place. With no `policy`, it counts material."""

    def __init__(self, policy: Policy | None, game: Game) -> None:
        self._policy = policy
        self._game = game
        self.play = game.play
        self.undo = game.undo
        self.in_check = game.in_check
        self.name_of = move_name

    @property
    def side(self) -> int:
        """The side to move: 1 for Red, and -1 for Black."""
        return self._game.side

    @property
    def legal_moves(self) -> list[int]:
        """The legal moves in the current position."""
        return self._game.legal_moves

    def ruling(self) -> int | None:
        """Return 1, 0 or -1 if the side to move has won, drawn or lost by the rules, or None if play goes on."""
        winner = self._game.ruling(repetitions=2)
        if winner == -self.side:  # a perpetual check, but the checking side can still vary before it loses
            winner = self._game.ruling(REPETITIONS)
        return None if winner is None else winner * self.side

    def options(self) -> list[Option]:
        """Return every legal move with its evaluation, in the model's order of preference, or else by material."""
        options = self._evaluated(np.array(self.legal_moves, np.int16))
        if self._policy is None:
            return sorted(options, key=lambda option: -option.value)
        logits = self._policy.score_moves(self._game)
        doubts = np.minimum(_DOUBT * (logits.max() - logits), _MOST_DOUBT)
        for option, doubt in zip(options, doubts.tolist(), strict=True):
            option.doubt = doubt
        return [options[at] for at in np.argsort(-logits, kind="stable").tolist()]

    def captures(self) -> list[Option]:
        """Return the evaluated captures that don't clearly lose material, most valuable victim first."""
        board = self._game.board
        moves = np.empty(MAX_MOVES, np.int16)
        moves = moves[: _write_sound_xiangqi_captures(board, self.side, moves)]
        return self._evaluated(moves[np.argsort(-abs(board[moves % 90]), kind="stable")]) if len(moves) else []

    def _evaluated(self, moves: Moves) -> list[Option]:
        boards = np.tile(self._game.board, (len(moves), 1))
        mates = np.empty(len(moves), np.bool_)
        _make_xiangqi_moves(boards, self.side, moves, np.empty(MAX_MOVES, np.int16), mates)
        judge = self._policy.values if self._policy else material_values
        values = -judge(boards, np.full(len(moves), -self.side, np.int8)) / 2
        values[mates] = 0.5  # records end before a mate, so no model knows one when it sees it
        return list(map(Option, moves.tolist(), values.tolist()))


def set_up(policy: Policy | None, fen: str | None, moves: Sequence[str]) -> XiangqiTree:
    """Build a search tree from a UCCI `position` command's FEN and moves. A bad FEN or move raises `LevelError`."""
    game = Game(START if fen is None else fen)
    for move in moves:
        game.play(parse_move(move))
    return XiangqiTree(policy, game)


@kernel
def _make_xiangqi_moves(boards: Board, side: int, moves: Moves, replies: Moves, mates: NDArray[np.bool_]) -> None:
    for row in range(len(moves)):
        board = boards[row]
        make(board, moves[row])
        checks = cheapest_attacker(board, general_of(board, -side), side) > 0
        mates[row] = checks and write_legal_moves(board, -side, replies) == 0


@kernel
def _write_sound_xiangqi_captures(board: Board, side: int, moves: Moves) -> int:
    found = 0
    for index in range(write_legal_moves(board, side, moves)):
        move = moves[index]
        if board[move % 90]:
            captured = make(board, move)
            is_fair = WORTH[abs(captured)] >= WORTH[abs(board[move % 90])]
            moves[found] = move
            found += is_fair or not cheapest_attacker(board, move % 90, -side)
            unmake(board, move, captured)
    return found
