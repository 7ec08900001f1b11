"""`Environment` with Gymnasium's interface: `gymnasium.make("echochess:EchoChess-v0")`."""

import io
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from . import rules
from .board import CELL_LETTERS, MOVE_NAMES, Board, Flags
from .environment import Environment
from .render import drawing


class EchoChessEnv(gymnasium.Env[NDArray[np.int64], np.int64]):
    """The game as a Gymnasium environment. Observations are 64 cell codes, and actions are 64 * origin + target.

    A win has a reward of 1. An action that `action_masks` rules out leaves the board as it is, and uses up a move.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, solvable: bool = True, **settings: Any) -> None:
        """Make the environment. `settings` go to `Environment`: `preset`, `max_moves` and `shape`."""
        self.observation_space = gymnasium.spaces.MultiDiscrete([len(CELL_LETTERS)] * 64)
        self.action_space = gymnasium.spaces.Discrete(len(MOVE_NAMES))
        self.render_mode = render_mode
        self._game = Environment(solvable=solvable, **settings)
        self._board: Board | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int64], dict[str, Any]]:
        """Start the level in `options["fen"]`, or else a random one."""
        super().reset(seed=seed)
        self._board, info = self._game.reset(seed=int(self.np_random.integers(2**63)), options=options)
        return self._board.astype(np.int64), self._with_mask(info)

    def step(self, action: int | np.int64) -> tuple[NDArray[np.int64], float, bool, bool, dict[str, Any]]:
        """Play a move and return Gymnasium's step tuple. An illegal move uses up a turn and changes nothing."""
        if self._board is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        move = MOVE_NAMES[int(action)]
        outcome = self._game.step(move) if move in self._game.legal_moves() else self._game.lose_a_turn()
        self._board, reward, terminated, truncated, info = outcome
        return self._board.astype(np.int64), reward, terminated, truncated, self._with_mask(info)

    def action_masks(self) -> Flags:
        """Return a boolean mask of the legal actions. MaskablePPO looks for a method of this name."""
        is_legal = np.zeros(len(MOVE_NAMES), np.bool_)
        is_legal[[64 * origin + target for origin, target in map(rules.squares_of, self._game.legal_moves())]] = True
        return is_legal

    def _with_mask(self, info: dict[str, str]) -> dict[str, Any]:
        """Add the legal actions to `info` as int8, which is the only type that `action_space.sample` takes."""
        return {**info, "action_mask": self.action_masks().astype(np.int8)}

    def render(self) -> Any:
        """Return the board as text in "ansi" mode, or as a 512x512 RGB array in "rgb_array" mode."""
        if self._board is None or self.render_mode is None:
            return None
        if self.render_mode == "ansi":
            return drawing.board_text(self._board)

        from PIL import Image, ImageOps

        picture = Image.open(io.BytesIO(drawing.board_picture(self._board).png())).convert("RGB")
        return np.array(ImageOps.pad(picture, (512, 512), color="white"))
