"""Error rates with their confidence intervals. Solvable is the positive class."""

from typing import Any, TypeAlias

import numpy as np
from scipy.special import betaincinv

from ..game.board import Flags
from .roc import FPR_LEVELS, recall_at, roc_auc, roc_curve
from .voting import Scores, ruled_out

Figures: TypeAlias = dict[str, Any]  # by name, such as "fpr", "fpr_interval" and "false_positives"

RATES = ("precision", "recall", "f1", "fpr", "error")


def interval(hits: int, trials: int) -> list[float]:
    """Return the exact (Clopper-Pearson) 95% interval of a proportion."""
    low = betaincinv(hits, trials - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 0.975) if hits < trials else 1.0
    return [float(low), float(high)]


def proportion(name: str, hits: int, trials: int) -> dict[str, Any]:
    """Return the share under `name`, and its 95% interval under `name_interval`. With no trials, the share is 0."""
    return {name: hits / max(trials, 1), f"{name}_interval": interval(hits, trials)}


def rates(accepted: Flags, labels: Flags) -> dict[str, Any]:
    """Return each of `RATES` with its `_interval`, and the four counts. A rate of nothing is 0, in [0, 1]."""
    tn, fp, fn, tp = np.bincount(2 * labels + accepted, minlength=4).tolist()
    return {
        **proportion("precision", tp, tp + fp),
        **proportion("recall", tp, tp + fn),
        # F1 is a rising function of the proportion tp / (tp + fp + fn), so that one's interval maps over.
        "f1": 2 * tp / max(2 * tp + fp + fn, 1),
        "f1_interval": [2 * bound / (1 + bound) for bound in interval(tp, tp + fp + fn)],
        **proportion("fpr", fp, fp + tn),
        **proportion("error", fp + fn, len(labels)),
        "true_positives": tp,
        "false_positives": fp,
        "false_negatives": fn,
        "true_negatives": tn,
    }


def assess(accepted: Flags, scores: Scores, prefiltered: Flags, labels: Flags) -> dict[str, Any]:
    """Return the same figures for a member and for an ensemble: the decision's rates, and how good the score is."""
    roc = roc_curve(ruled_out(scores, prefiltered), labels)
    chances = np.where(prefiltered, 0.0, scores)
    positives = int(labels.sum())
    figures = rates(accepted, labels)
    for name, fpr in FPR_LEVELS.items():
        figures |= proportion(name, round(recall_at(fpr, roc) * positives), positives)
    return figures | {
        **proportion("error_at_half", int(np.count_nonzero((chances > 0.5) != labels)), len(labels)),
        "roc_auc": roc_auc(roc),
        "brier": float(np.mean((chances - labels) ** 2)),
    }


def measurable(figures: dict[str, Any]) -> dict[str, Any]:
    """Replace with None each figure that needs a class which these levels lack, and the precision of nothing."""
    needing_both = ("precision", "f1", "roc_auc", "recall_at_fpr")
    lacking: tuple[str, ...] = ()
    if not figures["false_positives"] + figures["true_negatives"]:
        lacking += ("fpr", *needing_both)
    if not figures["true_positives"] + figures["false_negatives"]:
        lacking += ("recall", *needing_both)
    if not figures["true_positives"] + figures["false_positives"]:
        lacking += ("precision",)
    return {name: None if name.startswith(lacking) else value for name, value in figures.items()}


def is_far_worse(decision: dict[str, Any], baseline: dict[str, Any]) -> bool:
    """Return whether a decision gives up over ten points more of recall than it takes off the baseline's FPR."""
    return bool((baseline["recall"] - decision["recall"]) - (baseline["fpr"] - decision["fpr"]) > 0.1)


def is_clearly_over(figures: dict[str, Any], max_fpr: float) -> bool:
    """Return whether the FPR's whole 95% interval lies above the cap."""
    return bool(figures["fpr_interval"][0] > max_fpr)
