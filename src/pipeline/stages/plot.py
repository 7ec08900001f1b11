"""Draws a run's plots."""

from ...data.levels import Levels
from ...ensemble.metrics import Curve, curve
from ...ensemble.voting import Calibration, ruled_out
from ...files import read_json
from .. import layout
from ..config import Config
from ..layout import Files
from ..reporting import model_plots, score_plots, skill_plots
from ..reporting.canvas import save
from ..scored import Scored


def plot(config: Config, files: Files) -> None:
    """Draw the test curves, and what the members learned."""
    report = read_json(files[layout.EVALUATION])
    fitted = read_json(files[layout.FITTED])
    members = fitted["members"]
    test = Scored.load(files[layout.TEST_SCORES])
    own_curves = {name: curve(scores, test.labels) for name, scores in zip(members, test.scores.T, strict=True)}
    split_curves = _behind_the_prefilter(test.split, list(members))
    probability = Calibration(**report["calibration"]).probability(test.scores, test.prefiltered)
    max_fpr = report["threshold"]["max_fpr"]
    figures = {
        "leaderboard": skill_plots.leaderboard(report["leaderboard"]),
        "own_roc": skill_plots.misses(own_curves),
        "roc": score_plots.roc(_behind_the_prefilter(test, list(members)), report["steps"]["both"], max_fpr),
        "precision_recall": score_plots.precision_recall(split_curves, report["test"]),
        "thresholds": score_plots.rates_by_threshold(split_curves, report["voting"]),
        "confusion_matrix": score_plots.confusion_matrix(report["test"]),
        "reliability": score_plots.reliability(probability, test.labels, "probability", test.solvable_weight),
        "small_tree": model_plots.tree(fitted["small_tree"]),
        "solvability_by_feature": model_plots.solvability_by_feature(Levels.load(files[layout.TRAIN])),
    }
    if importance := {name: member["importance"] for name, member in members.items() if member["importance"]}:
        figures["feature_importance"] = model_plots.importance(importance)
    if losses := {name: member["losses"] for name, member in members.items() if member["losses"]}:
        figures["loss"] = model_plots.losses(losses)
    for name in {"feature_importance", "loss"} - figures.keys():  # an interrupted run may have left them
        (files[layout.PLOTS] / f"{name}.png").unlink(missing_ok=True)
    for name, figure in figures.items():
        save(figure, files[layout.PLOTS] / f"{name}.png")


def _behind_the_prefilter(test: Scored, members: list[str]) -> dict[str, Curve]:
    scores = dict(zip(members, test.scores.T, strict=True))
    if len(members) > 1:
        scores["mean score"] = test.scores.mean(axis=1)
    return {name: curve(ruled_out(column, test.prefiltered), test.labels) for name, column in scores.items()}
