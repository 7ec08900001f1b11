"""Per-thread working memory for the solver, reused because allocating it takes longer than most searches."""

import threading

import numpy as np

from .routes import MAX_MOVES
from .solo import new_solo_search


class Workspace:
    """One thread's reusable solver arrays. Each level gets a unique number, so cached states never need clearing."""

    def __init__(self) -> None:
        self.search = new_solo_search()
        self.plan = np.empty(MAX_MOVES, np.uint16)
        self.layers = np.empty(64, np.uint64)
        self._numbered = 0

    def first_number(self, levels: int) -> int:
        """Reserve `levels` consecutive unused level numbers, which tag cache entries, and return the first."""
        self._numbered += levels
        return self._numbered - levels + 1


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.workspace = Workspace()


_PER_THREAD = _PerThread()


def workspace() -> Workspace:
    """Return this thread's working memory."""
    return _PER_THREAD.workspace
