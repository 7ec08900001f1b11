"""The one function that turns members' scores into a decision, in training and in every bundle."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags

Scores: TypeAlias = NDArray[np.float64]  # [level], or [level, member]
Rule: TypeAlias = Literal["majority", "mean_score", "mean_vote", "agreement"]
RULES: tuple[Rule, ...] = get_args(Rule)

LOGIT_FLOOR = 1e-4  # forests give scores of exactly 0 and 1; stored calibrations depend on this value


class Decision(NamedTuple):
    """Which levels are accepted, and how the members scored and voted."""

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

    @property
    def votes_needed(self) -> int:
        """The fewest members in favour with which a level is accepted."""
        members = len(self.thresholds)
        share = {"majority": 0.5, "mean_score": -1.0}.get(self.rule, self.mean_vote_threshold)  # a tie is no majority
        return sum(votes / members <= share for votes in range(members + 1))

    @property
    def score_needed(self) -> float:
        """The mean score that an accepted level is above."""
        by_rule = self.mean_score_threshold if self.rule in ("mean_score", "agreement") else -1.0
        return by_rule if self.guarantee_threshold is None else max(by_rule, self.guarantee_threshold)

    def decide(self, scores: Scores, prefiltered: Flags) -> Decision:
        """`scores` is [level, member]. A prefiltered level is rejected whatever its votes."""
        votes = scores > np.array(self.thresholds)
        mean_score = scores.mean(axis=1)
        accepted = (votes.sum(axis=1) >= self.votes_needed) & (mean_score > self.score_needed) & ~prefiltered
        return Decision(accepted, np.where(prefiltered, 0.0, mean_score), votes)

    def accepts(self, scores: Iterable[float]) -> bool:
        """As `decide`, for one level that passed the pre-filter. It takes no more scores than settle the matter."""
        if self.score_needed >= 0:
            return bool(self.decide(np.array([list(scores)]), np.zeros(1, np.bool_)).accepted[0])
        lacking = self.votes_needed
        to_come = len(self.thresholds)
        for score, threshold in zip(scores, self.thresholds, strict=True):
            lacking -= score > threshold
            to_come -= 1
            if lacking <= 0 or lacking > to_come:
                break
        return lacking <= 0

    def objection(self, votes: Flags, mean_score: float) -> str:
        """Why a level that passed the pre-filter was rejected."""
        if votes.sum() < self.votes_needed:
            return f"outvoted: {votes.sum()} of {len(votes)} members in favour, and it takes {self.votes_needed}"
        return f"outvoted: the mean score of {mean_score:.4f} is not above {self.score_needed:.4f}"


@dataclass(frozen=True)
class Calibration:
    """The log-odds that a level is solvable are a weighted sum of the members' logits."""

    weights: tuple[float, ...]  # one for each member
    intercept: float

    def log_odds(self, scores: Scores) -> Scores:
        """One for each level, from [level, member] scores. The pre-filter plays no part."""
        return np.asarray((logits(scores) * self.weights).sum(axis=1) + self.intercept)

    def probability(self, scores: Scores, prefiltered: Flags) -> Scores:
        """The chance that each level is solvable; 0 where the pre-filter has a proof."""
        chances = 0.5 + np.tanh(self.log_odds(scores) / 2) / 2  # a sigmoid that can't overflow
        return np.where(prefiltered, 0.0, chances)


def logits(scores: Scores) -> Scores:
    """Log-odds, which stay finite for scores of 0 and 1."""
    return np.asarray(np.log((scores + LOGIT_FLOOR) / (1 - scores + LOGIT_FLOOR)))


def ruled_out(scores: Scores, rejected: Flags) -> Scores:
    """One score a level, with the rejected ones below every threshold."""
    return np.where(rejected, -np.inf, scores)
