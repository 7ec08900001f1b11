"""Figures with their intervals, and whether one model is better than another on the same levels.

Intervals come from a jackknife: the levels are dealt into blocks by family, and a figure is measured again without
each block. Two models share their blocks, so the same replicates give a paired difference.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..game.board import Flags
from ..game.kernels.bits import Words
from .metrics import rates
from .roc import LOW_FPR_RECALL, NO_BLOCK, SCORE_MEASURES, Roc, low_fpr_recall, roc_curves
from .voting import Scores

_CURVE_MEASURES = {**SCORE_MEASURES, LOW_FPR_RECALL: low_fpr_recall}
_BLOCKS = 20
_LEFT_OUT = (NO_BLOCK, *range(_BLOCKS))
# Models fitted to shuffled labels stray from an AUC of 0.5 by up to about this much, however many levels test them.
_LUCKY_AUC = 0.65


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% margin."""

    value: float
    replicates: NDArray[np.float64]  # the figure without each block
    run_margin: float = 0.0  # from the spread between seeds or folds, for a mean over runs

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        """Make one from the figure on all levels, followed by its replicates."""
        return cls(values[0], np.array(values[1:]))

    @classmethod
    def mean(cls, runs: Sequence[Self]) -> Self:
        """Average over seeds or folds. Its margin covers both the choice of levels and the luck of a run."""
        values = np.array([run.value for run in runs])
        replicates = np.mean([run.replicates for run in runs], axis=0)
        if len(runs) == 1:
            return runs[0]
        error = values.std(ddof=1) / np.sqrt(len(runs))
        return cls(float(values.mean()), replicates, float(stdtrit(len(runs) - 1, 0.975) * error))

    @property
    def interval(self) -> list[float]:
        """The 95% interval, as [low, high]. It is not clipped, since a difference can be negative."""
        error = np.sqrt((_BLOCKS - 1) * self.replicates.var())
        margin = float(np.hypot(stdtrit(_BLOCKS - 1, 0.975) * error, self.run_margin))
        return [self.value - margin, self.value + margin]

    @property
    def may_be_zero(self) -> bool:
        """Whether the interval holds 0. For a difference, that is a tie."""
        low, high = self.interval
        return low <= 0 <= high

    def as_rate(self, name: str) -> dict[str, Any]:
        """Return it in the form of the other rates in a report."""
        return {name: self.value, f"{name}_interval": np.clip(self.interval, 0, 1).tolist()}


@dataclass(frozen=True)
class Predictions:
    """What one member or one ensemble made of some labelled levels."""

    families: Words
    labels: Flags
    scores: Scores
    accepted: Flags
    origins: Words | None = None  # levels that were made from the same one are alike, and share a block

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        origins = None if self.origins is None else self.origins[rows]
        return type(self)(self.families[rows], self.labels[rows], self.scores[rows], self.accepted[rows], origins)

    def estimate(self, measure: str | Callable[[Roc], float]) -> Estimate:
        """Estimate one of the decision's `RATES`, or a measure of the ROC curve by its name or its function."""
        of_curve = _CURVE_MEASURES.get(measure) if isinstance(measure, str) else measure
        if of_curve:
            return Estimate.of([of_curve(roc) for roc in self._curves])
        samples = (self._blocks != block for block in _LEFT_OUT)
        return Estimate.of([rates(self.accepted[rows], self.labels[rows])[str(measure)] for rows in samples])

    def class_rates(self) -> dict[str, Any]:
        """Return the decision's recall, FPR and counts, which don't depend on how common each class is.

        Levels that share `origins` are not independent, so each exact interval is widened to hold the jackknife's.
        """
        figures = rates(self.accepted, self.labels)
        for rate in ("recall", "fpr") if self.origins is not None else ():
            bounds = np.clip([*figures[f"{rate}_interval"], *self.estimate(rate).interval], 0, 1)
            figures[f"{rate}_interval"] = [float(bounds.min()), float(bounds.max())]
        return {name: value for name, value in figures.items() if name.startswith(("recall", "fpr", "true", "false"))}

    def score_figures(self) -> dict[str, Any]:
        """Return each of `SCORE_MEASURES`, with its interval."""
        figures: dict[str, Any] = {}
        for measure in SCORE_MEASURES:
            figures |= self.estimate(measure).as_rate(measure)
        return figures

    def shared_with(self, other: Self) -> tuple[Self, Self]:
        """Both, cut down to the levels that both have, with the same label."""
        if np.array_equal(self.families, other.families):
            if np.array_equal(self.labels, other.labels) and np.array_equal(self._blocks, other._blocks):
                return self, other
            ours = theirs = np.arange(len(self.families))
        else:
            _, ours, theirs = np.intersect1d(self.families, other.families, return_indices=True)
        agreed = self.labels[ours] == other.labels[theirs]
        shared = self[ours[agreed]]
        return shared, replace(other[theirs[agreed]], origins=shared.origins)  # a pair must have the same blocks

    @cached_property
    def _blocks(self) -> NDArray[np.uint8]:
        return ((self.families if self.origins is None else self.origins) % np.uint64(_BLOCKS)).astype(np.uint8)

    @cached_property
    def _curves(self) -> list[Roc]:
        return roc_curves(self.scores, self.labels, self._blocks, _LEFT_OUT)


def paired_difference(ours: Predictions, theirs: Predictions, measure: str | Callable[[Roc], float]) -> Estimate:
    """Estimate our measure less theirs, on the levels that both have. Pairing cancels the luck of those levels."""
    one, other = (predictions.estimate(measure) for predictions in ours.shared_with(theirs))
    return Estimate(one.value - other.value, one.replicates - other.replicates)


def is_near_chance(figures: dict[str, Any]) -> bool:
    """Return whether a score's `score_figures` could be those of a model that has learned nothing."""
    return bool(figures["roc_auc"] < _LUCKY_AUC or figures["roc_auc_interval"][0] <= 0.5)
