"""What passes between the Echo Chess stages: each file, with the type that it holds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..data.levels import Levels
from ..data.lookalikes import Lookalikes
from ..data.resampling import ExtraRows
from ..ensemble.thresholds import Cap
from ..ensemble.voting import Calibration, Rule, Voting
from ..game.bits import Words
from ..game.generator import Generator, LevelSource
from . import layout
from .files import Handoff, Place, arrays_handoff, json_handoff
from .resemblance import Comparison
from .scored import Scored
from .trained import Team


@dataclass(frozen=True)
class Ingested:
    """Where the levels came from. Its fields open the report."""

    source: str
    rows: dict[str, int]
    labels: dict[str, str | int]
    unsolvable: int
    data_hash: str
    corrections: list[dict[str, Any]]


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
class Decider:
    """All that turns members' scores into answers."""

    chosen: Voting
    by_rule: dict[Rule, Voting]
    without_prefilter: Voting  # the chosen rule, tuned again as if there were none
    calibration: Calibration
    cap: Cap
    looser: list[tuple[float, Voting]]  # the chosen rule at higher caps, if this one costs much recall


LEVELS = arrays_handoff("stages/levels.npz", Levels)
INGESTED = json_handoff("stages/ingested.json", Ingested)
TRAIN = arrays_handoff("stages/train.npz", Levels)
VALIDATION = arrays_handoff("stages/validation.npz", Levels)
CALIBRATION = arrays_handoff("stages/calibration.npz", Levels)
TEST = arrays_handoff("stages/test.npz", Levels)
SPLITS = {"train": TRAIN, "validation": VALIDATION, "calibration": CALIBRATION, "test": TEST}
HELD_OUT = arrays_handoff("stages/held_out_families.npz", Families)
# The rows that lookalikes are made from. They are empty for generated levels, so that seeds can share cached work.
TEMPLATES = {name: arrays_handoff(f"stages/{name}_templates.npz", Levels) for name in ("train", "validation", "test")}
DISTRIBUTION = json_handoff("stages/distribution.json", Distribution)
FRESH_VALIDATION = arrays_handoff("stages/fresh_validation.npz", Levels)
FRESH_TEST = arrays_handoff("stages/fresh_test.npz", Levels)
FRESH_ORIGINS = {name: arrays_handoff(f"stages/fresh_{name}_origins.npz", Families) for name in ("validation", "test")}
FRESH_FAMILIES = arrays_handoff("stages/fresh_families.npz", Families)
TOPPED_UP = arrays_handoff("stages/topped_up.npz", Levels)
MINED = arrays_handoff("stages/mined.npz", Levels)
DESIGNED = arrays_handoff("stages/designed.npz", Levels)
AUGMENTED = arrays_handoff("stages/augmented.npz", Levels)
# What members may check themselves on while they fit: the validation split, and for a file its first fresh levels.
FIT_VALIDATION = arrays_handoff("stages/fit_validation.npz", Levels)
TRAIN_TABLE = Place("stages/train_features.npy")  # of the augmented levels; see `data.mapped`
VALIDATION_TABLE = Place("stages/validation_features.npy")  # of FIT_VALIDATION
TABLES = (TRAIN_TABLE, VALIDATION_TABLE)
EXTRA_ROWS = arrays_handoff("stages/extra_rows.npz", ExtraRows)
TEAM = Handoff("stages/members", ("names.json", "*/model.onnx", "*/fitted.*"), load=Team.load, save=Team.save)
SCORED_VALIDATION = arrays_handoff("stages/scored_validation.npz", Scored)
THRESHOLDS = json_handoff("stages/tuned_thresholds.json", Thresholds)
DECIDER = json_handoff("stages/decider.json", Decider)
SCORED_TEST = arrays_handoff("stages/scored_test.npz", Scored)
EVALUATION = json_handoff("stages/evaluation.json", dict[str, Any])  # report.json, but for the run's identity

DATA = Place(layout.DATA, ("generated.csv", "rejects.csv", "disagreements.csv"))
PLOTS = Place(layout.PLOTS, ("*.png",))
ANSWERS = Place(layout.ANSWERS)
SCORES = Place(layout.SCORES)
METRICS = Place(layout.METRICS)
DVC_METRICS = Place(layout.DVC_METRICS)
BUNDLE = Place(layout.BUNDLE)
REPORT_HTML = Place(layout.REPORT_HTML)
REPORT = Place(layout.REPORT)
