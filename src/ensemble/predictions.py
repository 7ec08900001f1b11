"""What a model made of some labelled levels. Every metric is computed from this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..data.levels import DerivedLevels
from ..game.board import Flags
from ..game.kernels.bits import Words
from ..game.symmetry import family_keys
from .roc import NO_BLOCK, Roc, roc_curves
from .voting import Calibration, Scores, Voting, ruled_out

JACKKNIFE_BLOCKS = 20


@dataclass(frozen=True)
class GroundTruth:
    """The labels of some levels, and which of those levels are not independent of each other."""

    labels: Flags
    families: Words  # the shifts, flips and turns of a level share one, and count as one level in an interval
    origins: Words  # the family of the row that a level was made from; otherwise its own
    solvable_weight: float = 1.0  # how many solvable levels each one stands for, where only a sample was kept

    @classmethod
    def of(cls, levels: DerivedLevels) -> Self:
        """Describe these levels."""
        return cls(levels.labels, family_keys(levels.boards), levels.origins)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return replace(self, labels=self.labels[rows], families=self.families[rows], origins=self.origins[rows])

    @cached_property
    def weights(self) -> Scores:
        """How many levels each one stands for."""
        return np.where(self.labels, self.solvable_weight, 1.0)

    @cached_property
    def family_numbers(self) -> NDArray[np.intp]:
        """Each level's family, numbered from 0."""
        return np.unique(self.families, return_inverse=True)[1]

    @cached_property
    def origin_numbers(self) -> NDArray[np.intp]:
        """Each level's origin, numbered from 0."""
        return np.unique(self.origins, return_inverse=True)[1] if self.has_derived_levels else self.family_numbers

    @cached_property
    def has_derived_levels(self) -> bool:
        """Whether any level was made from another."""
        return not np.array_equal(self.origins, self.families)


@dataclass(frozen=True)
class Predictions:
    """One model's answer for each level of a `GroundTruth`."""

    truth: GroundTruth
    accepted: Flags
    ranking: Scores  # higher is more surely solvable; minus infinity where the pre-filter has a proof
    probabilities: Scores

    @classmethod
    def of_vote(
        cls, truth: GroundTruth, scores: Scores, prefiltered: Flags, voting: Voting, calibration: Calibration | None
    ) -> Self:
        """Decide levels from their [level, member] scores. With no calibration, the score stands for a probability."""
        decision = voting.decide(scores, prefiltered)
        probabilities = calibration.probability(scores, prefiltered) if calibration else decision.score
        return cls(truth, decision.accepted, ruled_out(voting.margin(scores), prefiltered), probabilities)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join one model's predictions for several sets of levels, none of them weighted."""

        def joined(field: str) -> NDArray[Any]:
            return np.concatenate([attrgetter(field)(part) for part in parts])

        truth = GroundTruth(joined("truth.labels"), joined("truth.families"), joined("truth.origins"))
        return cls(truth, joined("accepted"), joined("ranking"), joined("probabilities"))

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.truth[rows], self.accepted[rows], self.ranking[rows], self.probabilities[rows])

    @property
    def labels(self) -> Flags:
        """Which levels are solvable."""
        return self.truth.labels

    @property
    def prefiltered(self) -> Flags:
        """Which levels the pre-filter rejected."""
        return np.isneginf(self.ranking)

    @cached_property
    def curves(self) -> list[Roc]:
        """The ROC curve of all the levels, and then without each block of a jackknife."""
        blocks = (self.truth.origins % np.uint64(JACKKNIFE_BLOCKS)).astype(np.uint8)
        return roc_curves(self.ranking, self.labels, blocks, [NO_BLOCK, *range(JACKKNIFE_BLOCKS)])

    def shared_with(self, other: Self) -> tuple[Self, Self]:
        """Return both, cut down to the levels that both have, with the same label."""
        ours, theirs = self.truth, other.truth
        if all(np.array_equal(getattr(ours, key), getattr(theirs, key)) for key in ("families", "labels", "origins")):
            return self, other
        _, our_rows, their_rows = np.intersect1d(ours.families, theirs.families, return_indices=True)
        is_agreed = ours.labels[our_rows] == theirs.labels[their_rows]
        shared = self[our_rows[is_agreed]]
        theirs_shared = other[their_rows[is_agreed]]
        return shared, replace(theirs_shared, truth=replace(shared.truth, solvable_weight=theirs.solvable_weight))
