"""Turns trained members into a decision. Thresholds see the validation and calibration levels only."""

from dataclasses import asdict, replace

from ...data.levels import Levels
from ...data.splitting import one_of_each_family
from ...ensemble.calibration import fit_calibration
from ...ensemble.prefilter import prefilter
from ...ensemble.thresholds import Cap, choose_cap, member_thresholds, tuned_voting, with_guarantee
from ...ensemble.voting import RULES, Voting
from ...files import read_arrays, read_json, write_json
from .. import layout
from ..config import Config
from ..layout import Files
from ..scored import Scored
from .train import load_scorer

MODELS_ALONE = "models_alone"


def score(config: Config, files: Files) -> None:
    """Score the validation split and its fresh levels."""
    split = Levels.load(files[layout.VALIDATION])
    fresh = Levels.load(files[layout.FRESH_VALIDATION])
    validation = Scored.of(split, fresh, load_scorer(config, files), config.prefilter)
    # Thresholds must suit the trained models and their export alike.
    trained = read_arrays(files[layout.VALIDATION_SCORES])["scores"]
    validation.drift[: len(split)] = abs(validation.scores[: len(split)] - trained)
    validation.save(files[layout.WIDE_VALIDATION])


def tune_thresholds(config: Config, files: Files) -> None:
    """Choose the FPR cap, and each member's threshold for it."""
    validation = Scored.load(files[layout.WIDE_VALIDATION]).for_tuning()
    cap = choose_cap(validation, config.threshold.max_fpr)
    tuned_on = validation if cap.behind_prefilter else validation.without_prefilter()
    thresholds = member_thresholds(tuned_on, cap.max_fpr, cap.spare_recall)
    write_json(files[layout.THRESHOLDS], {"cap": cap._asdict(), "members": thresholds})


def ensemble(config: Config, files: Files) -> None:
    """Tune every voting rule, and the chosen one again without the pre-filter. Then calibrate the probability."""
    validation = Scored.load(files[layout.WIDE_VALIDATION]).for_tuning()
    unfiltered = validation.without_prefilter()
    cap = load_cap(files)
    thresholds = tuple(read_json(files[layout.THRESHOLDS])["members"])
    tuned_on = validation if cap.behind_prefilter else unfiltered
    tuned = tuned_voting(config.voting, thresholds, tuned_on, cap.max_fpr, cap.spare_recall)
    votings: dict[str, Voting] = {rule: replace(tuned, rule=rule) for rule in RULES}

    if config.threshold.rule == "guaranteed":
        calibration = one_of_each_family(Levels.load(files[layout.CALIBRATION]))
        negatives = calibration.boards[~calibration.labels]
        scores = load_scorer(config, files).scores(negatives)
        prefiltered = prefilter(negatives, config.prefilter).rejected
        for rule, voting in votings.items():
            votings[rule] = with_guarantee(voting, scores, prefiltered, cap.max_fpr, config.threshold.confidence)

    own_thresholds = member_thresholds(unfiltered, cap.max_fpr)
    votings[MODELS_ALONE] = tuned_voting(config.voting, own_thresholds, unfiltered, cap.max_fpr)
    write_json(files[layout.VOTING], {name: asdict(voting) for name, voting in votings.items()})
    write_json(files[layout.PROBABILITY], asdict(fit_calibration(validation)))


def load_cap(files: Files) -> Cap:
    return Cap(**read_json(files[layout.THRESHOLDS])["cap"])


def load_votings(files: Files) -> dict[str, Voting]:
    return {name: Voting(**fields) for name, fields in read_json(files[layout.VOTING]).items()}
