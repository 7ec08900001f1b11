"""The record that report.json holds. docs/reports.md says which levels each section is for."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ...ensemble.metrics import Figures
from ...ensemble.voting import Calibration, Voting
from .resemblance import Comparison


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Ingested(_Record):
    """Where the levels and their labels came from."""

    source: str
    rows: dict[str, int]
    labels: dict[str, str | int]
    unsolvable: int
    data_hash: str
    corrections: list[dict[str, Any]]
    file_sha256: str | None = None  # of the level file as it was saved


class Results(_Record):
    """What a member or the ensemble made of the held-out levels."""

    validation: Figures  # the split alone, behind the pre-filter
    test: Figures
    validation_own: Figures  # the split and its fresh levels, with no pre-filter
    test_own: Figures
    validation_wide: Figures  # the same levels, behind the pre-filter
    test_wide: Figures


class MemberResults(Results):
    """The results of one member."""

    threshold: float
    training_rows: int


class _Row(_Record):
    difference: float  # from the best member, on validation
    difference_interval: list[float]
    tied_with_best: bool
    validation_skill: float
    validation_skill_interval: list[float]
    validation_low_fpr_recall: float
    validation_low_fpr_recall_interval: list[float]
    test_skill: float
    test_skill_interval: list[float]
    test_low_fpr_recall: float
    test_low_fpr_recall_interval: list[float]


class MemberRow(_Row):
    """A member's row of the leaderboard."""

    rank: int
    member: str
    fit_seconds: float
    scoring_microseconds: float
    weight: float


class EnsembleRow(_Row):
    """The ensemble's row of the leaderboard, with its gain over the best member on the test levels."""

    best_member: str
    gain: float
    gain_interval: list[float]
    beats_best_member: bool
    verdict: str


class ThresholdRule(_Record):
    """The cap that the thresholds were tuned for, and why."""

    rule: str
    max_fpr: float
    confidence: float
    calibration_share: float
    reason: str
    behind_prefilter: bool = True


class LookalikeSummary(_Record):
    """How further levels were made from a file, and how they compare with it."""

    made_by: str | None
    edit_share: float | None
    comparisons: list[Comparison]


class Report(Results, Ingested):
    """Every figure of a run. The first four fields are filled in when it is published."""

    run_id: str = ""
    name: str = ""
    seed: int = 0
    code_version: str = ""
    test_hash: str
    splits: dict[str, int]
    held_out: dict[str, dict[str, int]]
    features: str
    prefilter: str
    threshold: ThresholdRule
    voting: Voting
    calibration: Calibration
    members: dict[str, MemberResults]
    ranked_by: str
    leaderboard: list[MemberRow]
    ensemble: EnsembleRow
    steps: dict[str, Figures]
    voting_rules: dict[str, Figures]
    prefilter_alone: Figures
    models_alone: Figures
    by_shape: dict[str, Figures]
    near_misses: Figures
    other_kinds: dict[str, Figures]
    designed: Figures
    lookalikes: LookalikeSummary
    looser_caps: list[dict[str, Any]]
    warnings: list[str] = []
    solver_race: dict[str, Any] | None = Field(default=None, exclude_if=lambda race: race is None)
