"""Every metric, declared once. Solvable is the positive class.

To add a metric, add a line to `METRICS`. The reports, MLflow, `compare` and `evaluate` all take it from there.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.plays import worth
from .intervals import Estimate, interval, t_quantile
from .predictions import JACKKNIFE_BLOCKS, Predictions, TargetName
from .roc import NO_BLOCK, Roc, low_fpr_recall, recall_at, roc_auc
from .voting import Scores

SOLVABLE = (True,)
UNSOLVABLE = (False,)
BOTH = (False, True)


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """Base class for metrics from 0 to 1. A metric is undefined (None) if the levels lack a label listed in `needs`."""

    target: ClassVar[TargetName] = "solvability"

    higher_is_better: bool
    needs: tuple[bool, ...] = BOTH

    def can_measure(self, predictions: Predictions) -> bool:
        """Return whether this metric applies: the predictions are for its target, and have the labels it needs."""
        return predictions.truth.target == self.target and all(label in predictions.labels for label in self.needs)

    def estimate(self, predictions: Predictions) -> Estimate | None:
        """Return the metric's value with its 95% interval, or None if it can't be measured on these predictions."""
        return self._estimate(predictions) if self.can_measure(predictions) else None

    def difference(self, ours: Predictions, theirs: Predictions) -> Estimate | None:
        """Return this metric for `ours` minus that for `theirs`, paired by level. None if it can't be measured."""
        return self._difference(ours, theirs) if self.can_measure(ours) and self.can_measure(theirs) else None

    @abstractmethod
    def _estimate(self, predictions: Predictions) -> Estimate: ...

    @abstractmethod
    def _difference(self, ours: Predictions, theirs: Predictions) -> Estimate: ...


class _Ratio(NamedTuple):
    value: float
    residuals: Scores  # for each origin, how much its levels move the value
    levels: float  # how many independent levels it is worth, if copies count once (Kish's effective sample size)
    origins: int


@dataclass(frozen=True)
class Rate(Metric):
    """A ratio metric, such as recall: the sum of `hits` over the sum of `trials`. Each gives one number per level."""

    hits: Callable[[Predictions], NDArray[Any]]
    trials: Callable[[Predictions], NDArray[Any]] = lambda predictions: np.ones(len(predictions.labels))

    def can_measure(self, predictions: Predictions) -> bool:
        return super().can_measure(predictions) and bool(self.trials(predictions).any())

    def _estimate(self, predictions: Predictions) -> Estimate:
        """Return the rate, with a Clopper-Pearson interval at the effective sample size (Korn and Graubard, 1998)."""
        value, residuals, levels, origins = self._ratio(predictions)
        if predictions.truth.has_derived_levels and 0 < value < 1 and residuals.any():
            variance = float(residuals @ residuals) * (t_quantile(origins) / 1.96) ** 2
            levels = min(levels, value * (1 - value) / variance)
        return Estimate(value, *interval(value * levels, levels))

    def _difference(self, ours: Predictions, theirs: Predictions) -> Estimate:
        one, other = self._ratio(ours), self._ratio(theirs)
        residuals = one.residuals - other.residuals
        # Add one disagreement each way (Bonett and Price, 2012). Without it, agreeing on a few levels would be a tie.
        variance = float(residuals @ residuals) + 2 / min(one.levels, other.levels) ** 2
        return Estimate.around(one.value - other.value, t_quantile(one.origins) * np.sqrt(variance))

    def _ratio(self, predictions: Predictions) -> _Ratio:
        truth = predictions.truth
        hits = self.hits(predictions) * truth.weights
        trials = self.trials(predictions) * truth.weights
        total = trials.sum()
        value = float(hits.sum() / total)
        by_family = np.bincount(truth.family_numbers, trials)
        return _Ratio(
            value,
            residuals=np.bincount(truth.origin_numbers, hits - value * trials) / total,
            levels=total**2 / (by_family @ by_family),
            origins=int(np.count_nonzero(np.bincount(truth.origin_numbers, trials))),
        )


class _Jackknifed(Metric):
    def _estimate(self, predictions: Predictions) -> Estimate:
        return _jackknife(self._values(predictions), lowest=0.0)

    def _difference(self, ours: Predictions, theirs: Predictions) -> Estimate:
        return _jackknife(self._values(ours) - self._values(theirs), lowest=-1.0)

    @abstractmethod
    def _values(self, predictions: Predictions) -> Scores:
        """Return the metric on all the levels, followed by its value with each jackknife block left out in turn."""


@dataclass(frozen=True)
class CurveMetric(_Jackknifed):
    """A metric that is computed from the ROC curve, so it doesn't depend on a threshold."""

    of_curve: Callable[[Roc], float]

    def _values(self, predictions: Predictions) -> Scores:
        return np.array([self.of_curve(curve) for curve in predictions.curves])


@dataclass(frozen=True)
class WinRateMetric(_Jackknifed):
    """A metric that is computed from each level's predicted win rate, observed win rate and number of attempts."""

    target = "win_rate"

    of_rates: Callable[[Scores, Scores, NDArray[np.intp]], float]
    needs: tuple[bool, ...] = field(default=SOLVABLE, kw_only=True)

    def can_measure(self, predictions: Predictions) -> bool:
        return super().can_measure(predictions) and len(np.unique(predictions.truth.blocks)) > 1

    def _values(self, predictions: Predictions) -> Scores:
        truth = predictions.truth
        assert truth.win_rates is not None
        assert truth.attempts is not None
        samples = (truth.blocks != block for block in [NO_BLOCK, *range(JACKKNIFE_BLOCKS)])
        columns = (predictions.probabilities, truth.win_rates, truth.attempts)
        return np.array([self.of_rates(*(column[rows] for column in columns)) for rows in samples])


def _root_mean(squares: Scores, attempts: NDArray[np.intp]) -> float:
    return float(np.sqrt(np.average(squares, weights=worth(attempts))))


def _jackknife(values: Scores, lowest: float) -> Estimate:
    error = np.sqrt((JACKKNIFE_BLOCKS - 1) * values[1:].var())
    return Estimate.around(values[0], t_quantile(JACKKNIFE_BLOCKS) * error, lowest)


METRICS: dict[str, Metric] = {
    "recall": Rate(lambda p: p.accepted & p.labels, lambda p: p.labels, higher_is_better=True, needs=SOLVABLE),
    "fpr": Rate(lambda p: p.accepted & ~p.labels, lambda p: ~p.labels, higher_is_better=False, needs=UNSOLVABLE),
    "precision": Rate(lambda p: p.accepted & p.labels, lambda p: p.accepted, higher_is_better=True),
    "f1": Rate(lambda p: 2 * (p.accepted & p.labels), lambda p: 1 * p.accepted + p.labels, higher_is_better=True),
    "error": Rate(lambda p: p.accepted != p.labels, higher_is_better=False, needs=()),
    "error_at_half": Rate(lambda p: (p.probabilities > 0.5) != p.labels, higher_is_better=False, needs=()),
    "brier": Rate(lambda p: (p.probabilities - p.labels) ** 2, higher_is_better=False, needs=()),
    "low_fpr_recall": CurveMetric(low_fpr_recall, higher_is_better=True),
    "recall_at_fpr_0.1pct": CurveMetric(partial(recall_at, 0.001), higher_is_better=True),
    "recall_at_fpr_1pct": CurveMetric(partial(recall_at, 0.01), higher_is_better=True),
    "recall_at_fpr_5pct": CurveMetric(partial(recall_at, 0.05), higher_is_better=True),
    "roc_auc": CurveMetric(roc_auc, higher_is_better=True),
    "rmse": WinRateMetric(lambda p, seen, n: _root_mean((p - seen) ** 2, n), higher_is_better=False),
    "rmse_by_chance": WinRateMetric(lambda p, _, n: _root_mean(p * (1 - p) / n, n), higher_is_better=False),
    "mean_error": WinRateMetric(lambda p, seen, n: np.average(abs(p - seen), weights=worth(n)), higher_is_better=False),
}

Estimates = dict[str, Estimate | None]  # by metric


def metrics_of(target: TargetName) -> list[str]:
    """Return the names of the metrics for a prediction target, "solvability" or "win_rate"."""
    return [name for name, metric in METRICS.items() if metric.target == target]


def measure(predictions: Predictions, *metrics: str) -> Estimates:
    """Compute the named metrics with their intervals. With no names, compute all that suit the predictions' target."""
    return {name: METRICS[name].estimate(predictions) for name in metrics or metrics_of(predictions.truth.target)}


def confusion_counts(predictions: Predictions) -> dict[str, int]:
    """Count the true negatives, false positives, false negatives and true positives."""
    counts = np.bincount(2 * predictions.labels + predictions.accepted, minlength=4).tolist()
    return dict(zip(("true_negatives", "false_positives", "false_negatives", "true_positives"), counts, strict=True))


def as_json(estimates: Estimates) -> dict[str, Any]:
    """Flatten estimates for JSON: each value goes under `NAME`, and its [low, high] under `NAME_interval`."""
    figures: dict[str, Any] = {}
    for name, estimate in estimates.items():
        figures[name] = estimate and estimate.value
        figures[f"{name}_interval"] = estimate and [estimate.low, estimate.high]
    return figures
