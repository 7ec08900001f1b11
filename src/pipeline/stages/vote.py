"""Joins the members into one decision. Like `tune`, it sees only validation and calibration levels."""

from dataclasses import replace

from ...bundle.predictor import score_levels
from ...data.splitting import one_of_each_family
from ...ensemble.calibration import fit_calibration, select_members
from ...ensemble.joint_thresholds import joint_thresholds
from ...ensemble.thresholds import tuned_voting, with_guarantee
from ...ensemble.voting import RULES, Voting
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from . import win_rates
from .tune import for_tuning


@stage(
    settings=["features", "prefilter", "threshold", "voting", "data.target"],
    inputs=[
        artifacts.SCORED_VALIDATION,
        artifacts.THRESHOLDS,
        artifacts.CALIBRATION,
        artifacts.MEMBERS,
        artifacts.WATCHED,
        artifacts.VALIDATION,
        artifacts.ATTEMPTS,
        artifacts.SKILLS,
    ],
    outputs=[artifacts.VOTE],
    is_idle=lambda config: len(config.members) == 1,
)
def vote(config: Config, files: Files) -> None:
    """Tune every voting rule, so that the report can compare them, and calibrate the probability."""
    if config.data.target == "win_rate":
        win_rates.vote(files)
        return
    trained = files.read(artifacts.MEMBERS)
    validation = for_tuning(files.read(artifacts.SCORED_VALIDATION), trained, files.read(artifacts.WATCHED))
    thresholds = files.read(artifacts.THRESHOLDS)
    max_fpr = thresholds.cap.max_fpr

    proves = tuple(member in trained.provers for member in range(len(trained.members)))
    untuned = Voting("majority", thresholds.members, proves=proves if any(proves) else None)
    unweighted = tuned_voting(untuned, validation, max_fpr)
    by_rule = {rule: replace(unweighted, rule=rule) for rule in RULES}
    if config.threshold.joint:
        by_rule["majority"] = replace(unweighted, thresholds=joint_thresholds(unweighted, validation, max_fpr))
    selection = select_members(validation)
    weights = tuple(weight / sum(selection.weights) for weight in selection.weights)
    by_rule["weighted"] = tuned_voting(replace(untuned, rule="weighted", weights=weights), validation, max_fpr)

    if config.threshold.rule == "guaranteed":
        held_out = one_of_each_family(files.read(artifacts.CALIBRATION))
        negatives = held_out.boards[~held_out.labels]
        scorer = trained.scorer(config.features)
        proofs, scores = score_levels(negatives, scorer, config.prefilter, even_if_rejected=False)
        for rule, voting in by_rule.items():
            by_rule[rule] = with_guarantee(voting, scores, proofs.rejected, max_fpr, config.threshold.confidence)

    calibration = selection if config.voting == "weighted" else fit_calibration(validation)
    files.write(artifacts.VOTE, artifacts.Vote(by_rule[config.voting], by_rule, calibration))
