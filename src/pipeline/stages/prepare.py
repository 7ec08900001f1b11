"""From clean levels to training rows. Splitting comes first, and only the training split is added to."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...data import splitting, synthesis
from ...data.levels import Levels
from ...data.mapped import read_mapped, write_mapped
from ...data.probes import probe_families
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

_FEWEST_ROWS = 2  # in a split that lookalikes are made from
_MOST_FIT_VALIDATION = 10_000  # for a file, fresh levels fill it up to this


@stage(
    settings=["seed", "split", "threshold", "data.has_lookalikes", "data.fresh_levels"],
    inputs=[at.LEVELS],
    outputs=[*at.SPLITS.values(), *at.TEMPLATES.values(), at.HELD_OUT],
)
def split(config: Config, files: Files) -> None:
    """Deal the levels' families into splits, and check that each has enough of them."""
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
        if config.data.has_lookalikes and config.data.fresh_levels != 0:  # they will supply both classes
            _require_rows(name, parts[name], levels, min(shares["test"], shares["validation"], shares["train"]))
            continue
        for solvable in (False, True):
            _require(f"the {name} split", splitting.FEWEST_OF_A_CLASS, solvable, parts[name], levels, shares[name])
    if guaranteed and threshold.max_fpr:
        needed = negatives_needed(threshold.max_fpr, threshold.confidence)
        promise = f"to guarantee an FPR of {threshold.max_fpr:.2%} at {threshold.confidence:.0%} confidence"
        calibration = splitting.one_of_each_family(parts["calibration"])
        everything = splitting.one_of_each_family(levels)
        _require(f"{promise}, the calibration split", needed, False, calibration, everything, shares["calibration"])

    for name, part in parts.items():
        files.write(at.SPLITS[name], part)
    for name, templates in at.TEMPLATES.items():
        files.write(templates, parts[name] if config.data.has_lookalikes else levels[:0])
    held_out = np.delete(levels.boards, rows["train"], axis=0)
    files.write(at.HELD_OUT, at.Families(distinct_keys(family_keys(held_out))))


def _require_rows(split: str, part: Levels, whole: Levels, smallest_share: float) -> None:
    if len(part) < _FEWEST_ROWS:
        raise DataError(
            f"the {split} split needs {_FEWEST_ROWS} levels and has {len(part)}. That takes at least "
            f"{math.ceil(_FEWEST_ROWS / smallest_share):,} rows that are not shifts, flips or turns of each other; "
            f"the file has {len(splitting.one_of_each_family(whole)):,}."
        )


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
    inputs=[at.TRAIN, at.TOPPED_UP, at.MINED, at.DESIGNED, at.HELD_OUT, at.FRESH_FAMILIES],
    outputs=[at.AUGMENTED],
)
def augment(config: Config, files: Files) -> None:
    """Add derived, made, mined and designed levels to the training split, and then symmetric copies of them all."""
    original = files.read(at.TRAIN)
    check_memory(len(original), config.augment.symmetry)
    made = map(files.read, (at.TOPPED_UP, at.MINED, at.DESIGNED))
    extra = Levels.concatenate([*_derived_levels(original, config), *made])
    # A derived level can happen to be a copy of one that is held out.
    for held_out in (at.HELD_OUT, at.FRESH_FAMILIES):
        extra = extra.without(files.read(held_out).families)
    extra = extra.without(probe_families())
    levels = Levels.concatenate([original, extra])
    levels = levels[first_occurrences(levels.boards)]
    splitting.check_both_classes("train", levels)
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


@stage(
    settings=["features", "data.has_lookalikes"],
    inputs=[at.AUGMENTED, at.VALIDATION, at.FRESH_VALIDATION],
    outputs=[at.FIT_VALIDATION, *at.TABLES],
)
def features(config: Config, files: Files) -> None:
    """Compute the feature tables that members learn from."""
    chosen = find_features(config.features)

    def write(levels: Levels, place: Place) -> None:
        shape = (len(levels), len(chosen.columns))
        write_mapped(files.path(place), shape, lambda rows: chosen.table(levels.boards[rows]))

    validation = files.read(at.VALIDATION)
    if config.data.has_lookalikes:  # the file's own rows may be few, or all solvable
        room = max(_MOST_FIT_VALIDATION - len(validation), 0)
        validation = Levels.concatenate([validation, files.read(at.FRESH_VALIDATION)[:room]])
    files.write(at.FIT_VALIDATION, validation)
    write(files.read(at.AUGMENTED), at.TRAIN_TABLE)
    write(validation, at.VALIDATION_TABLE)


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
