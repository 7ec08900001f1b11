"""Tunes how the ensemble's scores become a decision, using only the validation and calibration levels."""

from dataclasses import dataclass, replace

import numpy as np

from ...bundle.predictor import score_levels
from ...data.splitting import one_of_each_family
from ...ensemble.calibration import fit_calibration, select_members
from ...ensemble.joint_thresholds import joint_thresholds
from ...ensemble.thresholds import Cap, Validation, choose_cap, member_thresholds, tuned_voting, with_guarantee
from ...ensemble.voting import RULES, Calibration, Rule, Voting
from ...features.sets import find_features
from ..config.schema import Config
from ..evaluation.scored import Scored
from ..steps.dataset import Dataset
from ..steps.scoring import scored
from ..training.trained import TrainedMembers
from ..workspace import Workspace


@dataclass(frozen=True)
class Tuning:
    """The result of tuning: the thresholds, voting rules and calibration that turn members' scores into predictions."""

    validation: Scored  # the scores that it was tuned on
    cap: Cap
    member_thresholds: tuple[float, ...]  # at which each member keeps to the cap on its own
    voting: Voting  # the rule that ships
    by_rule: dict[Rule, Voting]  # every rule, for the report to compare
    calibration: Calibration


def tune(config: Config, dataset: Dataset, members: TrainedMembers, workspace: Workspace) -> Tuning:
    """Choose the maximum FPR, tune the thresholds to stay within it, and calibrate the predicted probability."""
    workspace.begin("tune")
    scores = scored(dataset.validation, len(dataset.splits.validation), members, config, workspace)
    validation = _with_drift(scores, members, dataset)
    cap = choose_cap(validation, config.threshold.max_fpr)
    thresholds = member_thresholds(validation, cap.max_fpr)

    proves = tuple(member in members.provers for member in range(len(thresholds)))
    untuned = Voting("majority", thresholds, proves=proves if any(proves) else None)
    unweighted = tuned_voting(untuned, validation, cap.max_fpr)
    by_rule = {rule: replace(unweighted, rule=rule) for rule in RULES}
    if config.threshold.joint:
        by_rule["majority"] = replace(unweighted, thresholds=joint_thresholds(unweighted, validation, cap.max_fpr))
    selection = workspace.cache(select_members, validation)
    weights = tuple(weight / sum(selection.weights) for weight in selection.weights)
    by_rule["weighted"] = tuned_voting(replace(untuned, rule="weighted", weights=weights), validation, cap.max_fpr)
    if config.threshold.rule == "guaranteed":
        by_rule = _guaranteed(by_rule, cap.max_fpr, config, dataset, members)

    calibration = selection if config.voting == "weighted" else workspace.cache(fit_calibration, validation)
    return Tuning(scores, cap, thresholds, by_rule[config.voting], by_rule, calibration)


def _with_drift(scores: Scored, members: TrainedMembers, dataset: Dataset) -> Validation:
    """Return the validation scores with how far the ONNX export moved each, so thresholds can allow for that."""
    rows = dataset.early_stopping_rows
    drift = np.zeros(scores.scores.shape)
    drift[rows] = abs(scores.scores[rows] - members.early_stopping_scores)
    weight = scores.truth.solvable_weight
    return Validation(scores.scores, scores.prefiltered, scores.labels, drift, weight, members.provers)


def _guaranteed(
    by_rule: dict[Rule, Voting], max_fpr: float, config: Config, dataset: Dataset, members: TrainedMembers
) -> dict[Rule, Voting]:
    """Add to each voting rule a threshold that guarantees `max_fpr`, using unsolvable calibration levels."""
    levels = one_of_each_family(dataset.splits.calibration)
    scorer = members.scorer(find_features(config.features))
    proofs, scores = score_levels(levels.boards[~levels.labels], scorer, config.prefilter, even_if_rejected=False)
    return {
        rule: with_guarantee(voting, scores, proofs.rejected, max_fpr, config.threshold.confidence)
        for rule, voting in by_rule.items()
    }
