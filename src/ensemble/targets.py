"""The prediction targets (solvability and win rate), with the metrics, output columns and texts of each.

Saved models import this module to predict, so it imports nothing heavy.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..data.levels import OWN_LABELS
from ..game.variants.rule_set import RuleSet


class MainMetric(NamedTuple):
    """A metric that decides promotion, with the margin by which a new model may be worse than the current champion."""

    label: str  # its name in a sentence
    margin: float
    relative_margin: float = 0.0  # a share of the champion's figure, which applies if that is the larger margin


@dataclass(frozen=True)
class Target:
    """A prediction target, such as solvability, with its metrics, output columns and model-card text."""

    intended_use: str  # for a bundle's model card
    limitations: tuple[str, ...]  # likewise
    columns: tuple[str, ...]  # of the table that `predict` returns
    main_metrics: dict[str, MainMetric]
    ranking_metric: str  # what `compare` ranks by, unless the user names another
    compared_figures: tuple[str, ...]  # the other figures in `compare`'s table
    learns_from_plays: bool  # whether its file is a play log, and not a list of labelled levels
    has_fpr_cap: bool  # whether its models accept or reject levels, at thresholds tuned for a highest FPR

    def solver_decides(self, label_source: str) -> bool:
        """Return whether the solver is the ground truth for this label source, and so can label new test levels."""
        return not self.learns_from_plays and label_source not in OWN_LABELS


def describe_task(target: str, rules: RuleSet) -> str:
    """Name what a model predicts and under which rules, such as "solvability (rules=portals)"."""
    return target if rules.is_standard else f"{target} (rules={rules})"


TARGETS: dict[str, Target] = {
    "solvability": Target(
        intended_use="Screening and ranking Echo Chess levels by how likely they are to be solvable.",
        limitations=(
            "An accepted level may be unsolvable. Only the solver can certify one.",
            "The metrics, and any FPR cap, hold for levels drawn like the training data.",
            "`probability` is calibrated for levels drawn like the training data. `score` only ranks levels.",
        ),
        columns=("compoundFen", "solvable", "score", "votes", "reason", "probability"),
        main_metrics={
            "recall": MainMetric("recall", margin=0.005),  # another seed alone can cost a few tenths of a point
            "fpr": MainMetric("FPR", margin=0.0005, relative_margin=0.25),
        },
        ranking_metric="validation_low_fpr_recall",
        compared_figures=(
            *("test_recall", "test_fpr", "test_fpr_low", "test_fpr_high"),
            *("test_precision", "test_f1", "validation_f1"),
        ),
        learns_from_plays=False,
        has_fpr_cap=True,
    ),
    "win_rate": Target(
        intended_use="Predicting how often players like those of the training log win an Echo Chess level.",
        limitations=("`winRate` is for a first try by a player drawn from the log's, on levels like the log's.",),
        columns=("compoundFen", "winRate", "solvable", "reason"),
        main_metrics={"rmse": MainMetric("error", margin=0.005)},
        ranking_metric="validation_rmse",
        compared_figures=("test_rmse", "test_mean_error"),
        learns_from_plays=True,
        has_fpr_cap=False,
    ),
}
