"""Turns trained members into a decision. Thresholds see the validation and calibration levels only."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...data.splitting import one_of_each_family
from ...data.test_sets.designed import DerivedLevels
from ...ensemble.calibration import fit_calibration, select_members
from ...ensemble.prefilter import prefilter
from ...ensemble.thresholds import NOT_TUNED, Validation, choose_cap, member_thresholds, tuned_voting, with_guarantee
from ...ensemble.voting import RULES, Voting
from ...features.views import PLAY
from ...models.player.playing import WIN_THRESHOLD
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage
from ..evaluation.scored import Scored
from ..training.trained import TrainedMembers

_HIGH_RECALL = 0.98  # below this, the cap may be costing much
_LOOSER_BY = (2, 5, 10)
_LOOSEST_CAP = 0.5


@stage(
    settings=["features", "prefilter"],
    inputs=[artifacts.VALIDATION, artifacts.FRESH_VALIDATION, artifacts.FRESH_ORIGINS["validation"], artifacts.MEMBERS],
    outputs=[artifacts.SCORED_VALIDATION],
)
def score(config: Config, files: Files) -> None:
    """Score the validation split and its fresh levels."""
    trained: TrainedMembers = files.read(artifacts.MEMBERS)
    origins = files.read(artifacts.FRESH_ORIGINS["validation"]).families
    fresh = DerivedLevels(files.read(artifacts.FRESH_VALIDATION), origins)
    validation = Scored.of(files.read(artifacts.VALIDATION), fresh, trained.scorer(config.features), config.prefilter)
    # Thresholds must suit the trained models and their export alike. The models scored only the first levels.
    first = slice(len(trained.validation_scores))
    validation.drift[first] = abs(validation.scores[first] - trained.validation_scores)
    files.write(artifacts.SCORED_VALIDATION, validation)


@stage(
    settings=["threshold.max_fpr"],
    inputs=[artifacts.SCORED_VALIDATION, artifacts.MEMBERS],
    outputs=[artifacts.THRESHOLDS],
)
def tune_thresholds(config: Config, files: Files) -> None:
    """Choose the FPR cap, and each member's threshold for it."""
    validation = _for_tuning(files.read(artifacts.SCORED_VALIDATION), files)
    cap = choose_cap(validation, config.threshold.max_fpr)
    if all(validation.fixed):
        cap = cap._replace(reason=NOT_TUNED)
    files.write(artifacts.THRESHOLDS, artifacts.Thresholds(cap, member_thresholds(validation, cap.max_fpr)))


@stage(
    settings=["features", "prefilter", "threshold", "voting"],
    inputs=[artifacts.SCORED_VALIDATION, artifacts.THRESHOLDS, artifacts.CALIBRATION, artifacts.MEMBERS],
    outputs=[artifacts.DECISION_RULES],
)
def ensemble(config: Config, files: Files) -> None:
    """Weigh the members, and tune every voting rule. Tune the chosen one without the pre-filter too."""
    scored = files.read(artifacts.SCORED_VALIDATION)
    validation = _for_tuning(scored, files)
    thresholds = files.read(artifacts.THRESHOLDS)
    cap = thresholds.cap
    guaranteed = _guarantor(config, files)

    selection = select_members(validation)
    weights = tuple(weight / sum(selection.weights) for weight in selection.weights)
    unweighted = tuned_voting(Voting("majority", thresholds.members), validation, cap.max_fpr)
    by_rule = {rule: replace(unweighted, rule=rule) for rule in RULES}
    proves = tuple(fixed is not None for fixed in validation.fixed)
    weighted = Voting("weighted", thresholds.members, weights=weights, proves=proves if any(proves) else None)
    by_rule["weighted"] = tuned_voting(weighted, validation, cap.max_fpr)
    untuned = by_rule[config.voting]
    by_rule = {rule: guaranteed(voting, cap.max_fpr) for rule, voting in by_rule.items()}
    chosen = by_rule[config.voting]

    looser_caps = [round(factor * cap.max_fpr, 9) for factor in _LOOSER_BY if factor * cap.max_fpr <= _LOOSEST_CAP]
    if min(_recall(scored, chosen), _recall(scored.split, chosen)) >= _HIGH_RECALL:
        looser_caps = []
    looser = [(max_fpr, guaranteed(_retuned(untuned, validation, max_fpr), max_fpr)) for max_fpr in looser_caps]
    alone = _retuned(untuned, validation.without_prefilter(), cap.max_fpr)
    calibration = selection if config.voting == "weighted" else fit_calibration(validation)
    files.write(artifacts.DECISION_RULES, artifacts.DecisionRules(chosen, by_rule, alone, calibration, cap, looser))


def _for_tuning(scored: Scored, files: Files) -> Validation:
    """A player votes for just the levels that it wins, whatever the cap would allow."""
    members = files.read(artifacts.MEMBERS).members.values()
    return scored.for_tuning()._replace(fixed=tuple(WIN_THRESHOLD if each.view == PLAY else None for each in members))


def _retuned(voting: Voting, validation: Validation, max_fpr: float) -> Voting:
    return tuned_voting(replace(voting, thresholds=member_thresholds(validation, max_fpr)), validation, max_fpr)


def _guarantor(config: Config, files: Files) -> Callable[[Voting, float], Voting]:
    """Return what adds the guarantee for a cap to a voting, or else leaves it as it is."""
    if config.threshold.rule != "guaranteed":
        return lambda voting, _max_fpr: voting
    held_out = one_of_each_family(files.read(artifacts.CALIBRATION))
    negatives = held_out.boards[~held_out.labels]
    prefiltered = prefilter(negatives, config.prefilter).rejected
    scores = files.read(artifacts.MEMBERS).scorer(config.features).scores(negatives, unsolvable=prefiltered)
    return lambda voting, max_fpr: with_guarantee(voting, scores, prefiltered, max_fpr, config.threshold.confidence)


def _recall(scored: Scored, voting: Voting) -> float:
    """It is 1 where there is no solvable level to lose."""
    lost = np.count_nonzero(scored.labels & ~scored.decision(voting).accepted)
    return 1 - int(lost) / max(int(scored.labels.sum()), 1)
