"""Whether one model is better than another, is tied with it, or can't be told from it on the levels at hand."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...ensemble.intervals import Estimate
from ...ensemble.metrics import BOTH, Metric
from ...ensemble.predictions import Predictions
from ...game.board import Flags

FEWEST_TO_TELL = 30  # levels of a class that get past the pre-filter
_WIDEST_TIE = 0.05  # an interval that reaches further could hide a large difference


class Gap(NamedTuple):
    """One model's figure, less another's."""

    difference: Estimate
    can_tell: bool  # whether the levels would have shown a real difference

    @property
    def is_tie(self) -> bool | None:
        """None if no difference shows, but only for want of levels."""
        if not self.difference.may_be_zero:
            return False
        return True if self.can_tell and self.difference.margin <= _WIDEST_TIE else None


def tie_in_all(gaps: Iterable[Gap | None]) -> bool | None:
    """Return whether two models are tied in each metric that the levels allow, or None if that can't be told."""
    ties = {gap.is_tie for gap in gaps if gap}
    if False in ties:
        return False
    return True if ties == {True} else None


def describe_tie(is_tie: bool | None) -> str:
    """Return what to add after a difference."""
    return {True: ", tied", False: "", None: ", too few levels to tell"}[is_tie]


def paired_gap(metric: Metric, ours: Predictions, theirs: Predictions) -> Gap | None:
    """Return the gap between two models' predictions for the same levels, if those levels allow the metric."""
    difference = metric.difference(ours, theirs)
    return difference and Gap(difference, _can_tell(metric, ours.labels[~(ours.prefiltered & theirs.prefiltered)]))


def unpaired_gap(metric: Metric, ours: Predictions, theirs: Predictions) -> Gap | None:
    """Return the gap between two models' predictions for different samples of the same kind of levels."""
    one, other = metric.estimate(ours), metric.estimate(theirs)
    can_tell = all(_can_tell(metric, each.labels[~each.prefiltered]) for each in (ours, theirs))
    return one and other and Gap(one.less(other), can_tell)


def _can_tell(metric: Metric, contested_labels: Flags) -> bool:
    """Every model is right about a level that the pre-filter rejects, so only the others can set two apart."""
    labels = metric.needs or BOTH
    return all(np.count_nonzero(contested_labels == label) >= FEWEST_TO_TELL for label in labels)
