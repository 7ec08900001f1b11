"""Plots that tell members apart. Both use log scales, on which good models don't crowd into one corner."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ...ensemble.roc import Points
from .canvas import BLUE, ORANGE, canvas

_AS_PERCENT = FuncFormatter(lambda share, _: f"{share * 100:g}%")
_SMALLEST_SHARE = 1e-4


def leaderboard(entries: dict[str, dict[str, Any]]) -> Figure:
    """The solvable levels that each member, and the ensemble, loses at low FPRs."""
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


def misses(curves: dict[str, Points]) -> Figure:
    """The ROC curve, turned so that it shows the solvable levels that are lost."""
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
