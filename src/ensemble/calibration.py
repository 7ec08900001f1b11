"""Calibrates ensemble members' scores into the probability that a level is solvable, and drops redundant members."""

import numpy as np

from .logistic import fit_logistic
from .thresholds import Validation
from .voting import Calibration, logits, proved

_PRIOR_SLOPE = 0.5  # on levels that pass the pre-filter, members with few hard negatives are about 2x overconfident
_PENALTIES = (10.0, 0.05)  # on the weights, and on the intercept
_LOWEST_WEIGHT = 1e-3  # so that a higher score never lowers the probability
_LEAST_GAIN = 0.005  # the share of the log loss that a member must take off to be kept


def fit_calibration(validation: Validation) -> Calibration:
    """Fit a logistic regression to the members' logits, on held-out levels not proved solvable or unsolvable.

    With a small data set very few of these levels are unsolvable, so the fit is regularised towards equal weights.
    """
    return _fitted(validation, list(range(validation.scores.shape[1])))[0]


def select_members(validation: Validation) -> Calibration:
    """Fit a probability calibration by backward elimination, giving a weight of 0 to each redundant member.

    The member with the least effect on the log-odds is dropped repeatedly, as long as the loss barely rises.
    """
    spreads = logits(validation.scores[~validation.prefiltered]).std(axis=0)
    spreads[list(validation.provers)] = np.inf  # a member that proves levels solvable is never dropped
    kept = list(range(len(spreads)))
    calibration, loss_with_all = _fitted(validation, kept)
    while len(kept) > max(len(validation.provers), 1):
        kept.remove(min(kept, key=(spreads * calibration.weights).__getitem__))
        smaller, loss = _fitted(validation, kept)
        if loss > loss_with_all * (1 + _LEAST_GAIN):
            break
        calibration = smaller
    return calibration


def _fitted(validation: Validation, columns: list[int]) -> tuple[Calibration, float]:
    """Fit a calibration to the members in `columns`, and return it with its loss. Other members get a weight of 0."""
    is_open = ~validation.prefiltered & ~proved(validation.scores, validation.provers)
    labels = validation.labels[is_open]
    inputs = logits(validation.scores[is_open][:, columns])
    row_weights = np.where(labels, validation.solvable_weight, 1.0)
    prior = np.full(len(columns), _PRIOR_SLOPE / len(columns))
    (*fitted, intercept), loss = fit_logistic(inputs, labels, row_weights, prior, _PENALTIES, _LOWEST_WEIGHT)
    weights = np.zeros(validation.scores.shape[1])
    weights[columns] = fitted
    return Calibration(tuple(weights.tolist()), intercept, validation.provers), loss
