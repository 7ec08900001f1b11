"""Tunes all members' thresholds for a majority vote jointly, since the best threshold for one member alone differs."""

from itertools import product

import numpy as np

from .thresholds import Validation, best_f1_threshold, safe_thresholds
from .voting import Scores, Voting, logits, proved, ruled_out

_STEPS = (2, 2, 1, 1, 0.5, 0.5, 0.25, 0.25)  # in log-odds, for each round of the search
_AROUND_THE_CAP = np.geomspace(1 / 3, 3, 10)


def joint_thresholds(voting: Voting, validation: Validation, max_fpr: float) -> tuple[float, ...]:
    """Search for member thresholds that maximise the vote's recall with an FPR of at most `max_fpr`.

    Starting from those in `voting`, it moves one threshold at a time while recall improves. Recall is averaged over
    FPRs around `max_fpr`, to avoid overfitting a few false positives. Finally, all thresholds shift together to the
    best F1 within `max_fpr`, so the vote accepts no false positive that gains it no recall.
    """
    is_open = ~validation.prefiltered & ~proved(validation.scores, validation.provers)
    scores = validation.scores[is_open]
    labels = validation.labels[is_open]
    positives, negatives = logits(scores[labels]), logits(scores[~labels])
    allowed = max_fpr * np.count_nonzero(~validation.labels)
    if len(voting.thresholds) == 1 or validation.provers or not len(positives) or len(negatives) <= allowed:
        return voting.thresholds

    def margins(log_odds: Scores, bars: Scores) -> Scores:
        """Return how far all the thresholds, in log-odds, could rise before each level loses its majority."""
        return np.asarray(np.partition(log_odds - bars, -voting.votes_needed, axis=1)[:, -voting.votes_needed])

    def rise_to_keep_to(false_positives: Scores, bars: Scores) -> Scores:
        highest_first = np.sort(margins(negatives, bars))[::-1]
        return np.asarray(highest_first[np.minimum(false_positives.astype(int), len(negatives) - 1)])

    def recall(bars: Scores) -> float:
        rises = rise_to_keep_to(allowed * _AROUND_THE_CAP, bars)
        return float(np.mean(margins(positives, bars)[:, np.newaxis] > rises))

    bars = logits(np.clip(voting.thresholds, 0, 1))
    best = recall(bars)
    for step, member, direction in product(_STEPS, range(len(bars)), (-1, 1)):
        moved = bars.copy()
        moved[member] += direction * step
        if (found := recall(moved)) > best:
            best, bars = found, moved
    every_margin = ruled_out(margins(logits(validation.scores), bars), ~is_open)
    bars = bars + best_f1_threshold(every_margin, validation.labels, max_fpr, 0.0, validation.solvable_weight)
    members = zip(bars, scores.T, validation.drift_by_member()[is_open].T, strict=True)
    return tuple(_as_threshold(*member) for member in members)


def _as_threshold(bar: float, scores: Scores, drift: Scores) -> float:
    """Convert the log-odds cut-off `bar` into the lowest equivalent score threshold that ONNX rounding can't upset."""
    safe = safe_thresholds(scores, drift)
    highest_refused = scores[logits(scores) <= bar + 1e-9].max(initial=-np.inf)
    return float(safe[min(safe.searchsorted(highest_refused), len(safe) - 1)])
