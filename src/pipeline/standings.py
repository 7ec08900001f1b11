"""The leaderboard, whether the ensemble beats its best member, and what each step of the decision adds."""

from typing import Any, NamedTuple

import numpy as np

from ..ensemble.skill import LOW_FPR_RECALL, Answers, Estimate
from ..ensemble.voting import Calibration, Voting
from .scored import Scored
from .trained import Trained


class Standing(NamedTuple):
    """What a member, or the ensemble, made of one held-out split with its fresh levels."""

    own: Answers  # with no pre-filter, and with thresholds that were tuned without one
    shipped: Answers  # behind the pre-filter

    def estimate(self, measure: str) -> Estimate:
        """Return the low-FPR recall or the skill."""
        return (self.shipped if measure == LOW_FPR_RECALL else self.own).estimate(measure)

    def figures(self, split: str) -> dict[str, Any]:
        """Return the report's sections for this split."""
        return {
            f"{split}_own": self.own.score_figures() | self.own.class_rates(),
            f"{split}_wide": self.shipped.class_rates() | self.estimate(LOW_FPR_RECALL).as_rate(LOW_FPR_RECALL),
        }


Standings = dict[str, Standing]  # by split


def standings_of(
    scored: Scored, voting: Voting, alone: Voting, calibration: Calibration
) -> tuple[Standing, list[Standing]]:
    """Return the ensemble's standing and each member's. `alone` is the voting that was tuned with no pre-filter."""
    unfiltered = alone.decide(scored.scores, np.zeros_like(scored.prefiltered))
    together = Standing(
        scored.answers(calibration.log_odds(scored.scores), unfiltered.accepted), scored.shipped(voting)
    )
    apart = [
        Standing(scored.answers(scores, unfiltered.votes[:, member]), scored.shipped(voting, member))
        for member, scores in enumerate(scored.scores.T)
    ]
    return together, apart


def leaderboard(
    members: dict[str, Standings], fitted: dict[str, Trained], voting: Voting, rank_by: str
) -> list[dict[str, Any]]:
    """Rank the members on validation, best first. Skill breaks an exact tie."""
    validation = {name: standings["validation"] for name, standings in members.items()}
    ranked = sorted(members, key=lambda name: [-validation[name].estimate(each).value for each in (rank_by, "skill")])
    weights = dict(zip(members, voting.member_weights, strict=True))
    return [
        {"rank": rank, "member": name}
        | _row(members[name], members[ranked[0]], rank_by)
        | {
            "fit_seconds": fitted[name].fit_seconds,
            "scoring_microseconds": fitted[name].scoring_microseconds,
            "weight": weights[name],
        }
        for rank, name in enumerate(ranked, start=1)
    ]


def ensemble_row(ensemble: Standings, best: Standings, best_name: str, voting: Voting, rank_by: str) -> dict[str, Any]:
    """Return the ensemble's row of the leaderboard, with its verdict.

    The verdict rests on the test levels, since validation chose the best member and any weights.
    """
    gain = ensemble["test"].estimate(LOW_FPR_RECALL) - best["test"].estimate(LOW_FPR_RECALL)
    is_alone = np.count_nonzero(voting.member_weights) == 1
    return _row(ensemble, best, rank_by) | {
        "best_member": best_name,
        "gain": gain.value,
        "gain_interval": gain.interval,
        "beats_best_member": bool(gain.interval[0] > 0 and not is_alone),
        "verdict": "The ensemble has only one member." if is_alone else _verdict(gain, best_name, voting),
    }


def _row(standings: Standings, best: Standings, rank_by: str) -> dict[str, Any]:
    """A tie is a paired difference that may be zero."""
    difference = standings["validation"].estimate(rank_by) - best["validation"].estimate(rank_by)
    row = {
        "difference": difference.value,
        "difference_interval": difference.interval,
        "tied_with_best": difference.may_be_zero,
    }
    for split, standing in standings.items():
        for measure in ("skill", LOW_FPR_RECALL):
            row |= standing.estimate(measure).as_rate(f"{split}_{measure}")
    return row


def _verdict(gain: Estimate, best_name: str, voting: Voting) -> str:
    low, high = gain.interval
    outcome = "beats" if low > 0 else "is worse than" if high < 0 else "does not clearly beat"
    advice = " Try voting=weighted." if low <= 0 and voting.rule != "weighted" else ""
    return (
        f"The ensemble {outcome} its best member, {best_name}: on the test levels, its low-FPR recall differs by "
        f"{gain.value * 100:+.2f} points (paired 95% interval {low * 100:+.2f} to {high * 100:+.2f}).{advice}"
    )


def each_step(test: Scored, ensemble: Standing) -> dict[str, dict[str, Any]]:
    """Return the recall and FPR of the pre-filter alone, the models alone, and both."""
    return {
        "prefilter_alone": test.answers(ensemble.own.scores, ~test.prefiltered).class_rates(),
        "models_alone": ensemble.own.class_rates(),
        "both": ensemble.shipped.class_rates(),
    }
