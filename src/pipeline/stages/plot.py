"""Draws a run's plots."""

from ...data.levels import Levels
from ...ensemble.metrics import curve
from ...ensemble.voting import ruled_out
from ...files import read_arrays, read_json
from .. import layout
from ..config import Config
from ..layout import Files
from ..reporting import model_plots, score_plots
from ..reporting.canvas import save


def plot(config: Config, files: Files) -> None:
    report, fitted = read_json(files[layout.EVALUATION]), read_json(files[layout.FITTED])
    members, test = fitted["members"], read_arrays(files[layout.TEST_SCORES])
    labels = Levels.load(files[layout.TEST]).labels
    scores = dict(zip(members, test["members"].T, strict=True)) | (
        {"mean score": test["score"]} if len(members) > 1 else {}
    )
    curves = {name: curve(ruled_out(column, test["prefiltered"]), labels) for name, column in scores.items()}
    figures = {
        "roc": score_plots.roc(curves, report["test"], report["threshold"]["max_fpr"]),
        "precision_recall": score_plots.precision_recall(curves, report["test"]),
        "thresholds": score_plots.rates_by_threshold(curves, report["voting"]),
        "confusion_matrix": score_plots.confusion_matrix(report["test"]),
        "reliability": score_plots.reliability(test["score"], labels),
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
