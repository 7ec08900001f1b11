"""Turns the ensemble members' scores into accept or reject decisions. Training and saved models both use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ..game.board import Flags
from ..models.base import PROOF_THRESHOLD

Scores: TypeAlias = NDArray[np.float64]  # [level], or [level, member]
Rule: TypeAlias = Literal["majority", "mean_score", "mean_vote", "agreement", "weighted"]
RULES: tuple[Rule, ...] = get_args(Rule)

LOGIT_FLOOR = 1e-4  # forests give scores of exactly 0 and 1; stored calibrations depend on this value
_WIDEST_MARGIN = 20.0  # more than any two `logits` can differ by


class Decision(NamedTuple):
    """Which levels are accepted, and how the members scored and voted."""

    accepted: Flags
    score: Scores  # see `Voting.combined`; 0 where the pre-filter has a proof
    votes: Flags  # [level, member]


@dataclass(frozen=True)
class Voting:
    """A rule and thresholds that turn members' scores into a decision. A score must be strictly above a threshold."""

    rule: Rule
    thresholds: tuple[float, ...]  # one for each member
    mean_score_threshold: float = 0.5
    mean_vote_threshold: float = 0.5
    guarantee_threshold: float | None = None  # on the combined score, after the rule
    weights: tuple[float, ...] | None = None  # for the weighted rule; they add up to 1, and are equal by default
    proves: tuple[bool, ...] | None = None  # for each member, whether its vote in favour is a proof

    @property
    def votes_needed(self) -> int:
        """The minimum number of members that must vote for a level for it to be accepted."""
        members = len(self.thresholds)
        share = {"majority": 0.5, "mean_score": -1.0, "weighted": -1.0}.get(self.rule, self.mean_vote_threshold)
        return sum(votes / members <= share for votes in range(members + 1))  # a tie is no majority

    @property
    def score_needed(self) -> float:
        """The value that a level's combined score must exceed for the level to be accepted."""
        by_rule = self.mean_score_threshold if self.rule in ("mean_score", "agreement", "weighted") else -1.0
        return by_rule if self.guarantee_threshold is None else max(by_rule, self.guarantee_threshold)

    @property
    def member_weights(self) -> tuple[float, ...]:
        """Each member's weight, equal by default. A member with a weight of 0 doesn't affect the decision."""
        members = len(self.thresholds)
        return self.weights or (1 / members,) * members

    def without_dropped_members(self) -> "Voting":
        """Return a copy of this voting rule without the members whose weight is 0. It makes the same decisions."""
        kept = np.flatnonzero(self.member_weights)
        weights = self.weights and tuple(self.weights[member] for member in kept)
        proves = self.proves and tuple(self.proves[member] for member in kept)
        thresholds = tuple(self.thresholds[member] for member in kept)
        return replace(self, thresholds=thresholds, weights=weights, proves=proves)

    def combined(self, scores: Scores) -> Scores:
        """Combine the members' scores into one score per level: their mean, or 1 if a member proved it solvable.

        The weighted rule takes a weighted mean of the log-odds instead.
        """
        score = scores.mean(axis=1)
        if self.rule == "weighted":
            log_odds = (logits(scores) * self.member_weights).sum(axis=1)
            score = np.clip((1 + 2 * LOGIT_FLOOR) * sigmoid(log_odds) - LOGIT_FLOOR, 0, 1)  # undoes `logits`
        return np.where(self._proved(scores), 1.0, score)

    def _proved(self, scores: Scores) -> Flags:
        provers = [member for member, proves in enumerate(self.proves or ()) if proves and self.member_weights[member]]
        return proved(scores, provers)

    def decide(self, scores: Scores, prefiltered: Flags) -> Decision:
        """Accept or reject each level. A pre-filter rejection comes first, then a member's proof, then the vote."""
        votes = scores > np.array(self.thresholds)
        score = self.combined(scores)
        wins_the_vote = (votes.sum(axis=1) >= self.votes_needed) & (score > self.score_needed)
        accepted = ~prefiltered & (self._proved(scores) | wins_the_vote)
        return Decision(accepted, np.where(prefiltered, 0.0, score), votes)

    def margin(self, scores: Scores) -> Scores:
        """Return how far all thresholds could rise together, in log-odds, before each level is rejected.

        The margin is positive exactly for accepted levels, so its ROC curve passes through the vote's recall and FPR.
        """
        margins = []
        if self.score_needed >= 0 or not self.votes_needed:
            margins.append(logits(self.combined(scores)) - logits(np.clip(self.score_needed, 0, 1)))
        if self.votes_needed:
            by_member = np.sort(logits(scores) - logits(np.clip(self.thresholds, -LOGIT_FLOOR / 2, 1)), axis=1)
            margins.append(by_member[:, -min(self.votes_needed, len(self.thresholds))])
        return np.where(self._proved(scores), _WIDEST_MARGIN, np.min(margins, axis=0))

    def objection(self, votes: Flags, mean_score: float) -> str:
        """Return a message that says why the vote rejected a level: too few votes, or too low a score."""
        if votes.sum() < self.votes_needed:
            return f"outvoted: {votes.sum()} of {len(votes)} members in favour, and it takes {self.votes_needed}"
        return f"outvoted: the mean score of {mean_score:.4f} is not above {self.score_needed:.4f}"


@dataclass(frozen=True)
class Calibration:
    """Turns members' scores into a probability. The log-odds are a weighted sum of the members' logits."""

    weights: tuple[float, ...]  # one for each member
    intercept: float
    provers: tuple[int, ...] = ()  # the members whose vote in favour is a proof
    skills: tuple[float, ...] = (0.0,)  # for a win rate: even quantiles of the players' skills

    def log_odds(self, scores: Scores) -> Scores:
        """Return each level's log-odds from [level, member] scores. For a win rate, the player's skill is 0."""
        return np.asarray((logits(scores) * self.weights).sum(axis=1) + self.intercept)

    def probability(self, scores: Scores, prefiltered: Flags) -> Scores:
        """Return each level's probability of being solvable or, for a win-rate model, of a random player winning."""
        chances = sigmoid(self.log_odds(scores)[:, np.newaxis] + self.skills).mean(axis=1)
        return np.where(prefiltered, 0.0, np.where(proved(scores, self.provers), 1.0, chances))

    def without_dropped_members(self) -> "Calibration":
        """Return this calibration without the members whose weight is 0. It gives the same probabilities."""
        kept = np.flatnonzero(self.weights).tolist()
        weights = tuple(self.weights[member] for member in kept)
        return replace(self, weights=weights, provers=tuple(map(kept.index, self.provers)))


def proved(scores: Scores, provers: Sequence[int]) -> Flags:
    """Return a mask of the levels that were proved solvable by any of the members whose columns are in `provers`."""
    if not provers:
        return np.zeros(len(scores), np.bool_)
    return np.asarray((scores[:, list(provers)] > PROOF_THRESHOLD).any(axis=1))


def sigmoid(log_odds: Scores) -> Scores:
    """Convert log-odds to probabilities."""
    return np.asarray(0.5 + np.tanh(log_odds / 2) / 2)  # this form can't overflow


def logits(scores: Scores) -> Scores:
    """Turn scores into log-odds, which stay finite for scores of 0 and 1."""
    return np.asarray(np.log((scores + LOGIT_FLOOR) / (1 - scores + LOGIT_FLOOR)))


def ruled_out(scores: Scores, rejected: Flags) -> Scores:
    """Return the scores with minus infinity for each rejected level, which is below every threshold."""
    return np.where(rejected, -np.inf, scores)
