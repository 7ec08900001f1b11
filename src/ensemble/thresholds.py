"""Two ways to choose a threshold: the post's, and one with a guarantee."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import DataError
from ..game.board import Flags
from .voting import Rule, Scores, Voting, ruled_out

_ROUNDING = 1e-7  # about one float32 step at a score of 1


class Validation(NamedTuple):
    scores: Scores  # [level, member]
    prefiltered: Flags
    labels: Flags
    drift: Scores | float = 0.0  # how far the ONNX graphs' scores are from these

    def drift_by_member(self) -> Scores:
        return np.broadcast_to(self.drift, self.scores.shape)


def best_f1_threshold(scores: Scores, labels: Flags, max_fpr: float, drift: Scores | float = 0.0) -> float:
    """The post's rule: of the thresholds with an FPR within `max_fpr` of the lowest, 0, the best by F1."""
    candidates = _gaps(scores, 2 * np.broadcast_to(drift, scores.shape) + _ROUNDING)
    hits, false_alarms = (
        len(group) - np.searchsorted(np.sort(group), candidates, side="right")
        for group in (scores[labels], scores[~labels])
    )
    f1 = 2 * hits / np.maximum(hits + false_alarms + labels.sum(), 1)
    f1[false_alarms > max_fpr * np.count_nonzero(~labels)] = -1
    return float(candidates[f1.argmax()])


def _gaps(scores: Scores, margins: Scores) -> Scores:
    """The midpoints between neighbouring scores that are clear of every score's margin, so export flips nothing."""
    order = np.argsort(scores)[np.count_nonzero(np.isinf(scores)) :]
    ranked, margins = scores[order], margins[order]
    # These two ends leave room for a threshold that accepts everything, and for one that accepts nothing.
    bottom, top = (ranked - 3 * margins).min(initial=0), (ranked + 3 * margins).max(initial=1)
    ranked, margins = np.r_[bottom, ranked, top], np.r_[0, margins, 0]
    midpoints = (ranked[:-1] + ranked[1:]) / 2
    highest_below = np.maximum.accumulate(ranked + margins)[:-1]
    lowest_above = np.minimum.accumulate((ranked - margins)[::-1])[::-1][1:]
    return np.asarray(midpoints[(highest_below < midpoints) & (midpoints < lowest_above)])


def member_thresholds(validation: Validation, max_fpr: float) -> tuple[float, ...]:
    return tuple(
        best_f1_threshold(ruled_out(scores, validation.prefiltered), validation.labels, max_fpr, drift)
        for scores, drift in zip(validation.scores.T, validation.drift_by_member().T, strict=True)
    )


def tuned_voting(rule: Rule, thresholds: tuple[float, ...], validation: Validation, max_fpr: float) -> Voting:
    """Add thresholds for the mean score and the mean vote to the members' own."""
    scores, prefiltered, labels, _ = validation
    mean_votes = Voting(rule, thresholds).decide(scores, prefiltered).votes.mean(axis=1)
    mean_drift = validation.drift_by_member().mean(axis=1)
    return Voting(
        rule,
        thresholds,
        mean_score_threshold=best_f1_threshold(
            ruled_out(scores.mean(axis=1), prefiltered), labels, max_fpr, mean_drift
        ),
        mean_vote_threshold=best_f1_threshold(ruled_out(mean_votes, prefiltered), labels, max_fpr),
    )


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
    return float(np.sort(negatives)[rank - 1]) + _ROUNDING


def with_guarantee(voting: Voting, scores: Scores, prefiltered: Flags, max_fpr: float, confidence: float) -> Voting:
    """Cap the final decision's FPR, given the scores of unsolvable levels. Members' own caps would not do."""
    decision = replace(voting, guarantee_threshold=None).decide(scores, prefiltered)
    threshold = guaranteed_threshold(ruled_out(decision.score, ~decision.accepted), max_fpr, confidence)
    return replace(voting, guarantee_threshold=threshold if math.isfinite(threshold) else None)
