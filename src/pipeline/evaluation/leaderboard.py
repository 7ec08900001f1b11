"""Ranks an ensemble's members, and checks whether their combined vote beats the best single member."""

import numpy as np

from ...ensemble.intervals import Estimate, in_points
from ...ensemble.predictions import Predictions
from ...ensemble.ranking import gain_in, merit_in, paired_gaps, rank
from ...ensemble.voting import Voting
from ...game.board import Flags
from .report import Standing, VoteResult

_FEWEST_FOR_A_LOW_FPR = 1000  # unsolvable levels, of which one is 0.1%


def ranking_metric(validation_labels: Flags) -> str:
    """Return the metric to rank by: the low-FPR recall, unless too few levels are unsolvable to measure it."""
    return "low_fpr_recall" if np.count_nonzero(~validation_labels) >= _FEWEST_FOR_A_LOW_FPR else "roc_auc"


def leaderboard(validation: dict[str, Predictions], metric: str) -> list[Standing]:
    """Rank the members, best first. The ROC AUC breaks an exact tie."""
    places = rank(
        validation,
        merit=lambda member: (merit_in(metric, validation[member]), merit_in("roc_auc", validation[member])),
        gaps_between=lambda ours, theirs: paired_gaps(validation[ours], validation[theirs], metric),
    )
    return [
        Standing(
            rank=number,
            member=member,
            difference=gaps[metric].difference.value,
            difference_interval=[gaps[metric].difference.low, gaps[metric].difference.high],
            tied_with_best=is_tied,
        )
        for number, (member, gaps, is_tied) in enumerate(places, start=1)
    ]


def vote_result(shipped: Predictions, best: Predictions, best_member: str, voting: Voting, metric: str) -> VoteResult:
    """Compare the ensemble with its best member. This uses test levels, as the validation levels chose that member."""
    gain = gain_over(metric, shipped, best)
    has_a_vote = np.count_nonzero(voting.member_weights) > 1
    if has_a_vote:
        outcome = "beats" if gain.low > 0 else "is worse than" if gain.high < 0 else "does not clearly beat"
        verdict = f"The vote {outcome} its best member, {best_member}: {in_points(gain)} points of test_{metric}."
    elif len(voting.thresholds) > 1:
        verdict = "The other members add nothing to one of them, so that one ships alone."
    else:
        verdict = ""
    return VoteResult(
        best_member=best_member,
        gain=gain.value,
        gain_interval=[gain.low, gain.high],
        beats_best_member=bool(has_a_vote and gain.low > 0),
        verdict=verdict,
    )


def gain_over(metric: str, ours: Predictions, theirs: Predictions) -> Estimate:
    """Return how much better `ours` is than `theirs` in a metric, which must be measurable on these levels."""
    gain = gain_in(metric, ours, theirs)
    assert gain is not None, "a run has checked that its held-out levels allow the metric"
    return gain
