"""The members' ranking, and whether their vote beats the best of them."""

import numpy as np

from ...ensemble.intervals import Estimate, in_points
from ...ensemble.metrics import METRICS
from ...ensemble.predictions import Predictions
from ...ensemble.voting import Voting
from ...game.board import Flags
from .pairing import Gap, paired_gap
from .report import Standing, VoteResult

_FEWEST_FOR_A_LOW_FPR = 1000  # unsolvable levels, of which one is 0.1%


def ranking_metric(validation_labels: Flags) -> str:
    """Return the metric to rank by: the low-FPR recall, unless too few levels are unsolvable to measure it."""
    return "low_fpr_recall" if np.count_nonzero(~validation_labels) >= _FEWEST_FOR_A_LOW_FPR else "roc_auc"


def leaderboard(validation: dict[str, Predictions], metric: str) -> list[Standing]:
    """Rank the members, best first. The ROC AUC breaks an exact tie."""
    sign = -1 if METRICS[metric].higher_is_better else 1

    def figures(member: str) -> list[float]:
        estimates = (METRICS[name].estimate(validation[member]) for name in (metric, "roc_auc"))
        return [sign * estimate.value for estimate in estimates if estimate]

    ranked = sorted(validation, key=figures)
    gaps = {member: _gap(metric, validation[member], validation[ranked[0]]) for member in ranked}
    return [
        Standing(
            rank=rank,
            member=member,
            difference=gap.difference.value,
            difference_interval=[gap.difference.low, gap.difference.high],
            tied_with_best=True if rank == 1 else gap.is_tie,
        )
        for rank, (member, gap) in enumerate(gaps.items(), start=1)
    ]


def vote_result(shipped: Predictions, best: Predictions, best_member: str, voting: Voting, metric: str) -> VoteResult:
    """Set the vote against its best member. It takes test predictions, since validation chose that member."""
    gain = gain_over(metric, shipped, best)
    has_a_vote = np.count_nonzero(voting.member_weights) > 1
    if has_a_vote:
        outcome = "beats" if gain.low > 0 else "is worse than" if gain.high < 0 else "does not clearly beat"
        verdict = f"The vote {outcome} its best member, {best_member}: {in_points(gain)} points of {metric}."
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
    """Return by how much ours is the better, whichever way the metric runs."""
    return (_gap(metric, ours, theirs) if METRICS[metric].higher_is_better else _gap(metric, theirs, ours)).difference


def _gap(metric: str, ours: Predictions, theirs: Predictions) -> Gap:
    gap = paired_gap(METRICS[metric], ours, theirs)
    assert gap is not None, "a run has checked that its held-out levels have both classes"
    return gap
