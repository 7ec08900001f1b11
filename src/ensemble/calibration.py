"""Fits the map from members' scores to the chance that a level is solvable, and finds the members that it needs."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .thresholds import Validation
from .voting import Calibration, Scores, logits, proved

_PRIOR_SLOPE = 0.5  # members that saw few hard negatives are about twice too sure of themselves behind the pre-filter
_WEIGHT_PULL = 10.0
_INTERCEPT_PULL = 0.05
_LEAST_GAIN = 0.005  # the share of the log loss that a member must take off to be kept


def fit_calibration(validation: Validation) -> Calibration:
    """Logistic regression on the members' logits, over the held-out levels for which there is no proof either way.

    A small file has hardly an unsolvable one among them, so the fit is pulled towards equal weights.
    """
    return _fitted(validation, list(range(validation.scores.shape[1])))[0]


def select_members(validation: Validation) -> Calibration:
    """Fit as `fit_calibration` does, but give a weight of 0 to each member that adds nothing to the others.

    The member that moves the log-odds least is dropped, again and again, for as long as the fit stays about as good.
    """
    spreads = logits(validation.scores[~validation.prefiltered]).std(axis=0)
    spreads[list(validation.provers)] = np.inf  # its proofs are worth keeping, whatever it says of the other levels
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
    """Fit the members in these columns, and return the loss too. The others get a weight of 0."""
    is_open = ~validation.prefiltered & ~proved(validation.scores, validation.provers)
    labels = validation.labels[is_open]
    members = len(columns)
    inputs = np.column_stack([logits(validation.scores[is_open][:, columns]), np.ones(len(labels))])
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
    best = minimize(loss_and_gradient, prior, jac=True, bounds=bounds)
    weights = np.zeros(validation.scores.shape[1])
    weights[columns] = best.x[:-1]
    return Calibration(tuple(weights.tolist()), float(best.x[-1]), validation.provers), float(best.fun)
