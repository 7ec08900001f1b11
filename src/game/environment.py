"""A step-by-step game environment, for users' own agents. `gymnasium_env` wraps it in Gymnasium's interface."""

from typing import Any

import numpy as np

from ..errors import ConfigError, LevelError, NoLevelError
from . import presets, rules
from .board import CELL_LETTERS, Board
from .fen import parse_fen, to_fen
from .solver.api import Budget, solve

_MOST_DRAWS = 1000
_BUDGET = Budget(states=20_000)  # a level that needs more states to solve is skipped


class Environment:
    """A reinforcement-learning environment for the game. An observation is 64 cell codes; an action is a move.

    Args:
        preset: Where `reset` draws its levels from.
        max_moves: A game is truncated after this many moves, since a piece may walk about for ever.
        solvable: Whether to draw only levels that the solver can win.
        shape: Another board for the preset's levels, such as "4x4".

    >>> game = Environment()
    >>> observation, info = game.reset(options={"fen": "8/8/8/8/8/8/xx6/Kq6"})
    >>> game.legal_moves()
    ['a1b1']
    >>> game.step("a1b1")[1:4]
    (1.0, True, False)
    """

    def __init__(
        self, preset: str = "endless", max_moves: int = 200, solvable: bool = False, shape: str | None = None
    ) -> None:
        generator = presets.preset(preset)
        self._generator = generator.on_boards({shape: 1}) if shape else generator
        self._is_solvable = solvable
        self._max_moves = max_moves
        self._random = np.random.default_rng()
        self._grid = ""
        self._moves = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Board, dict[str, str]]:
        """Start the level in `options["fen"]`, or else a random one. Return the observation, and its `fen`."""
        if seed is not None:
            self._random = np.random.default_rng(seed)
        if options and set(options) != {"fen"}:
            raise ConfigError(f"the only option is 'fen', not {', '.join(map(repr, options))}")
        board = parse_fen(options["fen"]) if options else self._drawn()
        self._grid = rules.grid_of(board)
        self._moves = 0
        return board, {"fen": to_fen(board)}

    def _drawn(self) -> Board:
        """Generate a random playable level. White must have a legal move, because only `step` can end a game."""
        for _ in range(_MOST_DRAWS):
            board: Board = self._generator.generate(1, int(self._random.integers(2**63)))[0]
            if self._is_playable(board):
                return board
        raise NoLevelError(f"none of {_MOST_DRAWS:,} levels from this preset can be played")

    def _is_playable(self, board: Board) -> bool:
        if self._is_solvable:
            return 0 < len(solve(to_fen(board), budget=_BUDGET).moves) <= self._max_moves
        return bool(rules.legal_moves(rules.grid_of(board)))

    def legal_moves(self) -> list[str]:
        """Return the legal moves in the current position, such as "c5e6". The list is empty once the game is over."""
        is_over = rules.is_cleared(self._grid) or self._moves >= self._max_moves
        return [] if is_over else rules.legal_moves(self._grid)

    def step(self, move: str) -> tuple[Board, float, bool, bool, dict[str, str]]:
        """Play a move. Return (observation, reward, terminated, truncated, info). The reward is 1 for a win, else 0."""
        if move not in self.legal_moves():
            raise LevelError(f"{move!r} is not one of legal_moves(); a new game begins with reset()")
        self._grid = rules.play(self._grid, move)
        return self.lose_a_turn()

    def lose_a_turn(self) -> tuple[Board, float, bool, bool, dict[str, str]]:
        """Use up one move without changing the board, and return the same tuple as `step`."""
        self._moves += 1
        board = np.array([CELL_LETTERS.index(cell) for cell in self._grid], np.uint8)
        has_won = rules.is_cleared(self._grid)
        terminated = has_won or not rules.legal_moves(self._grid)
        truncated = not terminated and self._moves >= self._max_moves
        return board, float(has_won), terminated, truncated, {"fen": to_fen(board)}
