"""From clean levels to training rows. Splitting comes first, and only the training split is added to."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...data import splitting, synthesis
from ...data.levels import Levels
from ...data.resampling import oversample, rows_needed
from ...ensemble.thresholds import negatives_needed
from ...errors import DataError
from ...features.sets import feature_set
from ...files import read_arrays, write_arrays
from ...game.symmetry import family_keys, first_occurrences, shifted, symmetric
from ...progress import say
from .. import layout
from ..config import Config
from ..layout import Files

SPLIT_FILES = {
    "train": layout.TRAIN,
    "validation": layout.VALIDATION,
    "calibration": layout.CALIBRATION,
    "test": layout.TEST,
}
_FEWEST_OF_A_CLASS = 2


def split(config: Config, files: Files) -> None:
    levels, threshold = Levels.load(files[layout.LEVELS]), config.threshold
    shares = {"test": config.split.test_share, "validation": config.split.validation}
    guaranteed = threshold.rule == "guaranteed"
    shares["calibration"] = (1 - sum(shares.values())) * threshold.calibration_share * guaranteed
    rows = splitting.split(levels, shares, config.seed, rotation=config.split.fold * shares["test"])
    parts = {name: levels[rows[name]] for name in SPLIT_FILES}

    shares["train"] = 1 - sum(shares.values())
    for name in ("test", "validation", "train"):
        for solvable in (False, True):
            _require(f"the {name} split", _FEWEST_OF_A_CLASS, solvable, parts[name], levels, shares[name])
    if guaranteed and threshold.max_fpr:
        needed = negatives_needed(threshold.max_fpr, threshold.confidence)
        promise = f"to guarantee an FPR of {threshold.max_fpr:.2%} at {threshold.confidence:.0%} confidence"
        calibration, everything = map(splitting.one_of_each_family, (parts["calibration"], levels))
        _require(f"{promise}, the calibration split", needed, False, calibration, everything, shares["calibration"])

    for name, part in parts.items():
        part.save(files[SPLIT_FILES[name]])
    held_out = np.delete(levels.boards, rows["train"], axis=0)
    write_arrays(files[layout.HELD_OUT], families=np.unique(family_keys(held_out)))


def _require(what: str, needed: int, solvable: bool, part: Levels, whole: Levels, share: float) -> None:
    found, total = (int(np.count_nonzero(levels.labels == solvable)) for levels in (part, whole))
    if found < needed:
        kind = "solvable" if solvable else "unsolvable"
        raise DataError(
            ("the data have only one class: " if not total else "")
            + f"{what} needs {needed:,} {kind} levels and has {found:,}. "
            f"That takes about {math.ceil(needed / share):,} distinct {kind} levels in all; there are {total:,}."
        )


def augment(config: Config, files: Files) -> None:
    original = Levels.load(files[layout.TRAIN])
    extra = Levels.concatenate([*_derived_levels(original, config), Levels.load(files[layout.MINED])])
    # A derived level can happen to be a copy of one that is held out.
    for held_out in (layout.HELD_OUT, layout.FRESH_FAMILIES):
        extra = extra.without(read_arrays(files[held_out])["families"])
    levels = Levels.concatenate([original, extra])
    levels = levels[first_occurrences(levels.boards)]
    if config.augment.symmetry != "none":
        boards, sources = {"mirror": shifted, "full": symmetric}[config.augment.symmetry](levels.boards)
        levels = Levels(boards, levels.labels[sources])
    say(f"Training rows: {len(original):,} before augmenting, {len(levels):,} after.")
    levels.save(files[layout.AUGMENTED])


def _derived_levels(original: Levels, config: Config) -> Iterator[Levels]:
    settings, budget = config.augment, config.solver.budget
    random = np.random.default_rng(config.seed)
    methods: list[tuple[float, Callable[..., Levels]]] = [
        (settings.solution_positions, synthesis.solution_positions),
        (settings.synthetic_unsolvables, synthesis.walled_in),
        (settings.near_misses, lambda *arguments: synthesis.near_misses(*arguments)[1]),
    ]
    for share, derive in methods:
        if share:
            yield derive(original[random.random(len(original)) < share], budget, random)


def features(config: Config, files: Files) -> None:
    table = feature_set(config.features).table
    train, validation = Levels.load(files[layout.AUGMENTED]), Levels.load(files[layout.VALIDATION])
    write_arrays(files[layout.FEATURES], train=table(train.boards), validation=table(validation.boards))


def resample(config: Config, files: Files) -> None:
    method = config.resampler if any(member.oversample for member in config.members.values()) else "none"
    levels, table = Levels.load(files[layout.AUGMENTED]), read_arrays(files[layout.FEATURES])["train"]
    rarer = min(levels.negatives, len(levels) - levels.negatives)
    if rarer < rows_needed(method):
        raise DataError(
            f"{method} needs {rows_needed(method)} training levels of each class, and one class has {rarer}"
        )
    extra = oversample(method, table, levels.labels, feature_set(config.features).categorical, config.seed)
    write_arrays(files[layout.EXTRA_ROWS], **extra._asdict())
