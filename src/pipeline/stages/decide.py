"""Turns trained members into a decision. Thresholds see the validation and calibration levels only."""

from dataclasses import replace

from ...data.splitting import one_of_each_family
from ...ensemble.calibration import fit_calibration
from ...ensemble.prefilter import prefilter
from ...ensemble.thresholds import choose_cap, member_thresholds, tuned_voting, with_guarantee
from ...ensemble.voting import RULES
from .. import handoffs as at
from ..config import Config
from ..files import Files
from ..scored import Scored
from ..stage import stage
from ..trained import Team


@stage(
    settings=["features", "prefilter"],
    inputs=[at.VALIDATION, at.FRESH_VALIDATION, at.TEAM],
    outputs=[at.SCORED_VALIDATION],
)
def score(config: Config, files: Files) -> None:
    """Score the validation split and its fresh levels."""
    team: Team = files.read(at.TEAM)
    split = files.read(at.VALIDATION)
    validation = Scored.of(split, files.read(at.FRESH_VALIDATION), team.scorer(config.features), config.prefilter)
    # Thresholds must suit the trained models and their export alike.
    validation.drift[: len(split)] = abs(validation.scores[: len(split)] - team.validation_scores)
    files.write(at.SCORED_VALIDATION, validation)


@stage(settings=["threshold.max_fpr"], inputs=[at.SCORED_VALIDATION], outputs=[at.THRESHOLDS])
def tune_thresholds(config: Config, files: Files) -> None:
    """Choose the FPR cap, and each member's threshold for it."""
    validation = files.read(at.SCORED_VALIDATION).for_tuning()
    cap = choose_cap(validation, config.threshold.max_fpr)
    tuned_on = validation if cap.behind_prefilter else validation.without_prefilter()
    files.write(at.THRESHOLDS, at.Thresholds(cap, member_thresholds(tuned_on, cap.max_fpr, cap.spare_recall)))


@stage(
    settings=["features", "prefilter", "threshold", "voting"],
    inputs=[at.SCORED_VALIDATION, at.THRESHOLDS, at.CALIBRATION, at.TEAM],
    outputs=[at.DECIDER],
)
def ensemble(config: Config, files: Files) -> None:
    """Tune every voting rule, and the chosen one again without the pre-filter. Then calibrate the probability."""
    validation = files.read(at.SCORED_VALIDATION).for_tuning()
    unfiltered = validation.without_prefilter()
    thresholds = files.read(at.THRESHOLDS)
    cap = thresholds.cap
    tuned_on = validation if cap.behind_prefilter else unfiltered
    tuned = tuned_voting(config.voting, thresholds.members, tuned_on, cap.max_fpr, cap.spare_recall)
    by_rule = {rule: replace(tuned, rule=rule) for rule in RULES}

    if config.threshold.rule == "guaranteed":
        held_out = one_of_each_family(files.read(at.CALIBRATION))
        negatives = held_out.boards[~held_out.labels]
        scores = files.read(at.TEAM).scorer(config.features).scores(negatives)
        prefiltered = prefilter(negatives, config.prefilter).rejected
        for rule, voting in by_rule.items():
            by_rule[rule] = with_guarantee(voting, scores, prefiltered, cap.max_fpr, config.threshold.confidence)

    own_thresholds = member_thresholds(unfiltered, cap.max_fpr, cap.spare_recall)
    alone = tuned_voting(config.voting, own_thresholds, unfiltered, cap.max_fpr, cap.spare_recall)
    files.write(at.DECIDER, at.Decider(by_rule[config.voting], by_rule, alone, fit_calibration(validation), cap))
