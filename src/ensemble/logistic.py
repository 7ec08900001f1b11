"""Penalised logistic regression, for the few weights that turn members' scores into a probability."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..game.board import Flags
from .voting import Scores


def fit_logistic(
    inputs: Scores,
    outcomes: Flags,
    outcome_weights: Scores,
    prior: Scores,
    penalties: tuple[float, float],
    lowest_weight: float | None = None,
    levels: NDArray[np.integer] | None = None,
    offsets: NDArray[np.floating] | float = 0.0,
) -> tuple[list[float], float]:
    """Return the weights followed by the intercept, and the penalised log loss.

    `inputs` is [level, input]. The two L2 `penalties` pull the weights towards `prior`, and the intercept towards 0.
    If a level can have several outcomes, `levels` gives each outcome's level, and `offsets` adds to its log-odds.
    """
    from scipy.optimize import minimize

    rows = np.arange(len(inputs)) if levels is None else levels
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    start = np.append(prior, 0.0)
    penalty = np.repeat(penalties, [len(prior), 1])

    def loss_and_gradient(parameters: Scores) -> tuple[float, Scores]:
        log_odds = (inputs @ parameters)[rows] + offsets
        away = parameters - start
        loss = outcome_weights @ (np.logaddexp(0, log_odds) - outcomes * log_odds) + penalty @ away**2 / 2
        residuals = np.bincount(rows, outcome_weights * (expit(log_odds) - outcomes), len(inputs))
        return float(loss), residuals @ inputs + penalty * away

    bounds = [(lowest_weight, None)] * len(prior) + [(None, None)]
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return best.x.tolist(), float(best.fun)
