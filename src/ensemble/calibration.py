"""Fits the map from members' scores to the chance that a level is solvable."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .thresholds import Validation
from .voting import Calibration, Scores, logits

_PRIOR_SLOPE = 0.5  # members that saw few hard negatives are about twice too sure of themselves behind the pre-filter
_WEIGHT_PULL = 10.0
_INTERCEPT_PULL = 0.05


def fit_calibration(validation: Validation) -> Calibration:
    """Logistic regression on the members' logits, over the held-out levels that the pre-filter passes.

    A small file has hardly an unsolvable one among them, so the fit is pulled towards equal weights.
    """
    passed = ~validation.prefiltered
    labels = validation.labels[passed]
    members = validation.scores.shape[1]
    inputs = np.column_stack([logits(validation.scores[passed]), np.ones(len(labels))])
    row_weights = np.where(labels, validation.solvable_weight, 1.0)
    prior = np.r_[np.full(members, _PRIOR_SLOPE / members), 0.0]
    pull = np.r_[np.full(members, _WEIGHT_PULL), _INTERCEPT_PULL]

    def loss_and_gradient(parameters: Scores) -> tuple[float, Scores]:
        log_odds = inputs @ parameters
        away = parameters - prior
        loss = row_weights @ (np.logaddexp(0, log_odds) - labels * log_odds) + pull @ away**2 / 2
        gradient = (row_weights * (expit(log_odds) - labels)) @ inputs + pull * away
        return float(loss), gradient

    # No weight is negative, so a higher score never lowers the chance.
    bounds = [(1e-3, None)] * members + [(None, None)]
    *weights, intercept = minimize(loss_and_gradient, prior, jac=True, bounds=bounds).x.tolist()
    return Calibration(tuple(weights), intercept)
