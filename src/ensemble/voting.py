"""The one function that turns members' scores into a decision, in training and in every bundle."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags

Scores: TypeAlias = NDArray[np.float64]  # [level], or [level, member]
Rule: TypeAlias = Literal["majority", "mean_score", "mean_vote", "agreement"]
RULES: tuple[Rule, ...] = get_args(Rule)


class Decision(NamedTuple):
    accepted: Flags
    score: Scores  # the members' mean; 0 where the pre-filter has a proof
    votes: Flags  # [level, member]


@dataclass(frozen=True)
class Voting:
    """A level is accepted only when it is strictly above a threshold."""

    rule: Rule
    thresholds: tuple[float, ...]  # one for each member
    mean_score_threshold: float = 0.5
    mean_vote_threshold: float = 0.5
    guarantee_threshold: float | None = None  # on the mean score, after the rule

    def decide(self, scores: Scores, prefiltered: Flags) -> Decision:
        votes = scores > np.array(self.thresholds)
        mean_score, mean_vote = scores.mean(axis=1), votes.mean(axis=1)
        by_score, by_vote = mean_score > self.mean_score_threshold, mean_vote > self.mean_vote_threshold
        outcomes = {
            "majority": mean_vote > 0.5,  # a tie is not a majority
            "mean_score": by_score,
            "mean_vote": by_vote,
            "agreement": by_score & by_vote,
        }
        accepted = outcomes[self.rule] & ~prefiltered
        if self.guarantee_threshold is not None:
            accepted &= mean_score > self.guarantee_threshold
        return Decision(accepted, np.where(prefiltered, 0.0, mean_score), votes)


def ruled_out(scores: Scores, rejected: Flags) -> Scores:
    """One score a level, with the rejected ones below every threshold."""
    return np.where(rejected, -np.inf, scores)
