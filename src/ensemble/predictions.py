"""A model's predictions for some labelled levels. Every metric is computed from these."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..data.levels import DerivedLevels
from ..data.plays import Attempts, worth
from ..game.board import Flags
from ..game.kernels.bits import Words
from ..game.symmetry import family_keys
from .roc import NO_BLOCK, Roc, roc_curves
from .voting import Calibration, Scores, Voting, ruled_out, sigmoid

TargetName: TypeAlias = Literal["solvability", "win_rate"]

JACKKNIFE_BLOCKS = 20


@dataclass(frozen=True)
class GroundTruth:
    """The labels of some levels, and which of those levels are not independent of each other."""

    labels: Flags
    families: Words  # the shifts, flips and turns of a level share one, and count as one level in an interval
    origins: Words  # the family of the row that a level was made from; otherwise its own
    solvable_weight: float = 1.0  # how many solvable levels each one stands for, where only a sample was kept
    # For a win-rate model: the share of each level's attempts that were won, and their number.
    win_rates: Scores | None = None
    attempts: NDArray[np.intp] | None = None

    @classmethod
    def of(cls, levels: DerivedLevels) -> Self:
        """Build the ground truth for these levels: their labels, symmetry groups and the levels they were made from."""
        return cls(levels.labels, family_keys(levels.boards), levels.origins)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: values[rows] for name, values in arrays.items() if np.ndim(values)})

    def agrees_with(self, other: Self) -> Flags:
        """Return a mask of the levels on which `other` has the same label, and the same attempts and wins if any."""
        is_same_play = (self.attempts == other.attempts) & (self.win_rates == other.win_rates)
        return np.asarray((self.labels == other.labels) & is_same_play)

    @property
    def target(self) -> TargetName:
        """The prediction target: "win_rate" if there are attempt counts, and otherwise "solvability"."""
        return "solvability" if self.attempts is None else "win_rate"

    @cached_property
    def weights(self) -> Scores:
        """Each level's weight in metrics. It corrects for subsampling solvable levels, or reflects attempt counts."""
        return np.where(self.labels, self.solvable_weight, 1.0) if self.attempts is None else worth(self.attempts)

    @cached_property
    def blocks(self) -> NDArray[np.uint8]:
        """The jackknife block of each level. Levels that were made from the same original share a block."""
        return (self.origins % np.uint64(JACKKNIFE_BLOCKS)).astype(np.uint8)

    @cached_property
    def family_numbers(self) -> NDArray[np.intp]:
        """For each level, an index from 0 of its family: the levels that are equal up to shifts, flips and turns."""
        return np.unique(self.families, return_inverse=True)[1]

    @cached_property
    def origin_numbers(self) -> NDArray[np.intp]:
        """For each level, an index from 0 of the original level that it was made from (itself, if not derived)."""
        return np.unique(self.origins, return_inverse=True)[1] if self.has_derived_levels else self.family_numbers

    @cached_property
    def has_derived_levels(self) -> bool:
        """Whether any level was derived from another, such as by editing or shuffling it."""
        return not np.array_equal(self.origins, self.families)


@dataclass(frozen=True)
class Predictions:
    """One model's decision, ranking score and probability for each level, together with the true labels."""

    truth: GroundTruth
    accepted: Flags
    ranking: Scores  # higher is more surely solvable; minus infinity where the pre-filter has a proof
    probabilities: Scores

    @classmethod
    def of_vote(
        cls, truth: GroundTruth, scores: Scores, prefiltered: Flags, voting: Voting, calibration: Calibration | None
    ) -> Self:
        """Build predictions by voting on [level, member] scores. With no calibration, probabilities are raw scores."""
        decision = voting.decide(scores, prefiltered)
        probabilities = calibration.probability(scores, prefiltered) if calibration else decision.score
        return cls(truth, decision.accepted, ruled_out(voting.margin(scores), prefiltered), probabilities)

    @classmethod
    def of_win_rates(cls, attempts: Attempts, log_odds: Scores) -> Self:
        """Predict win rates from each level's log-odds at skill 0, adjusted to the skills of its actual players."""
        families = family_keys(attempts.boards)
        solvable = np.ones(len(attempts), np.bool_)
        observed = attempts.total(attempts.won) / attempts.counts
        expected = attempts.total(sigmoid(log_odds[attempts.levels] + attempts.skills)) / attempts.counts
        truth = GroundTruth(solvable, families, families, win_rates=observed, attempts=attempts.counts)
        return cls(truth, solvable, log_odds, expected)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Concatenate one model's solvability predictions for several sets of levels. Class weights are not kept."""

        def joined(field: str) -> NDArray[Any]:
            return np.concatenate([attrgetter(field)(part) for part in parts])

        truth = GroundTruth(joined("truth.labels"), joined("truth.families"), joined("truth.origins"))
        return cls(truth, joined("accepted"), joined("ranking"), joined("probabilities"))

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.truth[rows], self.accepted[rows], self.ranking[rows], self.probabilities[rows])

    @property
    def labels(self) -> Flags:
        """The true labels: True for each solvable level."""
        return self.truth.labels

    @property
    def prefiltered(self) -> Flags:
        """A mask of the levels that the pre-filter rejected as provably unsolvable."""
        return np.isneginf(self.ranking)

    @cached_property
    def curves(self) -> list[Roc]:
        """The ROC curve of all the levels, followed by one curve with each jackknife block left out."""
        return roc_curves(self.ranking, self.labels, self.truth.blocks, [NO_BLOCK, *range(JACKKNIFE_BLOCKS)])

    def shared_with(self, other: Self) -> tuple[Self, Self]:
        """Return `self` and `other`, restricted to the levels that both have, up to shifts, flips and turns."""
        ours, theirs = self.truth, other.truth
        if np.array_equal(ours.families, theirs.families) and np.array_equal(ours.origins, theirs.origins):
            return self, other
        _, our_rows, their_rows = np.intersect1d(ours.families, theirs.families, return_indices=True)
        shared, theirs_shared = self[our_rows], other[their_rows]
        return shared, replace(theirs_shared, truth=replace(theirs_shared.truth, origins=shared.truth.origins))
