"""The stages of a run, in order, with the settings and files that each may touch. dvc.yaml is made from this."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import layout as at
from .config import Config
from .layout import Files
from .stages.decide import ensemble, tune_thresholds
from .stages.evaluate import evaluate
from .stages.ingest import ingest
from .stages.package import package
from .stages.plot import plot
from .stages.prepare import augment, features, resample, split
from .stages.publish import publish
from .stages.train import train


class Stage(NamedTuple):
    function: Callable[[Config, Files], None]
    settings: list[str]
    inputs: list[str]
    outputs: list[str]

    @property
    def name(self) -> str:
        return self.function.__name__

    def run(self, config: Config, root: Path) -> None:
        for output in self.outputs:
            if (root / output).is_dir():  # left by an interrupted run, perhaps with other settings
                shutil.rmtree(root / output)
        self.function(config.only(self.settings), Files(root, self.inputs + self.outputs))


STAGES = (
    Stage(ingest, ["data", "generator", "solver"], [], [at.DATA, at.LEVELS, at.INGESTED]),
    Stage(
        split,
        ["seed", "split", "threshold"],
        [at.LEVELS],
        [at.TRAIN, at.VALIDATION, at.CALIBRATION, at.TEST, at.HELD_OUT],
    ),
    Stage(augment, ["seed", "augment", "generator", "solver", "prefilter"], [at.TRAIN, at.HELD_OUT], [at.AUGMENTED]),
    Stage(features, ["features"], [at.AUGMENTED, at.VALIDATION], [at.FEATURES]),
    Stage(resample, ["seed", "features", "resampler", "members"], [at.AUGMENTED, at.FEATURES], [at.EXTRA_ROWS]),
    Stage(
        train,
        ["seed", "features", "members", "search", "threads", "device"],
        [at.AUGMENTED, at.VALIDATION, at.FEATURES, at.EXTRA_ROWS],
        [at.GRAPHS, at.FITTED, at.VALIDATION_SCORES],
    ),
    Stage(tune_thresholds, ["prefilter", "threshold"], [at.VALIDATION, at.VALIDATION_SCORES], [at.THRESHOLDS]),
    Stage(
        ensemble,
        ["features", "prefilter", "threshold", "voting"],
        [at.VALIDATION, at.VALIDATION_SCORES, at.THRESHOLDS, at.CALIBRATION, at.GRAPHS, at.FITTED],
        [at.VOTING],
    ),
    Stage(
        evaluate,
        ["seed", "features", "prefilter", "threshold", "voting", "solver", "report"],
        [
            at.INGESTED,
            at.TRAIN,
            at.VALIDATION,
            at.CALIBRATION,
            at.TEST,
            at.VALIDATION_SCORES,
            at.GRAPHS,
            at.FITTED,
            at.VOTING,
        ],
        [at.TEST_SCORES, at.EVALUATION, at.SCORES, at.METRICS],
    ),
    Stage(plot, [], [at.TRAIN, at.TEST, at.TEST_SCORES, at.FITTED, at.EVALUATION], [at.PLOTS]),
    Stage(
        package,
        ["name", "seed", "features", "prefilter"],
        [at.TRAIN, at.VALIDATION, at.VALIDATION_SCORES, at.GRAPHS, at.FITTED, at.EVALUATION],
        [at.BUNDLE],
    ),
    Stage(
        publish,
        list(Config.model_fields),
        [
            at.DATA,
            at.LEVELS,
            at.AUGMENTED,
            at.TEST,
            at.TEST_SCORES,
            at.FITTED,
            at.EVALUATION,
            at.SCORES,
            at.PLOTS,
            at.BUNDLE,
        ],
        [at.REPORT_HTML, at.REPORT],
    ),
)
