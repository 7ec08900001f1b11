"""Plots of the training data and of the fitted models: feature importance, loss curves and a decision tree."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.levels import Levels
from ...ensemble.intervals import interval
from ...features.sets import feature_set
from ...game.board import KIND_LETTERS
from .canvas import BLUE, INK, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAIN_FEATURES = ("size", "obstacle_share", "start_piece", "black_queens", "end_states", "longest_wall")


def solvability_by_feature(levels: Levels) -> "Figure":
    """Plot the solvable share at each value of the main features, on at most 200,000 levels."""
    title = "Solvable share of the training split, with 95% intervals"
    figure, panels = canvas(title, len(_MAIN_FEATURES), 3, (3.4, 2.4))
    features = feature_set("post")
    levels = levels[:: 1 + len(levels) // 200_000]
    table = features.table(levels.boards)
    for axes, name in zip(panels, _MAIN_FEATURES, strict=True):
        values = table[:, features.columns.index(name)].astype(float)
        values = (values * 20).round() / 20 if name.endswith("share") else values
        steps = np.unique(values)
        groups = [levels.labels[values == step] for step in steps]
        axes.plot(steps, [group.mean() for group in groups], "o", color=BLUE, markersize=4)
        lows, highs = np.transpose([interval(int(group.sum()), len(group)) for group in groups])
        axes.vlines(steps, lows, highs, color=BLUE)
        axes.set(xlabel=name.replace("_", " "), ylim=(-0.04, 1.04))
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.locator_params("x", nbins=6, integer=not name.endswith("share"))
        if name == "start_piece":
            axes.set_xticks(steps, [KIND_LETTERS[int(step)] for step in steps])
    return figure


def top_features(weights: dict[str, float]) -> list[str]:
    """Return the twelve features with the most importance, the greatest last."""
    return sorted((name for name in weights if weights[name]), key=weights.__getitem__)[-12:]


def importance(by_member: dict[str, dict[str, float]]) -> "Figure":
    """Plot each member's twelve most important features."""
    size = (6.0, 4.4) if len(by_member) == 1 else (4.0, 2.9)
    figure, panels = canvas("The most important features", len(by_member), 3, size)
    for axes, (member, weights) in zip(panels, by_member.items(), strict=True):
        top = top_features(weights)
        axes.barh(top, [weights[name] for name in top], color=BLUE)
        axes.set(title=member, xlabel="share of importance")
        axes.tick_params(labelsize=8)
    return figure


def losses(
    by_member: dict[str, list[dict[str, float]]], shipped_epochs: dict[str, int | None] | None = None
) -> "Figure":
    """Plot each member's training and validation loss by epoch, and mark the epoch that ships."""
    figure, panels = canvas("Loss while training", len(by_member), 2)
    for axes, (member, epochs) in zip(panels, by_member.items(), strict=True):
        for split in ("train", "validation"):
            axes.plot(range(1, len(epochs) + 1), [epoch[split] for epoch in epochs], marker="o", label=split)
        if shipped_epochs and shipped_epochs[member]:
            axes.axvline(shipped_epochs[member], color=INK, linestyle=":", label="the epoch that ships")
        axes.set(title=member, xlabel="epoch", ylabel="loss")
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.legend()
    return figure


def tree(nodes: list[dict[str, Any]]) -> "Figure":
    """Draw a small decision tree from its list of nodes, in the format of `Insights.tree`."""
    figure, (axes,) = canvas("A small tree, fitted to the training rows", size=(6.0, 4.4))
    leaves = iter(range(len(nodes)))
    write = partial(axes.text, fontsize=7, ha="center", va="center")

    def draw(index: int, depth: int) -> float:
        node = nodes[index]
        below = [draw(child, depth + 1) for child in node["children"]]
        x = float(np.mean(below)) if below else next(leaves)
        for child_x, answer in zip(below, ("yes", "no"), strict=False):
            axes.plot([x, child_x], [-depth, -depth - 1], color=INK, linewidth=0.8)
            write((x + child_x) / 2, -depth - 0.5, answer, backgroundcolor="white")
        text = node["test"] or f"{node['solvable']:.0%} solvable\n{node['levels']:,} rows"
        leaf_colour = "#cfe5f2" if node["solvable"] > 0.5 else "#f8dcc0"
        colour = "white" if below else leaf_colour
        write(x, -depth, text, bbox={"boxstyle": "round,pad=0.4", "facecolor": colour})
        return x

    draw(0, 0)
    axes.margins(0.1)
    axes.axis("off")
    return figure
