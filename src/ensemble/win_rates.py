"""From members' scores to win rates, and the two baselines that a model of those must beat."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..data.plays import Attempts, worth
from ..features.measures import NAMES, solver_measures
from ..game.board import Boards
from ..runtime.parallel import map_chunks
from .predictions import Predictions
from .prefilter import prefilter
from .voting import Calibration, Scores, logits

ONE_RATE = "one rate for all"
BITS_ALONE = "bits alone"

_SKILL_QUANTILES = (np.arange(20) + 0.5) / 20
_WEIGHT_PULL = 10.0
_SLIGHT_PULL = 0.1


def fit_win_rates(scores: Scores, attempts: Attempts, skills: Scores) -> Calibration:
    """Weigh the members' [level, member] scores on held-out levels. `skills` has one number for each player."""
    members = scores.shape[1]
    *weights, intercept = _regression(logits(scores), attempts, np.full(members, 1 / members), _WEIGHT_PULL, lowest=0.0)
    players = np.quantile(skills, _SKILL_QUANTILES).round(2).tolist() if len(skills) else [0.0]
    return Calibration(tuple(weights), intercept, skills=tuple(players))


def baselines(learned: Attempts, measures: Scores, new_measures: Scores) -> dict[str, Scores]:
    """Return each baseline's log-odds for some new levels. Both allow for skill, as a model does."""
    columns = {ONE_RATE: [], BITS_ALONE: [NAMES.index("bits"), NAMES.index("log_bits")]}
    log_odds = {}
    for name, used in columns.items():
        *weights, intercept = _regression(measures[:, used], learned, np.zeros(len(used)), _SLIGHT_PULL)
        log_odds[name] = new_measures[:, used] @ weights + intercept
    return log_odds


def baselines_on(attempts: Attempts) -> dict[str, Predictions]:
    """Fit each baseline to a log's solvable levels, and predict those. So few parameters can't learn them by heart."""
    solvable = attempts[~prefilter(attempts.boards, "solver").rejected]
    measures = measures_of(solvable.boards)
    return {
        name: Predictions.of_win_rates(solvable, each) for name, each in baselines(solvable, measures, measures).items()
    }


def measures_of(boards: Boards) -> Scores:
    """Return the solver's measures that `baselines` takes."""
    return np.concatenate(map_chunks(lambda rows: solver_measures(boards[rows]), len(boards), 256)).astype(float)


def _regression(
    inputs: Scores, attempts: Attempts, prior: Scores, pull: float, lowest: float | None = None
) -> list[float]:
    """Return the weights and the intercept of a logistic regression on [level, input], with skill as an offset."""
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    row_weights = (worth(attempts.counts) / attempts.counts)[attempts.levels]
    start = np.append(prior, 0.0)
    pulls = np.append(np.full(len(prior), pull), _SLIGHT_PULL)

    def loss_and_gradient(parameters: Scores) -> tuple[float, Scores]:
        log_odds = (inputs @ parameters)[attempts.levels] + attempts.skills
        away = parameters - start
        loss = row_weights @ (np.logaddexp(0, log_odds) - attempts.won * log_odds) + pulls @ away**2 / 2
        gradient = attempts.total(row_weights * (expit(log_odds) - attempts.won)) @ inputs + pulls * away
        return float(loss), gradient

    bounds = [(lowest, None)] * len(prior) + [(None, None)]
    return list(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist())
