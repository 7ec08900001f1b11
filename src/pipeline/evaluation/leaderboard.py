"""The leaderboard, whether the ensemble beats its best member, and what each step of the decision adds."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...ensemble.estimates import Estimate, Predictions, paired_difference
from ...ensemble.metrics import Figures
from ...ensemble.roc import LOW_FPR_RECALL
from ...ensemble.voting import Calibration, Voting
from ..training.trained import TrainedMember
from .report import EnsembleRow, MemberRow
from .scored import Scored


class SplitPredictions(NamedTuple):
    """What a member, or the ensemble, made of one held-out split with its fresh levels."""

    own: Predictions  # with no pre-filter, and with thresholds that were tuned without one
    shipped: Predictions  # behind the pre-filter

    def for_measure(self, measure: str) -> Predictions:
        """Return the predictions that the low-FPR recall, or else the skill, is taken on."""
        return self.shipped if measure == LOW_FPR_RECALL else self.own

    def figures(self, split: str) -> dict[str, Figures]:
        """Return the report's sections for this split."""
        low_fpr_recall = self.shipped.estimate(LOW_FPR_RECALL).as_rate(LOW_FPR_RECALL)
        return {
            f"{split}_own": self.own.score_figures() | self.own.class_rates(),
            f"{split}_wide": self.shipped.class_rates() | low_fpr_recall,
        }


BySplit: TypeAlias = dict[str, SplitPredictions]


def split_predictions(
    scored: Scored, voting: Voting, alone: Voting, calibration: Calibration
) -> tuple[SplitPredictions, list[SplitPredictions]]:
    """Return the ensemble's predictions and each member's. `alone` is the voting that was tuned with no pre-filter."""
    unfiltered = alone.decide(scored.scores, np.zeros_like(scored.prefiltered))
    own = scored.predictions(calibration.log_odds(scored.scores), unfiltered.accepted)
    members = [
        SplitPredictions(scored.predictions(scores, unfiltered.votes[:, member]), scored.shipped(voting, member))
        for member, scores in enumerate(scored.scores.T)
    ]
    return SplitPredictions(own, scored.shipped(voting)), members


def leaderboard(
    members: dict[str, BySplit], fitted: dict[str, TrainedMember], voting: Voting, rank_by: str
) -> list[MemberRow]:
    """Rank the members on validation, best first. Skill breaks an exact tie."""

    def standing(name: str) -> list[float]:
        return [-members[name]["validation"].for_measure(each).estimate(each).value for each in (rank_by, "skill")]

    ranked = sorted(members, key=standing)
    weights = dict(zip(members, voting.member_weights, strict=True))
    return [
        MemberRow(
            rank=rank,
            member=name,
            fit_seconds=fitted[name].fit_seconds,
            scoring_microseconds=fitted[name].scoring_microseconds,
            weight=weights[name],
            **_row(members[name], members[ranked[0]], rank_by),
        )
        for rank, name in enumerate(ranked, start=1)
    ]


def ensemble_row(ensemble: BySplit, best: BySplit, best_name: str, voting: Voting, rank_by: str) -> EnsembleRow:
    """Return the ensemble's row of the leaderboard, with its verdict.

    The verdict rests on the test levels, since validation chose the best member and any weights.
    """
    gain = paired_difference(ensemble["test"].shipped, best["test"].shipped, LOW_FPR_RECALL)
    is_alone = np.count_nonzero(voting.member_weights) == 1
    return EnsembleRow(
        best_member=best_name,
        gain=gain.value,
        gain_interval=gain.interval,
        beats_best_member=bool(gain.interval[0] > 0 and not is_alone),
        verdict="The ensemble has only one member." if is_alone else _verdict(gain, best_name, voting),
        **_row(ensemble, best, rank_by),
    )


def each_step(test: Scored, ensemble: SplitPredictions) -> dict[str, Figures]:
    """Return the recall and FPR of the pre-filter alone, the models alone, and both."""
    return {
        "prefilter_alone": test.predictions(ensemble.own.scores, ~test.prefiltered).class_rates(),
        "models_alone": ensemble.own.class_rates(),
        "both": ensemble.shipped.class_rates(),
    }


def _row(ours: BySplit, best: BySplit, rank_by: str) -> dict[str, Any]:
    gap = paired_difference(ours["validation"].for_measure(rank_by), best["validation"].for_measure(rank_by), rank_by)
    row = {"difference": gap.value, "difference_interval": gap.interval, "tied_with_best": gap.may_be_zero}
    for split, predictions in ours.items():
        for measure in ("skill", LOW_FPR_RECALL):
            row |= predictions.for_measure(measure).estimate(measure).as_rate(f"{split}_{measure}")
    return row


def _verdict(gain: Estimate, best_name: str, voting: Voting) -> str:
    low, high = gain.interval
    outcome = "beats" if low > 0 else "is worse than" if high < 0 else "does not clearly beat"
    advice = " Try voting=weighted." if low <= 0 and voting.rule != "weighted" else ""
    return (
        f"The ensemble {outcome} its best member, {best_name}: on the test levels, its low-FPR recall differs by "
        f"{gain.value * 100:+.2f} points (paired 95% interval {low * 100:+.2f} to {high * 100:+.2f}).{advice}"
    )
