"""Turns trained members into a decision. Thresholds see the validation and calibration splits only."""

from dataclasses import asdict

import numpy as np

from ...data.levels import Levels
from ...data.splitting import one_of_each_family
from ...ensemble.prefilter import prefilter
from ...ensemble.thresholds import Validation, member_thresholds, tuned_voting, with_guarantee
from ...ensemble.voting import RULES, Voting
from ...files import read_arrays, read_json, write_json
from .. import layout
from ..config import Config
from ..layout import Files
from .train import load_scorer

MODELS_ALONE = "models_alone"


def scored_validation(config: Config, files: Files) -> Validation:
    levels, saved = Levels.load(files[layout.VALIDATION]), read_arrays(files[layout.VALIDATION_SCORES])
    return Validation(
        saved["scores"], prefilter(levels.boards, config.prefilter).rejected, levels.labels, saved["drift"]
    )


def tune_thresholds(config: Config, files: Files) -> None:
    thresholds = member_thresholds(scored_validation(config, files), config.threshold.max_fpr)
    write_json(files[layout.THRESHOLDS], thresholds)


def ensemble(config: Config, files: Files) -> None:
    """Tune every voting rule, so that the report can compare them, and the chosen one without the pre-filter."""
    validation = scored_validation(config, files)
    thresholds, max_fpr = tuple(read_json(files[layout.THRESHOLDS])), config.threshold.max_fpr
    votings: dict[str, Voting] = {rule: tuned_voting(rule, thresholds, validation, max_fpr) for rule in RULES}
    if config.threshold.rule == "guaranteed":
        calibration = one_of_each_family(Levels.load(files[layout.CALIBRATION]))
        negatives = calibration.boards[~calibration.labels]
        held_out = (load_scorer(config, files).scores(negatives), prefilter(negatives, config.prefilter).rejected)
        for rule, voting in votings.items():
            votings[rule] = with_guarantee(voting, *held_out, max_fpr, config.threshold.confidence)
    unfiltered = validation._replace(prefiltered=np.zeros_like(validation.prefiltered))
    votings[MODELS_ALONE] = tuned_voting(config.voting, member_thresholds(unfiltered, max_fpr), unfiltered, max_fpr)
    write_json(files[layout.VOTING], {name: asdict(voting) for name, voting in votings.items()})


def load_votings(files: Files) -> dict[str, Voting]:
    return {name: Voting(**fields) for name, fields in read_json(files[layout.VOTING]).items()}
