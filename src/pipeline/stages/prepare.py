"""From clean levels to training rows. Splitting comes first, and only the training split is added to."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...data import splitting, synthesis
from ...data.designed import designed_test_families
from ...data.levels import Levels
from ...data.mapped import read_mapped, write_mapped
from ...data.resampling import oversample, rows_needed
from ...ensemble.thresholds import negatives_needed
from ...errors import DataError
from ...features.sets import find_features
from ...game.symmetry import distinct_keys, family_keys, first_occurrences, shifted, symmetric
from ...progress import say
from .. import handoffs as at
from ..capacity import check_memory
from ..config import Config
from ..files import Files, Place
from ..stage import stage

_FEWEST_OF_A_CLASS = 2


@stage(settings=["seed", "split", "threshold"], inputs=[at.LEVELS], outputs=[*at.SPLITS.values(), at.HELD_OUT])
def split(config: Config, files: Files) -> None:
    """Deal the levels' families into splits, and check that each has enough of both classes."""
    levels = files.read(at.LEVELS)
    threshold = config.threshold
    shares = {"test": config.split.test_share, "validation": config.split.validation}
    guaranteed = threshold.rule == "guaranteed"
    remainder = 1 - sum(shares.values())
    shares["calibration"] = remainder * threshold.calibration_share if guaranteed else 0.0
    rows = splitting.split(levels, shares, config.seed, rotation=config.split.fold * shares["test"])
    parts = {name: levels[rows[name]] for name in at.SPLITS}

    shares["train"] = 1 - sum(shares.values())
    for name in ("test", "validation", "train"):
        for solvable in (False, True):
            _require(f"the {name} split", _FEWEST_OF_A_CLASS, solvable, parts[name], levels, shares[name])
    if guaranteed and threshold.max_fpr:
        needed = negatives_needed(threshold.max_fpr, threshold.confidence)
        promise = f"to guarantee an FPR of {threshold.max_fpr:.2%} at {threshold.confidence:.0%} confidence"
        calibration = splitting.one_of_each_family(parts["calibration"])
        everything = splitting.one_of_each_family(levels)
        _require(f"{promise}, the calibration split", needed, False, calibration, everything, shares["calibration"])

    for name, part in parts.items():
        files.write(at.SPLITS[name], part)
    held_out = np.delete(levels.boards, rows["train"], axis=0)
    files.write(at.HELD_OUT, at.Families(distinct_keys(family_keys(held_out))))


def _require(what: str, needed: int, solvable: bool, part: Levels, whole: Levels, share: float) -> None:
    found = int(np.count_nonzero(part.labels == solvable))
    total = int(np.count_nonzero(whole.labels == solvable))
    if found < needed:
        kind = "solvable" if solvable else "unsolvable"
        raise DataError(
            ("the data have only one class: " if not total else "")
            + f"{what} needs {needed:,} {kind} levels and has {found:,}. "
            f"That takes about {math.ceil(needed / share):,} distinct {kind} levels in all; there are {total:,}."
        )


@stage(
    settings=["seed", "augment", "solver.budget"],
    inputs=[at.TRAIN, at.MINED, at.DESIGNED, at.HELD_OUT, at.FRESH_FAMILIES],
    outputs=[at.AUGMENTED],
)
def augment(config: Config, files: Files) -> None:
    """Add derived, mined and designed levels to the training split, and then the symmetric copies of them all."""
    original = files.read(at.TRAIN)
    check_memory(len(original), config.augment.symmetry)
    extra = Levels.concatenate([*_derived_levels(original, config), files.read(at.MINED), files.read(at.DESIGNED)])
    # A derived level can happen to be a copy of one that is held out.
    for held_out in (at.HELD_OUT, at.FRESH_FAMILIES):
        extra = extra.without(files.read(held_out).families)
    extra = extra.without(designed_test_families())
    levels = Levels.concatenate([original, extra])
    levels = levels[first_occurrences(levels.boards)]
    if config.augment.symmetry != "none":
        with_copies = {"mirror": shifted, "full": symmetric}[config.augment.symmetry]
        boards, sources = with_copies(levels.boards)
        levels = Levels(boards, levels.labels[sources])
    say(f"Training rows: {len(original):,} before augmenting, {len(levels):,} after.")
    files.write(at.AUGMENTED, levels)


def _derived_levels(original: Levels, config: Config) -> Iterator[Levels]:
    settings = config.augment
    budget = config.solver.budget
    random = np.random.default_rng(config.seed)
    methods: list[tuple[float, Callable[..., Levels]]] = [
        (settings.solution_positions, synthesis.solution_positions),
        (settings.synthetic_unsolvables, synthesis.walled_in),
        (settings.near_misses, lambda *arguments: synthesis.near_misses(*arguments)[1]),
    ]
    for share, derive in methods:
        if share:
            yield derive(original[random.random(len(original)) < share], budget, random)


@stage(settings=["features"], inputs=[at.AUGMENTED, at.VALIDATION], outputs=at.TABLES)
def features(config: Config, files: Files) -> None:
    """Compute the feature tables that members learn from."""
    chosen = find_features(config.features)

    def write(levels: Levels, place: Place) -> None:
        shape = (len(levels), len(chosen.columns))
        write_mapped(files.path(place), shape, lambda rows: chosen.table(levels.boards[rows]))

    write(files.read(at.AUGMENTED), at.TRAIN_TABLE)
    write(files.read(at.VALIDATION), at.VALIDATION_TABLE)


@stage(
    settings=["seed", "features", "resampler", "members"],
    inputs=[at.AUGMENTED, at.TRAIN_TABLE],
    outputs=[at.EXTRA_ROWS],
)
def resample(config: Config, files: Files) -> None:
    """Choose or make the rows that even out the classes, for the members that oversample."""
    method = config.resampler if any(member.oversample for member in config.members.values()) else "none"
    levels = files.read(at.AUGMENTED)
    table = read_mapped(files.path(at.TRAIN_TABLE))
    rarer = min(levels.negatives, len(levels) - levels.negatives)
    if rarer < rows_needed(method):
        raise DataError(
            f"{method} needs {rows_needed(method)} training levels of each class, and one class has {rarer}"
        )
    extra = oversample(method, table, levels.labels, find_features(config.features).categorical, config.seed)
    files.write(at.EXTRA_ROWS, extra)
