"""An endless supply of newly generated, solver-labelled levels, for networks to train on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..game.bits import Words
from ..game.generator import Generator
from ..game.solver.api import Budget, solve_boards
from ..game.symmetry import randomly_turned
from .levels import Levels

_ROUND_LEVELS = 40_000  # generated at a time, which bounds the memory
_BUDGET = Budget(states=2000)  # a slow level is skipped; there are plenty more
_OWN_SHARE = 0.1


@dataclass(frozen=True)
class Stream:
    """No level that it generates is a shift, flip or turn of one in `held_out`."""

    generator: Generator
    seed: int
    held_out: Words  # family keys

    def batches(self, epoch: int, size: int, own: Levels, threads: int = 1) -> Iterator[Levels]:
        """As many solvable levels as unsolvable ones, and a tenth as many from `own`, each flipped or turned at random.

        `own` is the run's training split, with its mined and derived levels. The same epoch gives the same batches.
        """
        random = np.random.default_rng([self.seed, epoch])
        levels_seed = int(random.integers(2**63))
        at_a_time = _ROUND_LEVELS // 20 if self.generator.white_pieces[1] > 1 else _ROUND_LEVELS  # squads are slow
        for start in count(step=at_a_time):
            boards = self.generator.generate(at_a_time, levels_seed, start)
            solutions = solve_boards(boards, threads, budget=_BUDGET)
            fresh = _balanced(Levels(boards, solutions.solvable)[solutions.decided].without(self.held_out))
            own_rows = random.integers(len(own), size=max(int(_OWN_SHARE * len(fresh)), size - len(fresh)))
            levels = Levels.concatenate([fresh, own[own_rows]])
            levels = Levels(randomly_turned(levels.boards, random), levels.labels)[random.permutation(len(levels))]
            for first in range(0, len(levels) - size + 1, size):
                yield levels[first : first + size]


def _balanced(levels: Levels) -> Levels:
    each = min(levels.negatives, len(levels) - levels.negatives)
    return Levels.concatenate([levels[levels.labels][:each], levels[~levels.labels][:each]])
