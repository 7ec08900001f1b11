"""Ranks models, and says which of them are tied with the best. The leaderboard, `compare` and `evaluate` all use it.

Two models are tied if the 95% interval of their difference holds 0, and the levels were enough to show a real
difference. A model that is unfit to ship is never tied with one that is fit.
"""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..game.board import Flags
from .intervals import Estimate
from .metrics import BOTH, METRICS, Metric
from .predictions import Predictions

Model = TypeVar("Model")

FEWEST_TO_TELL = 30  # levels of one class that it takes to show even a large difference
TIE_IN_WORDS = {True: "tied", False: "worse", None: "too few levels to tell"}
_WIDEST_TIE = 0.05  # an interval that reaches further could hide a large difference


class Gap(NamedTuple):
    """The difference between two models in one metric, and whether there was enough data to detect one."""

    difference: Estimate
    can_tell: bool  # whether there were enough levels to show a real difference
    shared_levels: int = 0  # how many levels both models were measured on

    @property
    def is_tie(self) -> bool | None:
        """True if the models are tied, False if they clearly differ, and None if there is too little data to say."""
        if not self.difference.may_be_zero:
            return False
        return True if self.can_tell and self.difference.margin <= _WIDEST_TIE else None


class Place(NamedTuple, Generic[Model]):
    """One entry of a ranking: a model, its differences from the best model, and whether the two are tied."""

    model: Model
    gaps: dict[str, Gap]  # from the best model, in each metric that could be measured
    is_tied: bool | None  # with the best model; None if that can't be told


def rank(
    models: Iterable[Model],
    merit: Callable[[Model], tuple[float, ...]],
    gaps_between: Callable[[Model, Model], dict[str, Gap]],
    is_fit: Callable[[Model], bool] = lambda _: True,
) -> list[Place[Model]]:
    """Sort models by `merit`, highest first but with those that fail `is_fit` last, and compare each with the best."""
    ranked = sorted(models, key=lambda model: (is_fit(model), merit(model)), reverse=True)
    best = ranked[0]
    places = [Place(best, gaps_between(best, best), True if is_fit(best) else None)]
    for model in ranked[1:]:
        gaps = gaps_between(model, best)
        ties = {gap.is_tie for gap in gaps.values()}
        if False in ties or is_fit(model) != is_fit(best):
            places.append(Place(model, gaps, False))
        else:
            places.append(Place(model, gaps, True if ties == {True} else None))
    return places


def merit_in(metric: str, predictions: Predictions) -> float:
    """Return a metric as a sort key: negated if lower is better, and minus infinity if it can't be measured."""
    estimate = METRICS[metric].estimate(predictions)
    if estimate is None:
        return -np.inf
    return estimate.value if METRICS[metric].higher_is_better else -estimate.value


def gain_in(metric: str, ours: Predictions, theirs: Predictions) -> Estimate | None:
    """Return how much better `ours` is than `theirs` in a metric, on the same levels. Negative means worse."""
    if METRICS[metric].higher_is_better:
        return METRICS[metric].difference(ours, theirs)
    return METRICS[metric].difference(theirs, ours)


def paired_gaps(ours: Predictions, theirs: Predictions, *metrics: str) -> dict[str, Gap]:
    """Return the difference between two models on the same levels, for each of `metrics` that can be measured."""
    contested = ours.labels[~(ours.prefiltered & theirs.prefiltered)]
    return {
        name: Gap(difference, _can_tell(METRICS[name], contested), len(ours.labels))
        for name in metrics
        if (difference := METRICS[name].difference(ours, theirs))
    }


def unpaired_gap(metric: Metric, ours: Predictions, theirs: Predictions) -> Gap | None:
    """Compare two models that were measured on different samples of the same kind of levels."""
    one, other = metric.estimate(ours), metric.estimate(theirs)
    can_tell = all(_can_tell(metric, each.labels[~each.prefiltered]) for each in (ours, theirs))
    return one and other and Gap(one.less(other), can_tell)


def describe_tie(is_tie: bool | None) -> str:
    """Return a table suffix: ", tied" for True, ", too few levels to tell" for None, and "" for False."""
    return "" if is_tie is False else f", {TIE_IN_WORDS[is_tie]}"


def _can_tell(metric: Metric, contested_labels: Flags) -> bool:
    """Return whether enough levels of each class passed the pre-filter for a metric to tell two models apart."""
    labels = metric.needs or BOTH
    return all(np.count_nonzero(contested_labels == label) >= FEWEST_TO_TELL for label in labels)
