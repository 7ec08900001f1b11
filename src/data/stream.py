"""An endless supply of new, solver-labelled levels, for networks to train on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..game.generator import LevelSource
from ..game.kernels.bits import Words
from ..game.solver.api import Budget, solve_boards
from ..game.symmetry import randomly_turned
from .levels import Levels

_ROUND_LEVELS = 40_000  # generated at a time, which bounds the memory
_BUDGET = Budget(states=2000)  # a slow level is skipped; there are plenty more
_OWN_SHARE = 0.1


@dataclass(frozen=True)
class Stream:
    """Generates endless training batches. It skips the `held_out` levels, and their shifts, flips and rotations."""

    generator: LevelSource
    seed: int
    held_out: Words  # family keys

    def batches(self, epoch: int, size: int, own: Levels, threads: int = 1) -> Iterator[Levels]:
        """Yield batches of new, class-balanced levels, mixed with about 10% from `own`, randomly flipped or rotated.

        `own` is the run's training split, with its mined and derived levels. The same epoch gives the same batches.
        """
        random = np.random.default_rng([self.seed, epoch])
        for fresh in self._rounds(int(random.integers(2**63)), threads):
            own_rows = random.integers(len(own), size=max(int(_OWN_SHARE * len(fresh)), size - len(fresh)))
            levels = Levels.concatenate([fresh, own[own_rows]])
            levels = Levels(randomly_turned(levels.boards, random), levels.labels)[random.permutation(len(levels))]
            for first in range(0, len(levels) - size + 1, size):
                yield levels[first : first + size]

    def _rounds(self, seed: int, threads: int) -> Iterator[Levels]:
        """Yield sets of new levels, each with as many solvable ones as unsolvable."""
        at_a_time = _ROUND_LEVELS // 20 if self.generator.squad_share >= 0.5 else _ROUND_LEVELS  # squads are slow
        for start in count(step=at_a_time):
            boards = self.generator.generate(at_a_time, seed, start)
            solutions = solve_boards(boards, threads, budget=_BUDGET)
            fresh = Levels(boards, solutions.solvable)[solutions.decided].without(self.held_out)
            each = min(fresh.negatives, len(fresh) - fresh.negatives)
            yield Levels.concatenate([fresh[fresh.labels][:each], fresh[~fresh.labels][:each]])
