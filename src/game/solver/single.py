"""Solves one level at a time with little overhead. A search takes microseconds, so its arrays are made only once."""

import threading
from functools import cache

import numpy as np

from ..fen import parse_levels
from ..kernels.jit import direct
from .batch import Outcomes, solve_lone_pieces
from .routes import MAX_MOVES
from .verdict import INVALID
from .workspace import workspace


class LoneSolver(threading.local):
    """A low-overhead solver for one canonical FEN with one white piece. Any other input gets the verdict `INVALID`."""

    def __init__(self) -> None:
        self._work = workspace()
        self._boards = np.zeros((1, 64), np.uint8)
        self._length = np.zeros(1, np.int64)
        self._valid = np.zeros(1, np.bool_)
        starts, lengths = np.zeros((2, 1), np.int64)
        self._found = Outcomes(np.zeros(1, np.uint8), starts, lengths, np.zeros(MAX_MOVES + 64, np.uint16))
        self._scratch = (self._work.search, self._work.plan, self._work.layers, self._found)
        self._parse = direct(parse_levels, np.frombuffer(b" ", np.uint8), self._length, 0, 0, self._boards, self._valid)
        self._solve = direct(solve_lone_pieces, self._boards, 0, 0, *self._scratch)

    def solve_text(self, fen: str, states: int) -> tuple[int, list[int]]:
        """Solve one FEN within `states` search states. Return the verdict, and the moves as 64 * origin + target."""
        text = np.frombuffer(fen.encode("ascii", "replace"), np.uint8)
        self._length[0] = len(text)
        self._boards.fill(0)
        self._parse(text, self._length, 0, 0, self._boards, self._valid)  # with no special squares
        if not self._valid[0]:
            return INVALID, []
        self._found.verdicts[0] = INVALID  # the kernel leaves this unchanged for a squad
        used = self._solve(self._boards, self._work.first_number(1), states, *self._scratch)
        return self._found.verdicts.item(), self._found.moves[:used].tolist()


@cache
def lone_solver() -> LoneSolver:
    """Return the shared low-overhead solver for single levels. Each thread gets its own working memory."""
    return LoneSolver()
