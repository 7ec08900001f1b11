"""Scores a bundle (a saved model) on test levels and lists its problems. `evaluate` and `promote` both use it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..bundle.predictor import Bundle
from ..data.levels import DerivedLevels
from ..data.plays import Attempts
from ..ensemble import fitness
from ..ensemble.intervals import Estimate
from ..ensemble.metrics import Estimates, measure
from ..ensemble.predictions import Predictions
from ..ensemble.ranking import gain_in, merit_in
from ..ensemble.roc import recall_at
from ..ensemble.win_rates import ONE_RATE, baselines_on
from ..game.board import Flags

TestLevels: TypeAlias = DerivedLevels | Attempts  # labelled levels, or the attempts on solvable ones

_RECALL_FALL = 0.01
_MOST_UNSUPPORTED = 0.05


@dataclass(frozen=True, eq=False)
class Scorecard(ABC):
    """A saved model's predictions for some test levels, with the metrics and problems that follow from them."""

    bundle: Bundle
    predictions: Predictions
    is_unsupported: Flags  # whether each level is of a kind that the bundle was not trained on
    baselines: dict[str, Predictions] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.is_unsupported)

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(self.bundle, self.predictions[rows], self.is_unsupported[rows])

    def __add__(self, more: Self) -> Self:
        predictions = Predictions.concatenate([self.predictions, more.predictions])
        return type(self)(self.bundle, predictions, np.append(self.is_unsupported, more.is_unsupported))

    @cached_property
    def estimates(self) -> Estimates:
        """The model's main metrics on these levels: recall and FPR, or RMSE for a win-rate model."""
        return measure(self.predictions, *self.bundle.target.main_metrics)

    @property
    def unsolvable(self) -> int:
        """How many of the levels are unsolvable."""
        return int(np.count_nonzero(~self.predictions.labels))

    @cached_property
    def problems(self) -> list[str]:
        """Messages on why the model doesn't suit these levels: it does badly, or it wasn't trained on their kind."""
        problems = list(self._shortfalls())
        unsupported = self.is_unsupported.sum()
        if unsupported > _MOST_UNSUPPORTED * len(self):
            problems.append(f"{unsupported:,} of {len(self):,} levels are of a kind that it was not trained on")
        return problems

    @property
    def too_few_levels(self) -> list[str]:
        """A list with one message if there are too few levels to judge the model on, and otherwise an empty list."""
        return list(fitness.too_few_levels(len(self), self.unsolvable))

    @abstractmethod
    def faults(self) -> Iterator[str]:
        """Yield each reason why the model is not good enough to release."""

    @abstractmethod
    def merit(self, rivals: Sequence[Self]) -> tuple[float, ...]:
        """Return the key for ranking this scorecard among `rivals`. Higher is better."""

    @abstractmethod
    def _shortfalls(self) -> Iterator[str]:
        """Yield a message for each way in which an already released model does badly on these new levels."""


class SolvabilityScorecard(Scorecard):
    """Judges a solvability model by its recall, and by whether its FPR stays within the maximum it was tuned for."""

    def faults(self) -> Iterator[str]:
        return fitness.faults(self.estimates, self.bundle.manifest.max_fpr, self.bundle.manifest.is_guaranteed)

    def merit(self, rivals: Sequence[Self]) -> tuple[float, ...]:
        """Return a ranking key: whether the FPR respects the rivals' lowest cap, then the recall, then a low FPR.

        If the FPR is over that cap, the recall is read from the ROC curve at the FPR of the best rival within the cap.
        """
        cap = min(each.bundle.manifest.max_fpr for each in rivals)
        recall = self._rate("recall")
        if recall and self._rate("fpr") > cap:
            within = [(each._rate("recall"), each._rate("fpr")) for each in rivals if each._rate("fpr") <= cap]
            _, common_fpr = max(within, default=(0, cap))
            recall = min(recall, recall_at(common_fpr, self.predictions.curves[0]))
        return not fitness.breaks_cap(self.estimates["fpr"], cap), recall, -self._rate("fpr")

    def _rate(self, metric: str) -> float:
        estimate = self.estimates[metric]
        return estimate.value if estimate else 0.0

    def _shortfalls(self) -> Iterator[str]:
        manifest = self.bundle.manifest
        # A new file resembles the test split's own rows more than the levels that were generated beside them.
        name = "rows_recall" if manifest.format_version >= 4 else "recall"
        recorded = manifest.metrics[name]
        then = None if recorded is None else Estimate(recorded, *manifest.metrics[f"{name}_interval"])
        now = self.estimates["recall"]
        yield from fitness.faults(self.estimates | {"recall": now or then}, manifest.max_fpr, manifest.is_guaranteed)
        if now and then and (change := now.less(then)).high < 0 and change.value < -_RECALL_FALL:
            yield f"its recall has fallen to {now.value:.1%}, from {then.value:.1%} in training"


class WinRateScorecard(Scorecard):
    """Judges a win-rate model by its RMSE, which must beat that of predicting the same rate for every level."""

    def faults(self) -> Iterator[str]:
        return fitness.win_rate_faults(gain_in("rmse", self.predictions, self.baselines[ONE_RATE]))

    def merit(self, rivals: Sequence[Self]) -> tuple[float, ...]:
        return (merit_in("rmse", self.predictions),)

    def _shortfalls(self) -> Iterator[str]:
        # A small log leaves any model's gain in doubt, so only a loss counts. A slice of a log has no baselines.
        if self.baselines and self.merit([]) <= (merit_in("rmse", self.baselines[ONE_RATE]),):
            yield from self.faults()


def score(bundles: Sequence[Bundle], levels: TestLevels) -> list[Scorecard]:
    """Return a scorecard for each saved model on the same levels. All the models must predict the same target."""
    kind: type[Scorecard] = SolvabilityScorecard
    baselines = {}
    if isinstance(levels, Attempts):
        kind, baselines = WinRateScorecard, baselines_on(levels)
    return [
        kind(bundle, bundle.predictions(levels), bundle.manifest.supported_levels.lacks(levels.boards), baselines)
        for bundle in bundles
    ]
