"""Scores the validation levels, and gives each member its threshold."""

import numpy as np

from ...ensemble.thresholds import Cap, Validation, choose_cap, member_thresholds
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.scored import Scored
from ..training.trained import TrainedMembers


@stage(
    settings=["features", "prefilter", "threshold.max_fpr", "data.target"],
    inputs=[artifacts.VALIDATION, artifacts.WIDENED["validation"], artifacts.MEMBERS, artifacts.WATCHED],
    outputs=[artifacts.SCORED_VALIDATION, artifacts.THRESHOLDS],
    is_idle=lambda config: config.data.target == "win_rate",
)
def tune(config: Config, files: Files) -> None:
    """Choose the FPR cap, and the threshold at which each member alone keeps to it."""
    trained = files.read(artifacts.MEMBERS)
    levels = files.read(artifacts.WIDENED["validation"])
    split_rows = len(files.read(artifacts.VALIDATION))
    scored = Scored.of(levels, split_rows, trained.scorer(config.features), config.prefilter)
    files.write(artifacts.SCORED_VALIDATION, scored)
    if config.data.target == "win_rate":
        cap = Cap(0.0, "The solver says which levels are solvable, so no threshold is tuned.")
        files.write(artifacts.THRESHOLDS, artifacts.Thresholds(cap, (0.5,) * len(trained.members)))
        return
    validation = for_tuning(scored, trained, files.read(artifacts.WATCHED))
    cap = choose_cap(validation, config.threshold.max_fpr)
    files.write(artifacts.THRESHOLDS, artifacts.Thresholds(cap, member_thresholds(validation, cap.max_fpr)))


def for_tuning(scored: Scored, trained: TrainedMembers, watched: artifacts.Watched) -> Validation:
    """Add how far export moved each score, so that a threshold suits a trained model and its ONNX graph alike."""
    drift = np.zeros_like(scored.scores)
    drift[watched.rows] = abs(scored.scores[watched.rows] - trained.validation_scores)
    weight = scored.truth.solvable_weight
    return Validation(scored.scores, scored.prefiltered, scored.labels, drift, weight, trained.provers)
