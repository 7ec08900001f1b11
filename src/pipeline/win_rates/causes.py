"""Finds the few level properties, such as piece counts, that best explain the win rates in a play log."""

import numpy as np

from ...data.plays import Attempts
from ...ensemble.predictions import Predictions
from ...ensemble.voting import Scores
from ...features.sets import feature_set
from ...game.board import KIND_NAMES

_EACH = {
    "bits": "bit",
    "quiet_moves": "move without a capture",
    "log_solutions": "doubling of the solutions",
    "black_pieces": "black piece",
    **{f"black_{kind}s": f"black {kind}" for kind in KIND_NAMES},
    "white_pieces": "white piece",
    "obstacles": "obstacle",
    "size": "square",
}
_MOST_CAUSES = 3
_CLEAR_EFFECT = 3.5  # in standard errors, since many are tried


def what_makes_levels_hard(attempts: Attempts, log_odds: Scores, win_rates: Scores) -> dict[str, float]:
    """Return up to three level properties that best explain win rates, each with the change in win rate per unit.

    They are chosen by forward selection, in a linear regression on the observed win rates rather than the predicted.
    """
    predictions = Predictions.of_win_rates(attempts, log_odds)
    truth = predictions.truth
    assert truth.win_rates is not None
    observed = win_rates + truth.win_rates - predictions.probabilities  # as if by players drawn from all of them
    features = feature_set("measures")
    table = features.table(attempts.boards).astype(float)
    roots = np.sqrt(truth.weights)

    def fitted(names: list[str]) -> tuple[float, Scores]:
        inputs = np.column_stack([table[:, [features.columns.index(name) for name in names]], np.ones(len(table))])
        effects = np.linalg.lstsq(inputs * roots[:, None], observed * roots)[0]
        return float(truth.weights @ (observed - inputs @ effects) ** 2), effects[:-1]

    chosen: list[str] = []
    while len(chosen) < _MOST_CAUSES:
        left, best = min((fitted([*chosen, name])[0], name) for name in _EACH if name not in chosen)
        if (fitted(chosen)[0] - left) * (len(table) - len(chosen) - 2) <= _CLEAR_EFFECT**2 * left:
            break
        chosen.append(best)
    return dict(zip(map(_EACH.__getitem__, chosen), fitted(chosen)[1].round(4).tolist(), strict=True))
