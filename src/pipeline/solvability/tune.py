"""Tunes how the ensemble's scores become a decision, using only the validation and calibration levels."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...bundle.predictor import score_levels
from ...data.splitting import one_of_each_family
from ...ensemble.calibration import fit_calibration, select_members
from ...ensemble.joint_thresholds import joint_thresholds
from ...ensemble.thresholds import (
    Cap,
    Validation,
    choose_cap,
    member_thresholds,
    negatives_needed,
    tuned_voting,
    with_guarantee,
)
from ...ensemble.voting import RULES, Calibration, Rule, Scores, Voting
from ...features.sets import find_features
from ...game.board import Flags
from ..config.schema import Config
from ..evaluation.scored import Scored
from ..steps.dataset import Dataset
from ..steps.scoring import scored
from ..training.trained import TrainedMembers
from ..workspace import Workspace


class Guarantee(NamedTuple):
    """The unsolvable calibration levels on which a guarantee of the FPR rests, and its confidence."""

    scores: Scores  # [level, member]
    prefiltered: Flags
    confidence: float


@dataclass(frozen=True)
class Tuner:
    """Tunes a run's vote for any rule and any cap."""

    validation: Validation
    weights: tuple[float, ...]  # of the members, for the weighted rule
    is_joint: bool  # whether a majority's thresholds are tuned together
    guarantee: Guarantee | None

    def can_keep_to(self, max_fpr: float) -> bool:
        """Return whether there are enough levels to tune for this cap."""
        if self.guarantee:
            return len(self.guarantee.scores) >= negatives_needed(max_fpr, self.guarantee.confidence)
        return bool(max_fpr * np.count_nonzero(~self.validation.labels) >= 1)

    def voting(self, rule: Rule, max_fpr: float, alone: tuple[float, ...]) -> Voting:
        """Tune one rule for a cap. `alone` has the threshold at which each member keeps to that cap on its own."""
        proves = tuple(member in self.validation.provers for member in range(len(alone)))
        weights = self.weights if rule == "weighted" else None
        voting = Voting(rule, alone, weights=weights, proves=proves if any(proves) else None)
        if rule != "majority":
            voting = tuned_voting(voting, self.validation, max_fpr)
        elif self.is_joint:
            voting = replace(voting, thresholds=joint_thresholds(voting, self.validation, max_fpr))
        if self.guarantee:
            scores, prefiltered, confidence = self.guarantee
            voting = with_guarantee(voting, scores, prefiltered, max_fpr, confidence)
        return voting


@dataclass(frozen=True)
class Tuning:
    """The result of tuning: the thresholds, voting rules and calibration that turn members' scores into predictions."""

    validation: Scored  # the scores that it was tuned on
    tuner: Tuner
    cap: Cap
    member_thresholds: tuple[float, ...]  # at which each member keeps to the cap on its own
    voting: Voting  # the rule that ships
    by_rule: dict[Rule, Voting]  # with several members every rule, for the report to compare
    calibration: Calibration


def tune(config: Config, dataset: Dataset, members: TrainedMembers, workspace: Workspace) -> Tuning:
    """Choose the maximum FPR, tune the thresholds to stay within it, and calibrate the predicted probability."""
    workspace.begin("tune")
    scores = scored(dataset.validation, len(dataset.splits.validation), members, config, workspace)
    validation = _with_drift(scores, members, dataset)
    selection = workspace.cache(select_members, validation)
    weights = tuple(weight / sum(selection.weights) for weight in selection.weights)
    guarantee = _guarantee(config, dataset, members) if config.threshold.rule == "guaranteed" else None
    tuner = Tuner(validation, weights, config.threshold.joint, guarantee)

    cap = choose_cap(validation, config.threshold.max_fpr)
    alone = member_thresholds(validation, cap.max_fpr)
    rules = RULES if len(alone) > 1 else (config.voting,)
    by_rule = {rule: tuner.voting(rule, cap.max_fpr, alone) for rule in rules}

    calibration = selection if config.voting == "weighted" else workspace.cache(fit_calibration, validation)
    return Tuning(scores, tuner, cap, alone, by_rule[config.voting], by_rule, calibration)


def _with_drift(scores: Scored, members: TrainedMembers, dataset: Dataset) -> Validation:
    """Return the validation scores with how far the ONNX export moved each, so thresholds can allow for that."""
    rows = dataset.early_stopping_rows
    drift = np.zeros(scores.scores.shape)
    drift[rows] = abs(scores.scores[rows] - members.early_stopping_scores)
    weight = scores.truth.solvable_weight
    return Validation(scores.scores, scores.prefiltered, scores.labels, drift, weight, members.provers)


def _guarantee(config: Config, dataset: Dataset, members: TrainedMembers) -> Guarantee:
    levels = one_of_each_family(dataset.splits.calibration)
    scorer = members.scorer(find_features(config.features))
    proofs, scores = score_levels(levels.boards[~levels.labels], scorer, config.prefilter, even_if_rejected=False)
    return Guarantee(scores, proofs.rejected, config.threshold.confidence)
