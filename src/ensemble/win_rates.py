"""Turns ensemble members' scores into predicted win rates, and fits the two baselines that they must beat."""

import numpy as np

from ..data.plays import Attempts, worth
from ..features.measures import NAMES, solver_measures
from ..game.board import Boards
from ..runtime.parallel import map_chunks
from .logistic import fit_logistic
from .predictions import Predictions
from .voting import Calibration, Scores, logits

ONE_RATE = "one rate for all"
BITS_ALONE = "bits alone"

_SKILL_QUANTILES = (np.arange(20) + 0.5) / 20
_WEIGHT_PENALTY = 10.0
_SLIGHT_PENALTY = 0.1


def fit_win_rates(scores: Scores, attempts: Attempts, skills: Scores) -> Calibration:
    """Fit weights that turn held-out [level, member] scores into win rates. `skills` has one number per player."""
    members = scores.shape[1]
    *weights, intercept = _regression(logits(scores), attempts, np.full(members, 1 / members), _WEIGHT_PENALTY, 0.0)
    players = np.quantile(skills, _SKILL_QUANTILES).round(2).tolist() if len(skills) else [0.0]
    return Calibration(tuple(weights), intercept, skills=tuple(players))


def baselines(learned: Attempts, measures: Scores, new_measures: Scores) -> dict[str, Scores]:
    """Fit two win-rate baselines to the `learned` attempts, and return their log-odds for some new levels.

    One is a constant, and the other uses only a level's difficulty in bits. Both adjust for player skill.
    """
    columns = {ONE_RATE: [], BITS_ALONE: [NAMES.index("bits"), NAMES.index("log_bits")]}
    log_odds = {}
    for name, used in columns.items():
        *weights, intercept = _regression(measures[:, used], learned, np.zeros(len(used)), _SLIGHT_PENALTY)
        log_odds[name] = new_measures[:, used] @ weights + intercept
    return log_odds


def baselines_on(attempts: Attempts) -> dict[str, Predictions]:
    """Fit the win-rate baselines to attempts on solvable levels, and return their predictions for those same levels.

    The baselines have too few parameters to overfit.
    """
    measures = measures_of(attempts.boards)
    log_odds = baselines(attempts, measures, measures)
    return {name: Predictions.of_win_rates(attempts, each) for name, each in log_odds.items()}


def measures_of(boards: Boards) -> Scores:
    """Compute the solver's difficulty measures for each board, as the [level, measure] input of `baselines`."""
    return np.concatenate(map_chunks(lambda rows: solver_measures(boards[rows]), len(boards), 256)).astype(float)


def _regression(
    inputs: Scores, attempts: Attempts, prior: Scores, penalty: float, lowest: float | None = None
) -> list[float]:
    """Return the weights and the intercept of a logistic regression on [level, input], with skill as an offset."""
    weights = (worth(attempts.counts) / attempts.counts)[attempts.levels]
    penalties = (penalty, _SLIGHT_PENALTY)
    return fit_logistic(inputs, attempts.won, weights, prior, penalties, lowest, attempts.levels, attempts.skills)[0]
