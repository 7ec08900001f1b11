"""The ROC curve, and the metrics that are computed from it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags
from .voting import Scores

NO_BLOCK = 255  # no level is in this jackknife block, so leaving it out keeps them all

_LOW_FPRS = np.geomspace(0.0003, 0.003, 201)[1::2]  # the midpoints of 100 equal steps around the default cap


class Roc(NamedTuple):
    """A ROC curve: the FPR and recall at each distinct threshold, highest first. The first point accepts nothing."""

    thresholds: Scores
    fpr: Scores
    recall: Scores


def roc_curves(scores: Scores, labels: Flags, blocks: NDArray[np.uint8], left_out: Iterable[int]) -> list[Roc]:
    """Return one ROC curve for each jackknife block in `left_out`, computed without that block's levels."""
    negated, place = np.unique(-scores, return_inverse=True)
    thresholds = np.r_[np.inf, -negated]
    block_count = int(blocks.max(initial=0)) + 1
    cells = (2 * blocks.astype(np.intp) + labels) * len(thresholds) + place + 1
    counts = np.bincount(cells, minlength=2 * block_count * len(thresholds)).reshape(block_count, 2, -1)
    accepted = counts.cumsum(axis=2)  # [block, label, threshold]
    in_all = accepted.sum(axis=0)

    def curve(block: int) -> Roc:
        false_alarms, hits = in_all - accepted[block] if block < block_count else in_all
        return Roc(thresholds, false_alarms / max(false_alarms[-1], 1), hits / max(hits[-1], 1))

    return [curve(block) for block in left_out]


def roc_curve(scores: Scores, labels: Flags) -> Roc:
    """Return the ROC curve of these scores against the true labels."""
    return roc_curves(scores, labels, np.zeros(len(labels), np.uint8), [NO_BLOCK])[0]


def roc_auc(roc: Roc) -> float:
    """Return the area under the curve. Tied scores get half the credit."""
    return float(np.trapezoid(roc.recall, roc.fpr))


def low_fpr_recall(roc: Roc) -> float:
    """Return the recall averaged over FPRs from 0.03% to 0.3%, spaced evenly on a log scale."""
    return float(np.interp(_LOW_FPRS, roc.fpr, roc.recall).mean())


def recall_at(max_fpr: float, roc: Roc) -> float:
    """Return the best recall at an FPR of at most `max_fpr`, with no interpolation."""
    return float(roc.recall[np.searchsorted(roc.fpr, max_fpr, side="right") - 1])
