"""The sets of levels that a solvability run is measured on."""

from dataclasses import dataclass

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...data.labelling import budget_to_measure
from ...data.levels import DerivedLevels, Levels
from ...data.synthesis import near_misses
from ...data.test_sets.other_kinds import DESCRIPTIONS, other_kinds
from ...game.board import Flags, is_squad
from ...game.shapes import shape_names
from ...game.symmetry import family_keys
from ..config.schema import Config
from ..evaluation.report import TEST_ROWS, LevelCounts
from ..evaluation.scored import Scored
from ..steps.dataset import Dataset
from ..steps.scoring import scored
from ..training.trained import TrainedMembers
from ..workspace import Workspace

_NEAR_MISS_LEVELS = 2000
_BOARDS = {
    "quad": "Endless's 3x3 boards",
    "rectangle": "Endless's 3x6 boards",
    "full": "Endless's 6x6 board",
    "other": "any other board",
}


@dataclass(frozen=True)
class ScoredSet:
    """A set of evaluation levels, with a description and the ensemble members' scores."""

    description: str
    levels: DerivedLevels
    scored: Scored

    def part(self, description: str, rows: Flags) -> "ScoredSet":
        """Return the subset of levels that the mask `rows` selects, under a new description."""
        return ScoredSet(description, self.levels[rows], self.scored[rows])

    def counts(self, supported: SupportedLevels) -> LevelCounts:
        """Count the set's levels: all, unsolvable, hard negatives, and those of a kind that training lacked."""
        return LevelCounts(
            description=self.description,
            levels=len(self.levels),
            unsolvable=self.levels.negatives,
            hard_negatives=int(np.count_nonzero(~self.levels.labels & ~self.scored.prefiltered)),
            unsupported=int(np.count_nonzero(supported.lacks(self.levels.boards))),
        )


def level_sets(
    config: Config, dataset: Dataset, members: TrainedMembers, validation: Scored, workspace: Workspace
) -> dict[str, ScoredSet]:
    """Score every set of levels that the report has figures for. The validation levels are scored already."""
    test_scores = scored(dataset.test, len(dataset.splits.test), members, config, workspace)
    test = ScoredSet("the test levels", dataset.test, test_scores)
    sets = {
        "validation": ScoredSet("the validation levels", dataset.validation, validation),
        "test": test,
        TEST_ROWS: test.part("the test split alone", test_scores.in_split),
    }
    shapes = shape_names(test.levels.boards)
    if len(np.unique(shapes)) > 1:
        for shape in np.unique(shapes).tolist():
            sets[f"test_{shape}"] = test.part(f"test levels on {_BOARDS[shape]}", shapes == shape)

    if not config.rule_set.is_standard:  # the sets below have the standard solver's labels
        return sets

    pairs = workspace.cache(_near_miss_pairs, dataset.splits.test, config.seed)
    further = {"near_misses": ("pairs that differ in one square and in verdict", pairs)}
    further |= {name: (DESCRIPTIONS[name], levels) for name, levels in workspace.cache(other_kinds).items()}
    trained_on = family_keys(dataset.splits.train.boards)
    for name, (description, levels) in further.items():
        unseen = levels.without(trained_on)
        sets[name] = ScoredSet(description, unseen, scored(unseen, len(unseen), members, config, workspace))
    return sets


def _near_miss_pairs(test: Levels, seed: int) -> DerivedLevels:
    """Return a sample of test levels, each with a copy in which one changed square flips its solvability."""
    random = np.random.default_rng(seed)
    sample = test[random.permutation(len(test))[:_NEAR_MISS_LEVELS]]
    originals, twins = near_misses(sample, budget_to_measure(is_squad(sample.boards).mean()), random)
    pairs = Levels.concatenate([originals, twins])
    return DerivedLevels(pairs.boards, pairs.labels, np.tile(family_keys(originals.boards), 2))
