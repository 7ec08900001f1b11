"""Draws a run's plots."""

from typing import Any

from ...data.levels import Levels
from ...ensemble.roc import Roc, roc_curve
from ...ensemble.voting import Voting, ruled_out
from ...features.sets import find_features
from ...models.base import Examples, Task
from ...models.baselines import SmallTree
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.scored import Scored
from ..reporting import model_plots, score_plots
from ..reporting.canvas import save

_EXPLAINING_ROWS = 20_000


@stage(
    settings=["features", "report.plots"],
    inputs=[artifacts.TRAIN, artifacts.SCORED_TEST, artifacts.MEMBERS, artifacts.EVALUATION],
    outputs=[artifacts.PLOTS],
)
def plot(config: Config, files: Files) -> None:
    """Draw the test curves, and what the members learned."""
    files.path(artifacts.PLOTS).mkdir(exist_ok=True)
    for stale in artifacts.PLOTS.contents(files.root):  # from an interrupted run
        stale.unlink()
    if not config.report.plots:
        return
    report = files.read(artifacts.EVALUATION)
    members = files.read(artifacts.MEMBERS).members
    train = files.read(artifacts.TRAIN)
    test = files.read(artifacts.SCORED_TEST)
    own_curves = {
        name: roc_curve(scores, test.labels).for_plotting() for name, scores in zip(members, test.scores.T, strict=True)
    }
    voting = report.voting
    split_curves = _behind_the_prefilter(test.split, list(members), voting)
    entries = {entry.member: dict(entry) for entry in report.leaderboard}
    if len(members) > 1:
        entries[f"ensemble ({voting.rule})"] = dict(report.ensemble)
    probability = report.calibration.probability(test.scores, test.prefiltered)
    max_fpr = report.threshold.max_fpr
    figures = {
        "leaderboard": score_plots.leaderboard(entries),
        "own_roc": score_plots.misses(own_curves),
        "roc": score_plots.roc(_behind_the_prefilter(test, list(members), voting), report.steps["both"], max_fpr),
        "confusion_matrix": score_plots.confusion_matrix(report.test),
        "reliability": score_plots.reliability(probability, test.labels, "probability", test.solvable_weight),
    }
    if report.test["precision"] is not None:  # it takes both classes
        figures["precision_recall"] = score_plots.precision_recall(split_curves, report.test)
        figures["thresholds"] = score_plots.rates_by_threshold(split_curves, report.voting)
    if 0 < train.negatives < len(train):
        figures["small_tree"] = model_plots.tree(_small_tree(train, config.features))
        figures["solvability_by_feature"] = model_plots.solvability_by_feature(train)
    if importance := {name: member.importance for name, member in members.items() if member.importance}:
        figures["feature_importance"] = model_plots.importance(importance)
    if losses := {name: member.losses for name, member in members.items() if member.losses}:
        figures["loss"] = model_plots.losses(losses)
    for name, figure in figures.items():
        save(figure, files.path(artifacts.PLOTS) / f"{name}.png")


def _small_tree(levels: Levels, features: str) -> list[dict[str, Any]]:
    """Not a member: a picture of what separates the classes most."""
    sample = levels[:: 1 + len(levels) // _EXPLAINING_ROWS]
    chosen = find_features(features)
    examples = Examples(sample.boards, chosen.table(sample.boards), sample.labels)
    return SmallTree(leaves=6).fit(Task(examples, examples, chosen.columns, seed=0)).tree


def _behind_the_prefilter(test: Scored, members: list[str], voting: Voting) -> dict[str, Roc]:
    scores = dict(zip(members, test.scores.T, strict=True))
    if len(members) > 1:
        scores["weighted score" if voting.rule == "weighted" else "mean score"] = voting.combined(test.scores)
    return {
        name: roc_curve(ruled_out(column, test.prefiltered), test.labels).for_plotting()
        for name, column in scores.items()
    }
