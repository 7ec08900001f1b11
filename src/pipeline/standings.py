"""Each member's own skill, the leaderboard, and what each step of the decision adds."""

from typing import Any

import numpy as np

from ..ensemble.metrics import rates
from ..ensemble.skill import Answers, Estimate
from ..ensemble.voting import Calibration, Voting
from ..game.board import Flags
from .scored import Scored
from .trained import Trained


def own_answers(scored: Scored, alone: Voting, calibration: Calibration) -> tuple[Answers, list[Answers]]:
    """The ensemble's answers and each member's, with no pre-filter and with thresholds tuned without one."""
    decision = alone.decide(scored.scores, np.zeros_like(scored.prefiltered))
    together = Answers(scored.families, scored.labels, calibration.log_odds(scored.scores), decision.accepted)
    members = zip(scored.scores.T, decision.votes.T, strict=True)
    return together, [Answers(scored.families, scored.labels, scores, votes) for scores, votes in members]


def own_figures(answers: Answers) -> dict[str, Any]:
    """How well the scores rank the levels, with the decision's recall, FPR and counts."""
    return answers.score_figures() | class_rates(answers.accepted, answers.labels)


def leaderboard(
    skills: dict[str, Estimate], report: dict[str, Any], fitted: dict[str, Trained]
) -> list[dict[str, Any]]:
    """The members by their skill on validation, best first. A tie is a paired difference that may be zero."""
    ranked = sorted(skills, key=lambda member: -skills[member].value)
    rows = []
    for rank, member in enumerate(ranked, start=1):
        difference = skills[member] - skills[ranked[0]]
        test = report["members"][member]["test_own"]
        rows.append(
            {
                "rank": rank,
                "member": member,
                **skills[member].as_rate("validation_skill"),
                "difference": difference.value,
                "difference_interval": difference.interval,
                "tied_with_best": difference.may_be_zero,
                "test_skill": test["skill"],
                "test_skill_interval": test["skill_interval"],
                "fit_seconds": fitted[member].fit_seconds,
                "scoring_microseconds": fitted[member].scoring_microseconds,
            }
        )
    return rows


def each_step(test: Scored, voting: Voting, alone: Voting) -> dict[str, dict[str, Any]]:
    """Recall and FPR of the pre-filter alone, the models alone, and both."""
    accepted = {
        "prefilter_alone": ~test.prefiltered,
        "models_alone": alone.decide(test.scores, np.zeros_like(test.prefiltered)).accepted,
        "both": test.decision(voting).accepted,
    }
    return {step: class_rates(flags, test.labels) for step, flags in accepted.items()}


def class_rates(accepted: Flags, labels: Flags) -> dict[str, Any]:
    """The rates that don't depend on how common each class is."""
    figures = rates(accepted, labels)
    return {name: value for name, value in figures.items() if name.startswith(("recall", "fpr", "true", "false"))}
