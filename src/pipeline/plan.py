"""The stages of a run, in order, with the settings and files that each may touch. dvc.yaml is made from this."""

from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from . import layout as at
from .config import Config
from .layout import Files


class Stage(NamedTuple):
    function: str  # module:name under stages/; imported when it runs, since DVC starts a process for each
    settings: list[str]
    inputs: list[str]
    outputs: list[str]

    @property
    def name(self) -> str:
        return self.function.partition(":")[2]

    def run(self, config: Config, root: Path) -> None:
        function = resolve_name(f"{__package__}.stages.{self.function}")
        function(config.only(self.settings), Files(root, self.inputs + self.outputs))


STAGES = (
    Stage("ingest:ingest", ["data", "generator", "solver"], [], [at.DATA, at.LEVELS, at.INGESTED]),
    Stage(
        "prepare:split",
        ["seed", "split", "threshold"],
        [at.LEVELS],
        [at.TRAIN, at.VALIDATION, at.CALIBRATION, at.TEST, at.HELD_OUT],
    ),
    Stage(
        "widen:draw_fresh",
        ["data", "generator", "solver"],
        [at.LEVELS],
        [at.FRESH_VALIDATION, at.FRESH_TEST, at.FRESH_FAMILIES],
    ),
    Stage("widen:mine", ["data", "augment", "generator", "solver", "prefilter"], [], [at.MINED]),
    Stage(
        "prepare:augment",
        ["seed", "augment", "solver"],
        [at.TRAIN, at.MINED, at.HELD_OUT, at.FRESH_FAMILIES],
        [at.AUGMENTED],
    ),
    Stage("prepare:features", ["features"], [at.AUGMENTED, at.VALIDATION], [at.FEATURES]),
    Stage(
        "prepare:resample", ["seed", "features", "resampler", "members"], [at.AUGMENTED, at.FEATURES], [at.EXTRA_ROWS]
    ),
    Stage(
        "train:train",
        ["seed", "features", "members", "search", "threads", "device"],
        [at.AUGMENTED, at.VALIDATION, at.FEATURES, at.EXTRA_ROWS],
        [at.GRAPHS, at.FITTED, at.VALIDATION_SCORES],
    ),
    Stage(
        "decide:score",
        ["features", "prefilter"],
        [at.VALIDATION, at.FRESH_VALIDATION, at.VALIDATION_SCORES, at.GRAPHS, at.FITTED],
        [at.WIDE_VALIDATION],
    ),
    Stage("decide:tune_thresholds", ["threshold"], [at.WIDE_VALIDATION], [at.THRESHOLDS]),
    Stage(
        "decide:ensemble",
        ["features", "prefilter", "threshold", "voting"],
        [at.WIDE_VALIDATION, at.THRESHOLDS, at.CALIBRATION, at.GRAPHS, at.FITTED],
        [at.VOTING, at.PROBABILITY],
    ),
    Stage(
        "evaluate:evaluate",
        ["seed", "features", "prefilter", "threshold", "voting", "solver", "report"],
        [
            at.INGESTED,
            at.TRAIN,
            at.VALIDATION,
            at.CALIBRATION,
            at.TEST,
            at.FRESH_TEST,
            at.WIDE_VALIDATION,
            at.GRAPHS,
            at.FITTED,
            at.THRESHOLDS,
            at.VOTING,
            at.PROBABILITY,
        ],
        [at.TEST_SCORES, at.ANSWERS, at.EVALUATION, at.SCORES, at.METRICS],
    ),
    Stage("plot:plot", [], [at.TRAIN, at.TEST_SCORES, at.FITTED, at.EVALUATION], [at.PLOTS]),
    Stage(
        "package:package",
        ["name", "seed", "features", "prefilter"],
        [at.TRAIN, at.VALIDATION, at.VALIDATION_SCORES, at.GRAPHS, at.FITTED, at.EVALUATION],
        [at.BUNDLE],
    ),
    Stage(
        "publish:publish",
        list(Config.model_fields),
        [
            at.DATA,
            at.LEVELS,
            at.AUGMENTED,
            at.FRESH_VALIDATION,
            at.TEST,
            at.FRESH_TEST,
            at.TEST_SCORES,
            at.ANSWERS,
            at.FITTED,
            at.EVALUATION,
            at.SCORES,
            at.PLOTS,
            at.BUNDLE,
        ],
        [at.REPORT_HTML, at.REPORT],
    ),
)
