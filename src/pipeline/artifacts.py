"""What passes between the Echo Chess stages: each file, with the type that it holds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.levels import DerivedLevels, Levels
from ..data.own_columns import OwnColumns
from ..data.plays import Attempts, PlayLog
from ..data.resampling import ExtraRows
from ..data.split_keys import SplitKeys
from ..ensemble.thresholds import Cap
from ..ensemble.voting import Calibration, Rule, Voting
from ..game.kernels.bits import Words
from .draws import Distribution
from .engine import layout
from .engine.artifact import Artifact, TypedArtifact, arrays_artifact, json_artifact
from .evaluation.report import Ingested, Report
from .evaluation.scored import Scored
from .training.trained import TrainedMembers


class Families(NamedTuple):
    """Keys that stand for some levels, with all their shifts, flips and turns."""

    families: Words


class Marked(NamedTuple):
    """Which rows of another artifact are meant."""

    marked: NDArray[np.bool_]


class Skills(NamedTuple):
    """One for each player, in log-odds, from the weakest to the strongest."""

    skills: NDArray[np.float64]


@dataclass(frozen=True)
class Watched(Levels):
    """The validation levels that members see as they fit: to stop early, to search and to check an export."""

    rows: NDArray[np.intp]  # among the widened validation levels


@dataclass(frozen=True)
class Thresholds:
    """Each member's threshold for deciding alone, and the cap that they were tuned for."""

    cap: Cap
    members: tuple[float, ...]


@dataclass(frozen=True)
class Vote:
    """All that turns members' scores into answers."""

    voting: Voting
    by_rule: dict[Rule, Voting]  # for the report to compare
    calibration: Calibration


# Each stage writes to a folder of its own name, which is what dvc.yaml lists.
LEVELS = arrays_artifact("stages/ingest/levels.npz", Levels)
EXTRA_LEVELS = arrays_artifact("stages/ingest/extra_levels.npz", Levels)
SPLIT_KEYS = arrays_artifact("stages/ingest/split_keys.npz", SplitKeys)
INGESTED = json_artifact("stages/ingest/ingested.json", Ingested)
OWN_COLUMNS = json_artifact("stages/ingest/own_columns.json", OwnColumns)
DATA = Artifact(
    layout.DATA, ("generated.csv", "rejects.csv", "disagreements.csv", "extra_rejects.csv", "extra_disagreements.csv")
)

SPLITS = {
    name: arrays_artifact(f"stages/split/{name}.npz", Levels) for name in ("train", "validation", "calibration", "test")
}
TRAIN, VALIDATION, CALIBRATION, TEST = SPLITS.values()

DISTRIBUTION = json_artifact("stages/augment/distribution.json", Distribution)
AUGMENTED = arrays_artifact("stages/augment/train.npz", Levels)
# A held-out split, followed by its fresh levels.
WIDENED = {name: arrays_artifact(f"stages/augment/{name}.npz", DerivedLevels) for name in ("validation", "test")}
HELD_OUT = arrays_artifact("stages/augment/held_out.npz", Families)

# Only a win-rate run has these.
PLAY_LOG = arrays_artifact("stages/ingest/play_log.npz", PlayLog)
EXTRA_ATTEMPTS = arrays_artifact("stages/ingest/extra_attempts.npz", Marked)  # those from data.extra_path
ATTEMPTS = arrays_artifact("stages/augment/attempts.npz", Attempts)
SKILLS = arrays_artifact("stages/augment/skills.npz", Skills)

WATCHED = arrays_artifact("stages/features/watched.npz", Watched)
TRAIN_TABLE = Artifact("stages/features/train.npy")  # of AUGMENTED; see `data.mapped`
VALIDATION_TABLE = Artifact("stages/features/watched.npy")
TABLES = (TRAIN_TABLE, VALIDATION_TABLE)

EXTRA_ROWS = arrays_artifact("stages/oversample/extra_rows.npz", ExtraRows)

MEMBERS = TypedArtifact(
    "stages/train", ("names.json", "*/model.onnx", "*/fitted.*"), load=TrainedMembers.load, save=TrainedMembers.save
)

SCORED_VALIDATION = arrays_artifact("stages/tune/scored.npz", Scored)
THRESHOLDS = json_artifact("stages/tune/thresholds.json", Thresholds)

VOTE = json_artifact("stages/vote/vote.json", Vote)

EVALUATION = json_artifact("stages/evaluate/evaluation.json", Report)  # report.json, but for the run's identity
PREDICTIONS = Artifact(layout.PREDICTIONS)
SCORES = Artifact(layout.SCORES)
MISTAKES = Artifact(layout.MISTAKES)
METRICS = Artifact(layout.METRICS)
PLOTS = Artifact(layout.PLOTS, ("*.png",))

BUNDLE = Artifact(layout.BUNDLE)

REPORT_HTML = Artifact(layout.REPORT_HTML)
REPORT = Artifact(layout.REPORT)
