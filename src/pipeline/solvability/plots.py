"""Chooses a run's plots."""

from dataclasses import replace
from functools import partial
from typing import Any

from ...data.levels import Levels
from ...ensemble.predictions import Predictions
from ...features.sets import FeatureSet, find_features
from ...models.base import Examples, Task
from ...models.baselines import SmallTree
from ..evaluation.report import SHIPPED, SolvabilityReport
from ..reporting import model_plots, score_plots
from ..reporting.plotter import Plots
from ..steps.features import cache_for
from ..training.trained import TrainedMembers
from ..workspace import Workspace

_EXPLAINING_ROWS = 20_000


def choose_plots(
    report: SolvabilityReport,
    test: dict[str, Predictions],
    trained: TrainedMembers,
    train: Levels,
    workspace: Workspace,
) -> Plots:
    """List the plots of the test levels, and of what the members learned. `test` has each model's predictions."""
    members = trained.members
    test = {name: replace(predictions) for name, predictions in test.items()}  # copies, without the large ROC curves
    shipped = test[SHIPPED]
    shown = test if len(members) > 1 else {SHIPPED: shipped}
    thresholds = report.voting.thresholds if report.voting.votes_needed else None
    plots = {
        "roc": partial(score_plots.misses_against_fpr, shown, report.threshold.max_fpr),
        "thresholds": partial(score_plots.rates_by_threshold, {name: test[name] for name in members}, thresholds),
        "confusion_matrix": partial(score_plots.confusion_matrix, report.confusion),
        "reliability": partial(score_plots.reliability, shipped.truth, shipped.probabilities),
    }
    if 0 < train.negatives < len(train):
        features = find_features(report.features)
        plots["small_tree"] = partial(model_plots.tree, cache_for(features, workspace)(_small_tree, train, features))
        plots["solvability_by_feature"] = partial(model_plots.solvability_by_feature, train)
    if importance := {name: member.importance for name, member in members.items() if member.importance}:
        plots["feature_importance"] = partial(model_plots.importance, importance)
    if losses := {name: member.losses for name, member in members.items() if member.losses}:
        plots["loss"] = partial(model_plots.losses, losses, {name: members[name].shipped_epoch for name in losses})
    return plots


def _small_tree(levels: Levels, features: FeatureSet) -> list[dict[str, Any]]:
    """Fit a six-leaf decision tree that shows what separates the classes, and return its nodes. It is only plotted."""
    sample = levels[:: 1 + len(levels) // _EXPLAINING_ROWS]
    examples = Examples(sample.boards, features.table(sample.boards), sample.labels)
    return SmallTree(leaves=6).fit(Task(examples, examples, features.columns, seed=0)).tree
