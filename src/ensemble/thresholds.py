"""Two ways to choose a threshold: the post's, and one with a guarantee."""

import math
from dataclasses import replace

import numpy as np

from ..errors import DataError
from ..game.board import Flags
from .voting import Rule, Scores, Voting, ruled_out

# ONNX reproduces a score to about 1e-6. Thresholds keep this far from observed scores, so no decision flips.
MARGIN = 5e-6


def best_f1_threshold(scores: Scores, labels: Flags, max_fpr: float) -> float:
    """The post's rule: of the thresholds with an FPR within `max_fpr` of the lowest, 0, the best by F1."""
    observed = np.unique(np.concatenate([scores[np.isfinite(scores)], [-0.01, 1.01]]))
    candidates = ((observed[:-1] + observed[1:]) / 2)[np.diff(observed) > 2 * MARGIN]
    hits, false_alarms = (
        len(group) - np.searchsorted(np.sort(group), candidates, side="right")
        for group in (scores[labels], scores[~labels])
    )
    f1 = 2 * hits / np.maximum(hits + false_alarms + labels.sum(), 1)
    f1[false_alarms > max_fpr * np.count_nonzero(~labels)] = -1
    return float(candidates[f1.argmax()])


def member_thresholds(scores: Scores, prefiltered: Flags, labels: Flags, max_fpr: float) -> tuple[float, ...]:
    return tuple(best_f1_threshold(ruled_out(column, prefiltered), labels, max_fpr) for column in scores.T)


def tuned_voting(
    rule: Rule,
    thresholds: tuple[float, ...],
    scores: Scores,
    prefiltered: Flags,
    labels: Flags,
    max_fpr: float,
) -> Voting:
    """Add thresholds for the mean score and the mean vote to the members' own."""
    votes = Voting(rule, thresholds).decide(scores, prefiltered).votes
    means = np.column_stack([scores.mean(axis=1), votes.mean(axis=1)])
    mean_score, mean_vote = member_thresholds(means, prefiltered, labels, max_fpr)
    return Voting(rule, thresholds, mean_score, mean_vote)


def negatives_needed(max_fpr: float, confidence: float) -> int:
    return math.ceil(math.log(1 - confidence) / math.log(1 - max_fpr))


def guaranteed_threshold(negatives: Scores, max_fpr: float, confidence: float) -> float:
    """The Neyman-Pearson umbrella rule (Tong, Feng and Li, 2018).

    If the scores are of independent unsolvable levels that nothing was fitted or tuned on, then with
    probability `confidence` at most `max_fpr` of all unsolvable levels score above the result.
    """
    from scipy.stats import binom

    count, needed = len(negatives), negatives_needed(max_fpr, confidence)
    if count < needed:
        raise DataError(
            f"an FPR of at most {max_fpr:.2%} at {confidence:.0%} confidence needs {needed:,} unsolvable "
            f"calibration levels, and there are {count:,}"
        )
    ranks = np.arange(1, count + 1)
    rank = ranks[binom.cdf(count - ranks, count, max_fpr) <= 1 - confidence][0]
    return float(np.sort(negatives)[rank - 1]) + MARGIN


def with_guarantee(
    voting: Voting, scores: Scores, prefiltered: Flags, max_fpr: float, confidence: float
) -> Voting:
    """Cap the final decision's FPR, given the scores of unsolvable levels. Members' own caps would not do."""
    decision = replace(voting, guarantee_threshold=None).decide(scores, prefiltered)
    threshold = guaranteed_threshold(ruled_out(decision.score, ~decision.accepted), max_fpr, confidence)
    return replace(voting, guarantee_threshold=threshold if math.isfinite(threshold) else None)
