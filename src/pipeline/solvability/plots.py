"""Chooses and draws a run's plots."""

from typing import Any

from ...data.levels import Levels
from ...ensemble.predictions import Predictions
from ...features.sets import find_features
from ...models.base import Examples, Task
from ...models.baselines import SmallTree
from ..evaluation.report import SHIPPED, SolvabilityReport
from ..reporting import model_plots, score_plots
from ..reporting.canvas import as_png
from ..training.trained import TrainedMembers

_EXPLAINING_ROWS = 20_000


def draw_plots(
    report: SolvabilityReport, test: dict[str, Predictions], trained: TrainedMembers, train: Levels
) -> dict[str, bytes]:
    """Draw the test curves, and what the members learned, as PNG files. `test` has each model's predictions."""
    members = trained.members
    shipped = test[SHIPPED]
    shown = test if len(members) > 1 else {SHIPPED: shipped}
    figures = {
        "roc": score_plots.misses_against_fpr(shown, report.threshold.max_fpr),
        "thresholds": score_plots.rates_by_threshold(
            {name: test[name] for name in members}, [member.threshold or 0.0 for member in report.members.values()]
        ),
        "confusion_matrix": score_plots.confusion_matrix(shipped),
        "reliability": score_plots.reliability(shipped),
    }
    if 0 < train.negatives < len(train):
        figures["small_tree"] = model_plots.tree(_small_tree(train, report.features))
        figures["solvability_by_feature"] = model_plots.solvability_by_feature(train)
    if importance := {name: member.importance for name, member in members.items() if member.importance}:
        figures["feature_importance"] = model_plots.importance(importance)
    if losses := {name: member.losses for name, member in members.items() if member.losses}:
        figures["loss"] = model_plots.losses(losses)
    return {name: as_png(figure) for name, figure in figures.items()}


def _small_tree(levels: Levels, features: str) -> list[dict[str, Any]]:
    """Fit a tree of six leaves, as a picture of what separates the classes most. It is not one of the members."""
    sample = levels[:: 1 + len(levels) // _EXPLAINING_ROWS]
    chosen = find_features(features)
    examples = Examples(sample.boards, chosen.table(sample.boards), sample.labels)
    return SmallTree(leaves=6).fit(Task(examples, examples, chosen.columns, seed=0)).tree
