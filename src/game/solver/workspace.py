"""Each thread's working memory for levels with one white piece. Making it takes longer than most searches do."""

import threading

import numpy as np

from .routes import MAX_MOVES
from .solo import new_solo_search


class Workspace:
    """One thread's arrays for the solver. Levels are numbered, so that the search's table needs no clearing."""

    def __init__(self) -> None:
        self.search = new_solo_search()
        self.plan = np.empty(MAX_MOVES, np.uint16)
        self.layers = np.empty(64, np.uint64)
        self._numbered = 0

    def first_number(self, levels: int) -> int:
        """Reserve that many numbers that no level has had, and return the first."""
        self._numbered += levels
        return self._numbered - levels + 1


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.workspace = Workspace()


_PER_THREAD = _PerThread()


def workspace() -> Workspace:
    """Return this thread's working memory."""
    return _PER_THREAD.workspace
