"""An endless supply of new, solver-labelled levels, for networks to train on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..game.board import Boards, Flags, piece_counts
from ..game.generator import LevelSource
from ..game.kernels.bits import Words
from ..game.solver.api import Budget, solve_boards
from ..game.symmetry import randomly_turned
from .levels import Levels
from .lookalikes import Lookalikes

_ROUND_LEVELS = 40_000  # generated at a time, which bounds the memory
_BUDGET = Budget(states=2000)  # a slow level is skipped; there are plenty more
_OWN_SHARE = 0.1

_HARD_ROUND_LEVELS = 8192
_HARD_BUDGET = Budget(states=1000, pairing_search=False)
_SOLVABLE_EDITS_A_NEGATIVE = 0.6


@dataclass(frozen=True)
class Stream:
    """No level that it generates is a shift, flip or turn of one in `held_out`."""

    generator: LevelSource
    seed: int
    held_out: Words  # family keys

    def batches(self, epoch: int, size: int, own: Levels, threads: int = 1) -> Iterator[Levels]:
        """Yield batches of both classes alike, and a tenth as many from `own`, each flipped or turned at random.

        `own` is the run's training split, with its mined and derived levels. The same epoch gives the same batches.
        """
        random = np.random.default_rng([self.seed, epoch])
        for fresh in self._rounds(int(random.integers(2**63)), own, threads):
            own_rows = random.integers(len(own), size=max(int(_OWN_SHARE * len(fresh)), size - len(fresh)))
            levels = Levels.concatenate([fresh, own[own_rows]])
            levels = Levels(randomly_turned(levels.boards, random), levels.labels)[random.permutation(len(levels))]
            yield from self._dealt(levels[: len(levels) // size * size], size, random)

    def _rounds(self, seed: int, own: Levels, threads: int) -> Iterator[Levels]:
        at_a_time = _ROUND_LEVELS // 20 if self.generator.squad_share >= 0.5 else _ROUND_LEVELS  # squads are slow
        for start in count(step=at_a_time):
            fresh = self._labelled(self.generator.generate(at_a_time, seed, start), _BUDGET, threads)
            each = min(fresh.negatives, len(fresh) - fresh.negatives)
            yield Levels.concatenate([fresh[fresh.labels][:each], fresh[~fresh.labels][:each]])

    def _dealt(self, levels: Levels, size: int, random: np.random.Generator) -> Iterator[Levels]:
        return (levels[first : first + size] for first in range(0, len(levels), size))

    def _labelled(self, boards: Boards, budget: Budget, threads: int) -> Levels:
        solutions = solve_boards(boards, threads, budget=budget)
        return Levels(boards, solutions.solvable)[solutions.decided].without(self.held_out)


@dataclass(frozen=True)
class HardStream(Stream):
    """A stream of the levels that the pre-filter leaves to the models.

    Hard negatives are too rare to draw, but about a third of their edits are hard negatives too. The other edits are
    the solvable levels that look most like them.
    """

    passes: Callable[[Boards], Flags]  # the pre-filter

    def _rounds(self, seed: int, own: Levels, threads: int) -> Iterator[Levels]:
        negatives = own.boards[~own.labels]
        hard_negatives = negatives[self.passes(negatives)]
        editor = Lookalikes(hard_negatives if len(hard_negatives) else negatives, edit_share=1.0)
        for start in count(step=_HARD_ROUND_LEVELS):
            drawn = (source.generate(_HARD_ROUND_LEVELS, seed, start) for source in (self.generator, editor))
            fresh, edits = (self._labelled(boards[self.passes(boards)], _HARD_BUDGET, threads) for boards in drawn)
            solvable_edits = edits[edits.labels][: int(_SOLVABLE_EDITS_A_NEGATIVE * edits.negatives)]
            yield Levels.concatenate([fresh[: edits.negatives], solvable_edits, edits[~edits.labels]])

    def _dealt(self, levels: Levels, size: int, random: np.random.Generator) -> Iterator[Levels]:
        """Each batch holds levels of about one size, since a graph network pads them all to the largest."""
        by_size = levels[np.argsort(piece_counts(levels.boards), kind="stable")]
        return (by_size[first : first + size] for first in random.permutation(range(0, len(levels), size)))
