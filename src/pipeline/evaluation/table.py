"""Makes the table of figures: which models are measured, on which levels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...bundle.scoring import Scorer
from ...data.labelling import budget_to_measure
from ...data.levels import DerivedLevels, Levels
from ...data.synthesis import near_misses
from ...data.test_sets.other_kinds import DESCRIPTIONS, other_kinds
from ...ensemble.metrics import measure
from ...ensemble.predictions import Predictions
from ...ensemble.prefilter import Prefilter
from ...game.board import Flags, is_squad
from ...game.shapes import shape_names
from ...game.symmetry import family_keys
from .report import TEST_ROWS, LevelCounts, Measurement
from .scored import Scored

_NEAR_MISS_LEVELS = 2000


@dataclass(frozen=True)
class ScoredSet:
    """One of the sets of levels that a run is measured on."""

    description: str
    levels: DerivedLevels
    scored: Scored

    def part(self, description: str, rows: Flags) -> "ScoredSet":
        """Return some of these levels, as a set of their own."""
        return ScoredSet(description, self.levels[rows], self.scored[rows])

    def counts(self, supported: SupportedLevels) -> LevelCounts:
        """Count its levels."""
        return LevelCounts(
            description=self.description,
            levels=len(self.levels),
            unsolvable=self.levels.negatives,
            hard_negatives=int(np.count_nonzero(~self.levels.labels & ~self.scored.prefiltered)),
            unsupported=int(np.count_nonzero(supported.lacks(self.levels.boards))),
        )


def parts_of_the_test(test: ScoredSet) -> dict[str, ScoredSet]:
    """Return the split's rows without the fresh levels, and then each shape of board if there are several."""
    parts = {TEST_ROWS: test.part("the test split alone", test.scored.in_split)}
    shapes = shape_names(test.levels.boards)
    names = np.unique(shapes).tolist()
    for shape in names if len(names) > 1 else ():
        parts[f"test_{shape}"] = test.part(f"test levels of shape {shape}", shapes == shape)
    return parts


def further_sets(test: Levels, train: Levels, scorer: Scorer, rules: Prefilter, seed: int) -> dict[str, ScoredSet]:
    """Score the test split's near misses and the fixed sets, less any level that the training split holds."""
    trained_on = family_keys(train.boards)
    described = {"near_misses": ("test levels and near misses", _near_miss_pairs(test, seed))}
    described |= {name: (DESCRIPTIONS[name], levels) for name, levels in other_kinds().items()}
    sets = {}
    for name, (description, levels) in described.items():
        unseen = levels.without(trained_on)
        sets[name] = ScoredSet(description, unseen, Scored.of(unseen, len(unseen), scorer, rules))
    return sets


def _near_miss_pairs(test: Levels, seed: int) -> DerivedLevels:
    random = np.random.default_rng(seed)
    sample = test[random.permutation(len(test))[:_NEAR_MISS_LEVELS]]
    originals, twins = near_misses(sample, budget_to_measure(is_squad(sample.boards).mean()), random)
    pairs = Levels.concatenate([originals, twins])
    return DerivedLevels(pairs.boards, pairs.labels, np.tile(family_keys(originals.boards), 2))


def measurements(model: str, levels: str, predictions: Predictions, *metrics: str) -> Iterator[Measurement]:
    """Yield the table's rows for one model on one set of levels. By default it takes every metric."""
    for metric, estimate in measure(predictions, *metrics).items():
        if estimate:
            yield Measurement(model=model, levels=levels, metric=metric, **estimate._asdict())
