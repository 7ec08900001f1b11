"""Draws new levels from a generator, labels them with the solver, and keeps those that a split needs."""

import zlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ..game.board import Flags
from ..game.generator import LevelSource
from ..game.symmetry import family_keys
from ..runtime.progress import progress_bar
from .labelling import Labeller
from .levels import DerivedLevels, Levels
from .lookalikes import Lookalikes

SOLVABLE_SHARE_KEPT = 1 / 12  # recall needs far fewer levels to measure than a low FPR does


def everything(levels: Levels) -> Flags:
    """Return a mask that selects every level."""
    return np.ones(len(levels), np.bool_)


def solvable(levels: Levels) -> Flags:
    """Return a mask that selects the solvable levels."""
    return levels.labels


def unsolvable(levels: Levels) -> Flags:
    """Return a mask that selects the unsolvable levels."""
    return ~levels.labels


def mostly_unsolvable(levels: Levels) -> Flags:
    """Return a mask that selects all the unsolvable levels, and about `SOLVABLE_SHARE_KEPT` of the solvable ones."""
    is_early = np.arange(len(levels)) < SOLVABLE_SHARE_KEPT * len(levels)
    return np.asarray(is_early | ~levels.labels)


@dataclass(frozen=True)
class Draw:
    """A request to generate and label up to `count` new levels from `source`, for one data split such as validation."""

    name: str
    split: str
    source: LevelSource
    count: int
    keep: Callable[[Levels], Flags] = everything
    enough: int | None = None  # the most unsolvable levels to keep; it stops early once it has them

    def run(self, labeller: Labeller, seed: int) -> DerivedLevels:
        """Generate, label and filter the levels. `seed` is mixed with this request's name and split first."""
        # Users' seeds are below 2**32. This one is above, so it can't repeat the levels of a file that they generated.
        own_seed = (zlib.crc32(f"{self.name} {self.split}".encode()) // 2 << 32) + seed
        parts = []
        negatives = 0
        shards = labeller.draw(self.source, self.count, own_seed)
        with closing(shards), progress_bar(f"drawing {self.name}", self.count, " levels") as bar:
            for start, shard in zip(range(0, self.count, labeller.shard_levels), shards, strict=True):
                decided = shard.labelled()
                rows = np.flatnonzero(shard.decided)[self.keep(decided)]
                kept = Levels(shard.boards, shard.solvable)[rows]
                if isinstance(self.source, Lookalikes):
                    origins = self.source.origins(len(shard.boards), own_seed, start)[rows]
                else:
                    origins = family_keys(kept.boards)
                parts.append(DerivedLevels(kept.boards, kept.labels, origins))
                negatives += kept.negatives
                bar.update(min(labeller.shard_levels, self.count - start))
                if self.enough is not None and negatives >= self.enough:
                    break
        levels = DerivedLevels.join(parts)
        return levels if self.enough is None else levels[np.cumsum(~levels.labels) <= self.enough]
