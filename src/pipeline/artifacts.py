"""What passes between the Echo Chess stages: each file, with the type that it holds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..data.levels import Levels
from ..data.lookalikes import Lookalikes
from ..data.resampling import ExtraRows
from ..ensemble.thresholds import Cap
from ..ensemble.voting import Calibration, Rule, Voting
from ..game.generator import Generator, LevelSource
from ..game.kernels.bits import Words
from .engine import layout
from .engine.artifact import Artifact, TypedArtifact, arrays_artifact, json_artifact
from .evaluation.report import Ingested, Report
from .evaluation.resemblance import Comparison
from .evaluation.scored import Scored
from .training.trained import TrainedMembers


@dataclass(frozen=True)
class Distribution:
    """Where a run's further levels come from."""

    configured: Generator
    for_the_bundle: Generator  # for a file, one that is fitted to its training rows
    edit_share: float | None = None  # of the lookalikes; None if there are none
    comparisons: list[Comparison] = field(default_factory=list)  # of the further levels with a file's own

    def source(self, templates: Levels) -> LevelSource:
        """Return what makes further levels for the split that these `TEMPLATES` are from."""
        return self.configured if self.edit_share is None else Lookalikes(templates.boards, self.edit_share)


class Families(NamedTuple):
    """Keys that stand for some levels, with all their shifts, flips and turns."""

    families: Words


@dataclass(frozen=True)
class Thresholds:
    """Each member's threshold, and the cap that they were tuned for."""

    cap: Cap
    members: tuple[float, ...]


@dataclass(frozen=True)
class DecisionRules:
    """All that turns members' scores into answers."""

    chosen: Voting
    by_rule: dict[Rule, Voting]
    without_prefilter: Voting  # the chosen rule, tuned again as if there were none
    calibration: Calibration
    cap: Cap
    looser: list[tuple[float, Voting]]  # the chosen rule at higher caps, if this one costs much recall


LEVELS = arrays_artifact("stages/levels.npz", Levels)
INGESTED = json_artifact("stages/ingested.json", Ingested)
TRAIN = arrays_artifact("stages/train.npz", Levels)
VALIDATION = arrays_artifact("stages/validation.npz", Levels)
CALIBRATION = arrays_artifact("stages/calibration.npz", Levels)
TEST = arrays_artifact("stages/test.npz", Levels)
SPLITS = {"train": TRAIN, "validation": VALIDATION, "calibration": CALIBRATION, "test": TEST}
HELD_OUT = arrays_artifact("stages/held_out_families.npz", Families)
# The rows that lookalikes are made from. They are empty for generated levels, so that seeds can share cached work.
TEMPLATES = {name: arrays_artifact(f"stages/{name}_templates.npz", Levels) for name in ("train", "validation", "test")}
DISTRIBUTION = json_artifact("stages/distribution.json", Distribution)
FRESH_VALIDATION = arrays_artifact("stages/fresh_validation.npz", Levels)
FRESH_TEST = arrays_artifact("stages/fresh_test.npz", Levels)
FRESH_ORIGINS = {name: arrays_artifact(f"stages/fresh_{name}_origins.npz", Families) for name in ("validation", "test")}
FRESH_FAMILIES = arrays_artifact("stages/fresh_families.npz", Families)
TOPPED_UP = arrays_artifact("stages/topped_up.npz", Levels)
MINED = arrays_artifact("stages/mined.npz", Levels)
DESIGNED = arrays_artifact("stages/designed.npz", Levels)
AUGMENTED = arrays_artifact("stages/augmented.npz", Levels)
# What members may check themselves on while they fit: the validation split, and for a file its first fresh levels.
FIT_VALIDATION = arrays_artifact("stages/fit_validation.npz", Levels)
TRAIN_TABLE = Artifact("stages/train_features.npy")  # of the augmented levels; see `data.mapped`
VALIDATION_TABLE = Artifact("stages/validation_features.npy")  # of FIT_VALIDATION
TABLES = (TRAIN_TABLE, VALIDATION_TABLE)
EXTRA_ROWS = arrays_artifact("stages/extra_rows.npz", ExtraRows)
MEMBERS = TypedArtifact(
    "stages/members", ("names.json", "*/model.onnx", "*/fitted.*"), load=TrainedMembers.load, save=TrainedMembers.save
)
SCORED_VALIDATION = arrays_artifact("stages/scored_validation.npz", Scored)
THRESHOLDS = json_artifact("stages/tuned_thresholds.json", Thresholds)
DECISION_RULES = json_artifact("stages/rules.json", DecisionRules)
SCORED_TEST = arrays_artifact("stages/scored_test.npz", Scored)
EVALUATION = json_artifact("stages/evaluation.json", Report)  # report.json, but for the run's identity

DATA = Artifact(layout.DATA, ("generated.csv", "rejects.csv", "disagreements.csv"))
PLOTS = Artifact(layout.PLOTS, ("*.png",))
PREDICTIONS = Artifact(layout.PREDICTIONS)
SCORES = Artifact(layout.SCORES)
METRICS = Artifact(layout.METRICS)
DVC_METRICS = Artifact(layout.DVC_METRICS)
BUNDLE = Artifact(layout.BUNDLE)
REPORT_HTML = Artifact(layout.REPORT_HTML)
REPORT = Artifact(layout.REPORT)
