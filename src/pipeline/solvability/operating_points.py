"""Shows what a run would ship at other caps, so that a user can choose one without training again."""

from typing import NamedTuple

import numpy as np

from ...ensemble.thresholds import CAPS, member_thresholds
from ...ensemble.voting import Rule, Voting
from ...runtime.parallel import map_chunks
from ..workspace import Workspace
from .tune import Tuner, Tuning

_DIGITS = 6


class OperatingPoint(NamedTuple):
    """How the whole decision does on the validation levels, when it is tuned for one cap."""

    max_fpr: float
    recall: float
    fpr: float
    precision: float | None  # at the data's base rate; None if nothing is accepted


def operating_points(tuning: Tuning, workspace: Workspace) -> list[OperatingPoint]:
    """Return a point for the run's own cap, and for each usual one that its levels are enough to tune for."""
    points = workspace.cache(_at_the_usual_caps, tuning.tuner, tuning.voting.rule)
    others = [point for point in points if point.max_fpr != tuning.cap.max_fpr]
    return sorted([*others, _measured(tuning.tuner, tuning.voting, tuning.cap.max_fpr)])


def _at_the_usual_caps(tuner: Tuner, rule: Rule) -> list[OperatingPoint]:
    caps = list(filter(tuner.can_keep_to, CAPS))

    def point(place: slice) -> OperatingPoint:
        max_fpr = caps[place.start]
        voting = tuner.voting(rule, max_fpr, member_thresholds(tuner.validation, max_fpr))
        return _measured(tuner, voting, max_fpr)

    return map_chunks(point, len(caps), chunk_rows=1) if caps else []


def _measured(tuner: Tuner, voting: Voting, max_fpr: float) -> OperatingPoint:
    validation = tuner.validation
    accepted = voting.decide(validation.scores, validation.prefiltered).accepted
    hits = validation.solvable_weight * np.count_nonzero(accepted & validation.labels)
    false_alarms = np.count_nonzero(accepted & ~validation.labels)
    return OperatingPoint(
        max_fpr=max_fpr,
        recall=round(float(accepted[validation.labels].mean()), _DIGITS),
        fpr=round(float(accepted[~validation.labels].mean()), _DIGITS),
        precision=round(float(hits / (hits + false_alarms)), _DIGITS) if accepted.any() else None,
    )
