"""Two ways to choose a threshold under a cap on the FPR: for the best F1, or with a statistical guarantee."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..game.board import Flags
from ..models.base import PROOF_THRESHOLD
from .intervals import percent
from .voting import Scores, Voting, ruled_out

_ROUNDING = 1e-7  # about one float32 step at a score of 1
CAPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05)  # the usual ones
FALSE_POSITIVES_TO_BACK_A_CAP = 10  # this many estimate a rate to within about a factor of two


class Validation(NamedTuple):
    """The members' scores and the labels of the validation levels, for fitting thresholds and the calibration."""

    scores: Scores  # [level, member]
    prefiltered: Flags
    labels: Flags
    drift: Scores | float = 0.0  # how far apart the trained models' and the ONNX graphs' scores are
    solvable_weight: float = 1.0  # how many solvable levels each one stands for, where only a sample was kept
    provers: tuple[int, ...] = ()  # the members whose vote in favour is a proof, as a player's win is

    def drift_by_member(self) -> Scores:
        """Return `drift` as [level, member], even if it is one number."""
        return np.broadcast_to(self.drift, self.scores.shape)


class Cap(NamedTuple):
    """The maximum false-positive rate that thresholds are tuned for, with a sentence on why it was chosen."""

    max_fpr: float
    reason: str


def choose_cap(validation: Validation, asked: float | None) -> Cap:
    """Choose the maximum FPR: `asked` if given, or else the lowest that the validation set can measure."""
    if len(validation.provers) == validation.scores.shape[1]:
        return Cap(asked or CAPS[0], "A player accepts just the levels that it wins, so no threshold is tuned.")
    if asked is not None:
        return Cap(asked, f"Thresholds are tuned for an FPR of {percent(asked)}, as threshold.max_fpr asks.")
    negatives = np.count_nonzero(~validation.labels)
    max_fpr = next((cap for cap in CAPS if negatives * cap >= FALSE_POSITIVES_TO_BACK_A_CAP), CAPS[-1])
    reason = f"Thresholds are tuned for an FPR of {percent(max_fpr)}, on {negatives:,} unsolvable validation levels."
    if max_fpr > CAPS[0]:
        reason += f" A cap of {percent(CAPS[0])} would take {FALSE_POSITIVES_TO_BACK_A_CAP / CAPS[0]:,.0f}."
    return Cap(max_fpr, reason)


def best_f1_threshold(
    scores: Scores, labels: Flags, max_fpr: float, drift: Scores | float = 0.0, solvable_weight: float = 1.0
) -> float:
    """Return the threshold with the best F1, among those whose FPR is at most `max_fpr`."""
    candidates = safe_thresholds(scores, drift)
    hits = _count_above(scores[labels], candidates)
    false_alarms = _count_above(scores[~labels], candidates)
    f1 = 2 * hits / np.maximum(hits + false_alarms / solvable_weight + labels.sum(), 1)
    f1[false_alarms > max_fpr * np.count_nonzero(~labels)] = -1
    return float(candidates[f1.argmax()])


def _count_above(scores: Scores, thresholds: Scores) -> NDArray[np.intp]:
    at_or_below = np.searchsorted(np.sort(scores), thresholds, side="right")
    return np.asarray(len(scores) - at_or_below)


def safe_thresholds(scores: Scores, drift: Scores | float) -> Scores:
    """Return candidate thresholds: the midpoints between sorted scores that are safe from ONNX rounding errors."""
    margins = 2 * np.broadcast_to(drift, scores.shape) + _ROUNDING
    order = np.argsort(scores)[np.count_nonzero(np.isinf(scores)) :]
    ranked = scores[order]
    margins = margins[order]
    # These two ends leave room for a threshold that accepts everything, and for one that accepts nothing.
    bottom = (ranked - 3 * margins).min(initial=0)
    top = (ranked + 3 * margins).max(initial=1)
    ranked = np.r_[bottom, ranked, top]
    margins = np.r_[0, margins, 0]
    midpoints = (ranked[:-1] + ranked[1:]) / 2
    highest_below = np.maximum.accumulate(ranked + margins)[:-1]
    lowest_above = np.minimum.accumulate((ranked - margins)[::-1])[::-1][1:]
    return np.asarray(midpoints[(highest_below < midpoints) & (midpoints < lowest_above)])


def _tuned(validation: Validation, scores: Scores, drift: Scores | float, max_fpr: float) -> float:
    eligible = ruled_out(scores, validation.prefiltered)
    return best_f1_threshold(eligible, validation.labels, max_fpr, drift, validation.solvable_weight)


def member_thresholds(validation: Validation, max_fpr: float) -> tuple[float, ...]:
    """Return each member's best-F1 threshold within `max_fpr`. A member that proves solvability gets a fixed one."""
    members = zip(validation.scores.T, validation.drift_by_member().T, strict=True)
    tuned = [_tuned(validation, scores, drift, max_fpr) for scores, drift in members]
    return tuple(PROOF_THRESHOLD if member in validation.provers else each for member, each in enumerate(tuned))


def tuned_voting(voting: Voting, validation: Validation, max_fpr: float) -> Voting:
    """Return `voting` with its mean-score and mean-vote thresholds tuned. The members' thresholds stay as they are."""
    votes = voting.decide(validation.scores, validation.prefiltered).votes
    score = voting.combined(validation.scores)
    lowest = voting.combined(np.clip(validation.scores - validation.drift, 0, 1))
    highest = voting.combined(np.clip(validation.scores + validation.drift, 0, 1))
    return replace(
        voting,
        mean_score_threshold=_tuned(validation, score, np.maximum(score - lowest, highest - score), max_fpr),
        mean_vote_threshold=_tuned(validation, votes.mean(axis=1), 0.0, max_fpr),
    )


def negatives_needed(max_fpr: float, confidence: float) -> int:
    """Return the fewest unsolvable levels with which `guaranteed_threshold` can give this guarantee."""
    return math.ceil(math.log(1 - confidence) / math.log(1 - max_fpr))


def guaranteed_threshold(negatives: Scores, max_fpr: float, confidence: float) -> float:
    """Return a threshold with a guaranteed FPR, by the Neyman-Pearson umbrella rule (Tong, Feng and Li, 2018).

    If the scores are of independent unsolvable levels that nothing was fitted or tuned on, then with
    probability `confidence` at most `max_fpr` of all unsolvable levels score above the result.
    """
    from scipy.stats import binom

    count = len(negatives)
    needed = negatives_needed(max_fpr, confidence)
    if count < needed:
        raise DataError(
            f"an FPR of at most {percent(max_fpr)} at {percent(confidence)} confidence needs {needed:,} unsolvable "
            f"calibration levels, and there are {count:,}"
        )
    ranks = np.arange(1, count + 1)
    rank = ranks[binom.cdf(count - ranks, count, max_fpr) <= 1 - confidence][0]
    return float(np.sort(negatives)[rank - 1]) + _ROUNDING


def with_guarantee(voting: Voting, scores: Scores, prefiltered: Flags, max_fpr: float, confidence: float) -> Voting:
    """Return `voting` with a final threshold that guarantees its FPR. `scores` must be of unseen unsolvable levels."""
    decision = replace(voting, guarantee_threshold=None).decide(scores, prefiltered)
    threshold = guaranteed_threshold(ruled_out(decision.score, ~decision.accepted), max_fpr, confidence)
    return replace(voting, guarantee_threshold=threshold if math.isfinite(threshold) else None)
