"""Plots of how well scores and decisions match the labels."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from ...ensemble.metrics import interval
from ...ensemble.roc import Roc
from ...ensemble.voting import Scores, Voting
from ...game.board import Flags
from .canvas import BLUE, INK, ORANGE, canvas


def roc(curves: dict[str, Roc], decision: dict[str, Any], max_fpr: float) -> Figure:
    """Recall against FPR, with the cap and the decision's own point marked."""
    figure, (axes,) = canvas("ROC on the test levels, pre-filter included")
    for name, points in curves.items():
        # Past its last point, a curve could only go on by accepting what the pre-filter has rejected.
        recall = np.r_[0, points.recall, points.recall.max(initial=0)]
        axes.plot(np.r_[0, points.fpr, 1], recall, label=name, linewidth=1.3)
    axes.axvline(max_fpr, color=INK, linestyle=":", label="FPR cap")
    axes.plot(decision["fpr"], decision["recall"], "*", color=INK, markersize=12, label="decision", clip_on=False)
    axes.set_xscale("symlog", linthresh=0.001, linscale=0.4)
    axes.set_xticks([0, 0.001, 0.01, 0.1, 1], ["0", "0.1%", "1%", "10%", "100%"])
    axes.set(xlabel="false-positive rate", ylabel="recall", xlim=(0, 1), ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(fontsize=8, loc="lower right")
    return figure


def precision_recall(curves: dict[str, Roc], decision: dict[str, Any]) -> Figure:
    """Plot precision against recall, and mark the decision's own point unless its recall is 0."""
    figure, (axes,) = canvas("Precision and recall on the test split")
    for name, points in curves.items():
        marker = "." if len(points.fpr) < 20 else ""
        axes.plot(points.recall, points.precision, label=name, linewidth=1.3, marker=marker)
    if decision["recall"]:
        axes.plot(decision["recall"], decision["precision"], "*", color=INK, markersize=12, label="decision")
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(fontsize=8, loc="lower left")
    return figure


def rates_by_threshold(curves: dict[str, Roc], voting: Voting) -> Figure:
    """Plot precision, F1 and FPR. `curves` has the members in order, and then any mean score."""
    size = (6.4, 4.4) if len(curves) == 1 else (3.2, 2.4)
    figure, panels = canvas("Test rates by threshold", len(curves), 4 if len(curves) > 4 else 2, size)
    chosen = [*voting.thresholds, voting.mean_score_threshold]
    for axes, (name, points), threshold in zip(panels, curves.items(), chosen, strict=False):
        f1 = 2 * points.precision * points.recall / np.maximum(points.precision + points.recall, 1e-12)
        for label, values in {"precision": points.precision, "F1": f1, "FPR": points.fpr}.items():
            at_zero = values[-1] if len(values) else 0
            axes.plot(np.r_[points.thresholds, 0], np.r_[values, at_zero], label=label, drawstyle="steps-post")
        axes.axvline(max(threshold, 0), color=INK, linestyle=":", label="chosen")
        axes.set(title=name, xlabel="threshold", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    panels[0].legend(fontsize=8, loc="center left")
    return figure


def confusion_matrix(decision: dict[str, Any]) -> Figure:
    """Plot the four counts, each shaded by its share of the levels with that label."""
    figure, (axes,) = canvas("Decisions on the test split")
    names = [["true_negatives", "false_positives"], ["false_negatives", "true_positives"]]
    counts = np.array([[decision[name] for name in row] for row in names])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text = f"{counts[row, column]:,}\n{share:.1%} of the row"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.5 else INK)
    axes.set_xticks([0, 1], ["rejected", "accepted"])
    axes.set_yticks([0, 1], ["unsolvable", "solvable"])
    axes.grid(False)
    return figure


def reliability(scores: Scores, labels: Flags, name: str = "score", solvable_weight: float = 1.0) -> Figure:
    """Plot the share that is solvable at each score. Each solvable level counts `solvable_weight` times."""

    def weighted(share: float) -> float:
        return solvable_weight * share / (solvable_weight * share + 1 - share)

    figure, (axes,) = canvas(f"Reliability of the {name}, with 95% intervals")
    bins = np.minimum(scores * 10, 9).astype(int)
    axes.plot([0, 1], [0, 1], ":", color=ORANGE, label="perfectly calibrated")
    for number in np.unique(bins):
        rows = bins == number
        mean = np.average(scores[rows], weights=np.where(labels[rows], solvable_weight, 1))
        share = weighted(labels[rows].mean())
        low, high = interval(int(labels[rows].sum()), int(rows.sum()))
        axes.vlines(mean, weighted(low), weighted(high), color=BLUE)
        axes.plot(mean, share, "o", color=BLUE)
        axes.annotate(f"{rows.sum():,}", (mean, share), (4, -11), textcoords="offset points", fontsize=7)
    axes.set(xlabel=f"mean {name} in the bin (numbers count its levels)", ylabel="share that is solvable")
    axes.legend(fontsize=8, loc="lower right")
    return figure


_AS_PERCENT = FuncFormatter(lambda share, _: f"{share * 100:g}%")
_SMALLEST_SHARE = 1e-4


def leaderboard(entries: dict[str, dict[str, Any]]) -> Figure:
    """Plot the solvable levels that each member, and the ensemble, loses at low FPRs."""
    figure, (axes,) = canvas("Solvable levels lost behind the pre-filter, with 95% intervals")
    places = np.arange(len(entries))
    for split, colour, shift in (("validation", BLUE, -0.12), ("test", ORANGE, 0.12)):
        key = f"{split}_low_fpr_recall"
        recalls = np.array([[entry[key], *entry[f"{key}_interval"]] for entry in entries.values()])
        missed, most, least = np.maximum(1 - recalls, _SMALLEST_SHARE).T
        axes.hlines(places + shift, least, most, color=colour)
        axes.plot(missed, places + shift, "o", color=colour, label=split)
    axes.set_yticks(places, list(entries))
    axes.set(xscale="log", xlabel="100% − low-FPR recall (further left is better)", ylim=(len(entries) - 0.5, -0.5))
    axes.set_xlim(axes.get_xlim()[0] / 2, min(axes.get_xlim()[1] * 2, 1.1))  # so that some ticks fall inside
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(_AS_PERCENT)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(fontsize=8, loc="upper right")
    return figure


def misses(curves: dict[str, Roc]) -> Figure:
    """Plot the ROC curve, turned so that it shows the solvable levels that are lost."""
    figure, (axes,) = canvas("Solvable test levels lost at each FPR, without the pre-filter")
    fprs = np.geomspace(_SMALLEST_SHARE, 1, 200)
    for name, points in curves.items():
        recall = np.interp(fprs, np.r_[0, points.fpr], np.r_[0, points.recall])
        axes.plot(fprs, np.maximum(1 - recall, _SMALLEST_SHARE / 2), label=name, linewidth=1.3)
    axes.set(xscale="log", xlabel="false-positive rate", xlim=(_SMALLEST_SHARE, 1))
    axes.set(yscale="log", ylabel="100% − recall (lower is better)", ylim=(_SMALLEST_SHARE, 1.1))
    axes.xaxis.set_major_formatter(_AS_PERCENT)
    axes.yaxis.set_major_formatter(_AS_PERCENT)
    axes.legend(fontsize=8, loc="lower left")
    return figure
