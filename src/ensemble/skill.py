"""How good a score is on its own, and whether one model is better than another on the same levels.

Intervals come from a jackknife: the levels are dealt into blocks by family, and a figure is measured again without
each block. Two models share their blocks, so the same replicates give a paired difference.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..game.bits import Words
from ..game.board import Flags
from .metrics import FPR_LEVELS, RATES, rates
from .voting import Scores

_BLOCKS = 20
_SKILL_FPRS = np.geomspace(0.001, 1, 601)[1::2]  # the midpoints of 300 equal steps on a log scale
_LOW_FPRS = np.geomspace(0.0003, 0.003, 201)[1::2]  # likewise, around the default cap
# Models fitted to shuffled labels stray from an AUC of 0.5 by up to about this much, however many levels test them.
_LUCKY_AUC = 0.65


class Roc(NamedTuple):
    """The points of a ROC curve, rising from (0, 0)."""

    fpr: Scores
    recall: Scores


def skill(roc: Roc) -> float:
    """Mean recall over FPRs from 0.1% to 100%, on a log scale. Chance gives 14.5%."""
    return float(np.interp(_SKILL_FPRS, roc.fpr, roc.recall).mean())


def low_fpr_recall(roc: Roc) -> float:
    """Mean recall over FPRs from 0.03% to 0.3%, on a log scale. It is taken behind the pre-filter."""
    return float(np.interp(_LOW_FPRS, roc.fpr, roc.recall).mean())


def recall_at(max_fpr: float, roc: Roc) -> float:
    """The best recall at an FPR of at most `max_fpr`, with no interpolation."""
    return float(roc.recall[np.searchsorted(roc.fpr, max_fpr, side="right") - 1])


SCORE_MEASURES: dict[str, Callable[[Roc], float]] = {
    "skill": skill,
    "roc_auc": lambda roc: float(np.trapezoid(roc.recall, roc.fpr)),
    **{name: partial(recall_at, max_fpr) for name, max_fpr in FPR_LEVELS.items()},
}
LOW_FPR_RECALL = "low_fpr_recall"
MEASURES = (*SCORE_MEASURES, LOW_FPR_RECALL, *RATES)


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% margin. Subtract two from the same levels to get their paired difference."""

    value: float
    replicates: NDArray[np.float64]  # the figure without each block
    run_margin: float = 0.0  # from the spread between seeds or folds, for a mean over runs

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        """From the figure on all levels, followed by its replicates."""
        return cls(values[0], np.array(values[1:]))

    @classmethod
    def mean(cls, runs: Sequence[Self]) -> Self:
        """Over seeds or folds. Its margin covers both the choice of levels and the luck of a run."""
        values = np.array([run.value for run in runs])
        replicates = np.mean([run.replicates for run in runs], axis=0)
        if len(runs) == 1:
            return runs[0]
        error = values.std(ddof=1) / np.sqrt(len(runs))
        return cls(float(values.mean()), replicates, float(stdtrit(len(runs) - 1, 0.975) * error))

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.value - other.value, self.replicates - other.replicates)

    @property
    def interval(self) -> list[float]:
        """[low, high], at 95%. It is not clipped, since a difference can be negative."""
        error = np.sqrt((_BLOCKS - 1) * self.replicates.var())
        margin = float(np.hypot(stdtrit(_BLOCKS - 1, 0.975) * error, self.run_margin))
        return [self.value - margin, self.value + margin]

    @property
    def may_be_zero(self) -> bool:
        """Whether the interval holds 0. For a difference, that is a tie."""
        low, high = self.interval
        return low <= 0 <= high

    def as_rate(self, name: str) -> dict[str, Any]:
        """In the form of the other rates in a report."""
        return {name: self.value, f"{name}_interval": np.clip(self.interval, 0, 1).tolist()}


@dataclass(frozen=True)
class Answers:
    """What one member or one ensemble made of some labelled levels."""

    families: Words
    labels: Flags
    scores: Scores
    accepted: Flags
    origins: Words | None = None  # levels that were made from the same one are alike, and share a block

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        origins = None if self.origins is None else self.origins[rows]
        return type(self)(self.families[rows], self.labels[rows], self.scores[rows], self.accepted[rows], origins)

    def estimate(self, measure: str) -> Estimate:
        """Any of `MEASURES`."""
        if measure in SCORE_MEASURES:
            return self.of_curve(SCORE_MEASURES[measure])
        if measure == LOW_FPR_RECALL:
            return self.of_curve(low_fpr_recall)
        return Estimate.of([rates(self.accepted[rows], self.labels[rows])[measure] for rows in self._samples()])

    def class_rates(self) -> dict[str, Any]:
        """Return the decision's recall, FPR and counts, which don't depend on how common each class is.

        Levels that share `origins` are not independent, so each exact interval is widened to hold the jackknife's.
        """
        figures = rates(self.accepted, self.labels)
        for rate in ("recall", "fpr") if self.origins is not None else ():
            bounds = np.clip([*figures[f"{rate}_interval"], *self.estimate(rate).interval], 0, 1)
            figures[f"{rate}_interval"] = [float(bounds.min()), float(bounds.max())]
        return {name: value for name, value in figures.items() if name.startswith(("recall", "fpr", "true", "false"))}

    def of_curve(self, measure: Callable[[Roc], float]) -> Estimate:
        """Any figure of the scores' ROC curve, with its margin."""
        return Estimate.of([measure(roc) for roc in self._curves])

    def score_figures(self) -> dict[str, Any]:
        """Each of `SCORE_MEASURES`, with its interval."""
        figures: dict[str, Any] = {}
        for measure in SCORE_MEASURES:
            figures |= self.estimate(measure).as_rate(measure)
        return figures

    def shared_with(self, other: Self) -> tuple[Self, Self]:
        """Both, cut down to the levels that both have, with the same label."""
        if np.array_equal(self.families, other.families):
            ours = theirs = np.arange(len(self.families))
        else:
            _, ours, theirs = np.intersect1d(self.families, other.families, return_indices=True)
        agreed = self.labels[ours] == other.labels[theirs]
        shared = self[ours[agreed]]
        return shared, replace(other[theirs[agreed]], origins=shared.origins)  # a pair must have the same blocks

    def _samples(self) -> Iterator[Flags]:
        blocks = (self.families if self.origins is None else self.origins) % np.uint64(_BLOCKS)
        yield np.ones(len(blocks), np.bool_)
        yield from (blocks != block for block in range(_BLOCKS))

    @cached_property
    def _curves(self) -> list[Roc]:
        order = np.argsort(-self.scores, kind="stable")
        ranked = self[order]
        last_of_score = np.flatnonzero(np.r_[ranked.scores[1:] != ranked.scores[:-1], True])

        def running_share(counted: Flags) -> Scores:
            totals = np.r_[0, counted.cumsum()[last_of_score]]
            return np.asarray(totals / max(totals[-1], 1))

        return [
            Roc(running_share(rows & ~ranked.labels), running_share(rows & ranked.labels)) for rows in ranked._samples()
        ]


def is_near_chance(figures: dict[str, Any]) -> bool:
    """Whether a score's `score_figures` could be those of a model that has learned nothing."""
    return bool(figures["roc_auc"] < _LUCKY_AUC or figures["roc_auc_interval"][0] <= 0.5)
