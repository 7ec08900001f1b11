"""Plots of how well scores and decisions match the labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ensemble.intervals import interval
from ...ensemble.predictions import GroundTruth, Predictions
from ...ensemble.voting import Scores
from ..evaluation.report import SHIPPED
from .canvas import BLUE, INK, ORANGE, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SMALLEST_SHARE = 1e-4  # the log scales turn linear below this, so that they can show 0
_CURVE_POINTS = 200
_MOST_DOTS = 2000


def misses_against_fpr(by_model: dict[str, Predictions], max_fpr: float) -> "Figure":
    """Plot each model's miss rate (1 - recall) against its FPR, on log scales so that a small loss of recall shows."""
    figure, (axes,) = canvas("Solvable test levels missed, at each FPR")
    shipped = by_model[SHIPPED]
    highest_fpr = min(2 * max(float(np.mean(~shipped.prefiltered[~shipped.labels])), max_fpr), 1)
    fprs = np.r_[0, np.geomspace(_SMALLEST_SHARE / 10, highest_fpr, _CURVE_POINTS)]
    for name, predictions in by_model.items():
        roc = predictions.curves[0]
        look = {"color": INK, "linewidth": 2, "zorder": 3} if name == SHIPPED else {"linewidth": 1}
        axes.plot(fprs, 1 - np.interp(fprs, roc.fpr, roc.recall), label=name, **look)
    point = (shipped.accepted[~shipped.labels].mean(), 1 - shipped.accepted[shipped.labels].mean())
    axes.plot(*point, "*", color=ORANGE, markersize=14, label="as shipped", clip_on=False, zorder=4)
    axes.axvline(max_fpr, color=INK, linestyle=":", label="FPR cap")
    axes.set_xscale("symlog", linthresh=_SMALLEST_SHARE, linscale=0.4)
    axes.set_yscale("symlog", linthresh=_SMALLEST_SHARE, linscale=0.4)
    _in_percent(axes.xaxis, axes.yaxis)
    axes.set(xlabel="false-positive rate", xlim=(0, highest_fpr), ylabel="missed (lower is better)", ylim=(0, 1))
    axes.legend(fontsize=8, loc="lower left")
    return figure


def rates_by_threshold(by_member: dict[str, Predictions], thresholds: Sequence[float] | None) -> "Figure":
    """Plot each member's miss rate and FPR against the score threshold, and mark the `thresholds` that ship, if any."""
    size = (6.0, 4.4) if len(by_member) == 1 else (3.0, 2.4)
    figure, panels = canvas("Test rates by threshold", len(by_member), 4 if len(by_member) > 4 else 2, size)
    steps = np.linspace(0, 1, _CURVE_POINTS + 1)
    for place, (axes, (name, predictions)) in enumerate(zip(panels, by_member.items(), strict=True)):
        roc = predictions.curves[0]
        points = np.searchsorted(-roc.thresholds, -steps) - 1  # the last that is above each step
        axes.plot(steps, 1 - roc.recall[points], color=BLUE, label="solvable levels missed")
        axes.plot(steps, roc.fpr[points], color=ORANGE, label="FPR")
        if thresholds:
            axes.axvline(np.clip(thresholds[place], 0, 1), color=INK, linestyle=":", label="shipped threshold")
        axes.set_yscale("symlog", linthresh=_SMALLEST_SHARE, linscale=0.4)
        _in_percent(axes.yaxis)
        axes.set(title=name, xlabel="score", xlim=(-0.02, 1.02), ylim=(0, 1))
    panels[0].legend(fontsize=8, loc="upper left")
    return figure


def _in_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
        axis.set_ticks([], minor=True)


def confusion_matrix(by_outcome: dict[str, int]) -> "Figure":
    """Plot the confusion matrix. Each cell is shaded by its share of the levels with that true label."""
    figure, (axes,) = canvas("Decisions on the test levels, unweighted")
    counts = np.reshape(list(by_outcome.values()), (2, 2))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text = f"{counts[row, column]:,}\n{share:.2%} of the row"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.5 else INK)
    axes.set_xticks([0, 1], ["rejected", "accepted"])
    axes.set_yticks([0, 1], ["unsolvable", "solvable"])
    axes.grid(False)
    return figure


def reliability(truth: GroundTruth, probabilities: Scores, name: str = "probability") -> "Figure":
    """Plot a reliability diagram: the share of levels that are solvable in each bin of predicted probability."""
    labels = truth.labels
    weight = truth.solvable_weight

    def weighted(share: float) -> float:
        return weight * share / (weight * share + 1 - share)

    figure, (axes,) = canvas(f"Reliability of the {name}, with 95% intervals")
    bins = np.minimum(probabilities * 10, 9).astype(int)
    axes.plot([0, 1], [0, 1], ":", color=ORANGE, label="perfectly calibrated")
    for number in np.unique(bins):
        rows = bins == number
        mean = np.average(probabilities[rows], weights=truth.weights[rows])
        share = weighted(labels[rows].mean())
        low, high = interval(int(labels[rows].sum()), int(rows.sum()))
        axes.vlines(mean, weighted(low), weighted(high), color=BLUE)
        axes.plot(mean, share, "o", color=BLUE)
        axes.annotate(f"{rows.sum():,}", (mean, share), (4, -11), textcoords="offset points", fontsize=7)
    axes.set(xlabel=f"mean {name} in the bin (numbers count its levels)", ylabel="share that is solvable")
    axes.legend(fontsize=8, loc="lower right")
    return figure


def win_rates_against_observed(predictions: Predictions, one_rate: Predictions) -> "Figure":
    """Plot each level's observed win rate against the predicted one, and the means of ten groups of levels."""
    predicted, observed, weights = predictions.probabilities, predictions.truth.win_rates, predictions.truth.weights
    assert observed is not None
    # The constant baseline varies between levels only with player skill, so subtract that effect from both rates.
    skill_effect = one_rate.probabilities - np.average(one_rate.probabilities, weights=weights)
    predicted, observed = predicted - skill_effect, observed - skill_effect
    figure, (axes,) = canvas("Predicted and observed win rates", size=(6.0, 5.4))
    axes.plot([0, 1], [0, 1], ":", color=INK, label="perfect")
    shown = slice(_MOST_DOTS)
    look = {"color": BLUE, "alpha": 0.25, "linewidths": 0, "clip_on": False}
    dots = (rates[shown].clip(0, 1) for rates in (predicted, observed))
    axes.scatter(*dots, s=3 * weights[shown], label="a level, by its attempts", **look)
    groups = np.array_split(np.argsort(predicted), min(10, max(len(predicted) // 10, 1)))
    means = [[np.average(rates[rows], weights=weights[rows]) for rows in groups] for rates in (predicted, observed)]
    margins = [
        1.96 * np.linalg.norm((observed - predicted)[rows] * weights[rows]) / weights[rows].sum() for rows in groups
    ]
    axes.errorbar(*means, margins, fmt="o", color=ORANGE, label="mean of a group, with its 95% interval")
    _in_percent(axes.xaxis, axes.yaxis)
    axes.set(xlabel="predicted", ylabel="observed, adjusted for who played", xlim=(0, 1), ylim=(0, 1))
    figure.legend(fontsize=8, loc="outside lower center", ncols=3, frameon=False)
    return figure
