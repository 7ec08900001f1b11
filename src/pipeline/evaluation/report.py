"""The schema of report.json. Its `figures` list holds every metric, and all other outputs of a run read from there."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ...ensemble.intervals import Estimate
from ...ensemble.metrics import measure
from ...ensemble.predictions import Predictions, TargetName
from ...ensemble.targets import TARGETS
from ...ensemble.voting import Calibration, Voting
from ...game.variants.rule_set import RuleSet
from ..training.trained import TrainedMembers
from .resemblance import Comparison

# Models that are not members. No member's name has a space.
SHIPPED = "shipped decision"
PREFILTER = "pre-filter alone"

TEST_ROWS = "test_rows"  # the test split without its fresh levels


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Measurement(_Record):
    """One metric of one model on one set of levels, with its 95% interval."""

    model: str
    levels: str
    metric: str
    value: float
    low: float
    high: float


def measurements(model: str, levels: str, predictions: Predictions, *metrics: str) -> Iterator[Measurement]:
    """Yield a `Measurement` for each of `metrics` (by default all) of one model on one set of levels."""
    for metric, estimate in measure(predictions, *metrics).items():
        if estimate:
            yield Measurement(model=model, levels=levels, metric=metric, **estimate._asdict())


class LevelCounts(_Record):
    """A description of one set of evaluation levels, with counts of its levels by kind."""

    description: str
    levels: int
    unsolvable: int
    hard_negatives: int  # unsolvable levels that the pre-filter passes
    unsupported: int  # levels of a kind that the training data lacked
    attempts: int = 0  # in a win-rate run


class Provenance(_Record):
    """Where the levels and their labels came from."""

    source: str
    kind: str  # the file's name, or else the preset's
    rows: dict[str, int]
    labels: dict[str, str | int]
    unsolvable: int
    data_hash: str
    corrections: list[dict[str, Any]]
    file_sha256: str | None = None  # of the level file as it was saved


class MemberSummary(_Record):
    """One ensemble member's threshold, weight, number of training rows and timings."""

    threshold: float | None  # for deciding alone, while `voting` has the one that it votes with; None for win rates
    weight: float
    training_rows: int
    shipped_epoch: int | None  # counted from 1, for a network
    fit_seconds: float
    scoring_microseconds: float


def summed_up(
    trained: TrainedMembers, weights: Sequence[float], thresholds: Sequence[float] | None = None
) -> dict[str, MemberSummary]:
    """Return a `MemberSummary` (threshold, weight, training rows and timings) for each ensemble member, by name."""
    return {
        name: MemberSummary(
            threshold=thresholds[place] if thresholds else None,
            weight=weights[place],
            training_rows=member.rows,
            shipped_epoch=member.shipped_epoch,
            fit_seconds=member.fit_seconds,
            scoring_microseconds=member.scoring_microseconds,
        )
        for place, (name, member) in enumerate(trained.members.items())
    }


class Standing(_Record):
    """A row of the leaderboard. The difference is from the best member, on the validation levels."""

    rank: int
    member: str
    difference: float
    difference_interval: list[float]
    tied_with_best: bool | None  # None if the levels are too few to tell


class VoteResult(_Record):
    """How much the final ensemble gains over its best single member, on the test levels."""

    best_member: str
    gain: float
    gain_interval: list[float]
    beats_best_member: bool
    verdict: str


class ThresholdRule(_Record):
    """How the decision thresholds were chosen: the rule, the maximum FPR, and the reason for that maximum."""

    rule: str
    max_fpr: float
    joint: bool
    confidence: float
    calibration_share: float
    reason: str


class LookalikeSummary(_Record):
    """How synthetic levels were made from the rows of the user's file, and how closely they resemble those rows."""

    made_by: str | None
    edit_share: float | None
    comparisons: list[Comparison]


class Report(Provenance):
    """The fields of report.json that solvability runs and win-rate runs have in common."""

    run_id: str
    name: str
    seed: int
    code_version: str
    rules: RuleSet
    target: TargetName
    test_hash: str
    splits: dict[str, int]
    features: str
    prefilter: str
    calibration: Calibration
    members: dict[str, MemberSummary]
    ranked_by: str
    leaderboard: list[Standing]
    ensemble: VoteResult
    warnings: list[str]
    level_sets: dict[str, LevelCounts]
    figures: list[Measurement]

    def figure(self, metric: str, levels: str = "test", model: str = SHIPPED) -> Estimate | None:
        """Return one metric of one model on one set of levels, or None if it couldn't be measured there."""
        for row in self.figures:
            if (row.metric, row.levels, row.model) == (metric, levels, model):
                return Estimate(row.value, row.low, row.high)
        return None

    def headline(self, model: str = SHIPPED) -> dict[str, float]:
        """Return a model's main metrics for metrics.json and MLflow, under names such as `test_recall`."""
        named = {}
        for row in self.figures:
            is_a_main_rate = row.metric in TARGETS[self.target].main_metrics
            is_shown = {"test": True, "validation": is_a_main_rate or row.metric in ("f1", self.ranked_by)}
            if row.model == model and is_shown.get(row.levels):
                name = f"{row.levels}_{row.metric}"
                named[name] = row.value
                if is_a_main_rate and row.levels == "test":
                    named |= {f"{name}_low": row.low, f"{name}_high": row.high}
        return named

    def decision(self) -> tuple[Voting, float]:
        """Return the voting rule and maximum FPR to export. This default, for runs with no vote, gives placeholders."""
        return without_a_vote(len(self.members)), 0.0


class SolvabilityReport(Report):
    """The report of a run that predicts whether levels can be solved."""

    threshold: ThresholdRule
    voting: Voting
    lookalikes: LookalikeSummary
    added_to_training: dict[str, int]  # how many levels each source gave
    augmented_rows: int  # in training, after those were added, easy ones dropped and the rest mirrored
    confusion: dict[str, int]  # of the shipped decision on the test levels
    solvable_weight: float  # how many levels each solvable test level counts for, since only a sample was kept
    mistakes: list[str]  # sentences on what the wrongly decided levels have in common
    solver_race: list[dict[str, Any]] | None = Field(default=None, exclude_if=lambda race: race is None)

    def headline(self, model: str = SHIPPED) -> dict[str, float]:
        figures = {"max_fpr": self.threshold.max_fpr} | super().headline(model)
        thresholds = dict(zip(self.members, self.voting.thresholds, strict=True))
        if len(thresholds) == 1:
            thresholds[SHIPPED] = self.voting.thresholds[0]
        if model in thresholds and self.voting.votes_needed:
            figures["shipped_threshold"] = thresholds[model]
        if model == SHIPPED and self.voting.score_needed >= 0:
            figures["shipped_mean_score_threshold"] = self.voting.score_needed
        return figures

    def decision(self) -> tuple[Voting, float]:
        return self.voting, self.threshold.max_fpr


class WinRateReport(Report):
    """The report of a run that predicts how often players win."""

    players: int
    reading: dict[str, str] = {}  # sentences on what the log holds, and on which of its attempts count
    gain_over: dict[str, Estimate]  # how much lower its error is than each baseline's, on the test levels
    causes: dict[str, float]  # the change in win rate for each bit, each knight and so on


def without_a_vote(members: int) -> Voting:
    """Return a voting rule that accepts every level that the pre-filter passes."""
    return Voting("mean_score", (0.5,) * members, mean_score_threshold=-1.0)
