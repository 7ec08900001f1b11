"""The ROC curve, and the measures that are read off it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags
from .voting import Scores

FPR_LEVELS = {"recall_at_fpr_5pct": 0.05, "recall_at_fpr_1pct": 0.01, "recall_at_fpr_0.1pct": 0.001}
LOW_FPR_RECALL = "low_fpr_recall"
NO_BLOCK = 255  # to leave this one out leaves every level in

_SKILL_FPRS = np.geomspace(0.001, 1, 601)[1::2]  # the midpoints of 300 equal steps on a log scale
_LOW_FPRS = np.geomspace(0.0003, 0.003, 201)[1::2]  # likewise, around the default cap


class Roc(NamedTuple):
    """The rates when accepting from each distinct score up, highest score first. The first point accepts nothing."""

    thresholds: Scores
    fpr: Scores
    recall: Scores
    odds: float  # solvable levels for each unsolvable one

    @property
    def precision(self) -> Scores:
        """The precision at each point that accepts something."""
        return self.recall * self.odds / (self.recall * self.odds + self.fpr)

    def for_plotting(self) -> "Roc":
        """Return the points that accept something, but no level that is ruled out by a score of minus infinity."""
        is_shown = np.isfinite(self.thresholds)
        return Roc(self.thresholds[is_shown], self.fpr[is_shown], self.recall[is_shown], self.odds)


def roc_curves(scores: Scores, labels: Flags, blocks: NDArray[np.uint8], left_out: Iterable[int]) -> list[Roc]:
    """Return the curve of the levels without each of these blocks. The scores are sorted only once."""
    order = np.argsort(-scores, kind="stable")
    scores = scores[order]
    labels = labels[order]
    blocks = blocks[order]
    last_of_score = np.flatnonzero(np.r_[scores[1:] != scores[:-1], True])
    thresholds = np.r_[np.inf, scores[last_of_score]]

    def curve(rows: Flags) -> Roc:
        hits = np.r_[0, (rows & labels).cumsum(dtype=np.int32)[last_of_score]]
        false_alarms = np.r_[0, (rows & ~labels).cumsum(dtype=np.int32)[last_of_score]]
        positives, negatives = max(hits[-1], 1), max(false_alarms[-1], 1)
        return Roc(thresholds, false_alarms / negatives, hits / positives, positives / negatives)

    return [curve(blocks != block) for block in left_out]


def roc_curve(scores: Scores, labels: Flags) -> Roc:
    """Return the curve of all the levels."""
    return roc_curves(scores, labels, np.zeros(len(labels), np.uint8), [NO_BLOCK])[0]


def roc_auc(roc: Roc) -> float:
    """Return the area under the curve. Tied scores get half the credit."""
    return float(np.trapezoid(roc.recall, roc.fpr))


def skill(roc: Roc) -> float:
    """Return the mean recall over FPRs from 0.1% to 100%, on a log scale. Chance gives 14.5%."""
    return float(np.interp(_SKILL_FPRS, roc.fpr, roc.recall).mean())


def low_fpr_recall(roc: Roc) -> float:
    """Return the mean recall over FPRs from 0.03% to 0.3%, on a log scale. It is taken behind the pre-filter."""
    return float(np.interp(_LOW_FPRS, roc.fpr, roc.recall).mean())


def recall_at(max_fpr: float, roc: Roc) -> float:
    """Return the best recall at an FPR of at most `max_fpr`, with no interpolation."""
    return float(roc.recall[np.searchsorted(roc.fpr, max_fpr, side="right") - 1])


SCORE_MEASURES: dict[str, Callable[[Roc], float]] = {
    "skill": skill,
    "roc_auc": roc_auc,
    **{name: partial(recall_at, max_fpr) for name, max_fpr in FPR_LEVELS.items()},
}
