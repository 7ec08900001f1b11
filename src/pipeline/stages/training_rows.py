"""From the training split to the rows that members learn from: augmented, with features, and resampled."""

from collections.abc import Callable, Iterator

import numpy as np

from ...data import splitting, synthesis
from ...data.levels import Levels
from ...data.mapped import read_mapped, write_mapped
from ...data.resampling import oversample, rows_needed
from ...data.test_sets.other_kinds import other_kind_families
from ...errors import DataError
from ...features.sets import find_features
from ...game.symmetry import first_occurrences, shifted, symmetric
from ...runtime.progress import say
from .. import artifacts
from ..config.memory_check import check_memory
from ..config.schema import Config
from ..engine.artifact import Artifact, Files
from ..engine.stage import stage

_MOST_FIT_VALIDATION = 10_000  # for a file, fresh levels fill it up to this


@stage(
    settings=["seed", "augment", "solver.budget"],
    resources=["members", "memory_gb"],
    inputs=[
        artifacts.TRAIN,
        artifacts.TOPPED_UP,
        artifacts.MINED,
        artifacts.DESIGNED,
        artifacts.HELD_OUT,
        artifacts.FRESH_FAMILIES,
    ],
    outputs=[artifacts.AUGMENTED],
)
def augment(config: Config, files: Files) -> None:
    """Add derived, made, mined and designed levels to the training split, and then symmetric copies of them all."""
    original = files.read(artifacts.TRAIN)
    check_memory(len(original), config)
    made = map(files.read, (artifacts.TOPPED_UP, artifacts.MINED, artifacts.DESIGNED))
    extra = Levels.concatenate([*_derived_levels(original, config), *made])
    # A derived level can happen to be a copy of one that is held out.
    for held_out in (artifacts.HELD_OUT, artifacts.FRESH_FAMILIES):
        extra = extra.without(files.read(held_out).families)
    extra = extra.without(other_kind_families())
    levels = Levels.concatenate([original, extra])
    levels = levels[first_occurrences(levels.boards)]
    splitting.check_both_classes("train", levels)
    if config.augment.symmetry != "none":
        with_copies = {"mirror": shifted, "full": symmetric}[config.augment.symmetry]
        boards, sources = with_copies(levels.boards)
        levels = Levels(boards, levels.labels[sources])
    say(f"Training rows: {len(original):,} before augmenting, {len(levels):,} after.")
    files.write(artifacts.AUGMENTED, levels)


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
    inputs=[artifacts.AUGMENTED, artifacts.VALIDATION, artifacts.FRESH_VALIDATION],
    outputs=[artifacts.FIT_VALIDATION, *artifacts.TABLES],
)
def features(config: Config, files: Files) -> None:
    """Compute the feature tables that members learn from."""
    chosen = find_features(config.features)

    def write(levels: Levels, table: Artifact) -> None:
        shape = (len(levels), len(chosen.columns))
        write_mapped(files.path(table), shape, lambda rows: chosen.table(levels.boards[rows]))

    validation = files.read(artifacts.VALIDATION)
    if config.data.has_lookalikes:  # the file's own rows may be few, or all solvable
        room = max(_MOST_FIT_VALIDATION - len(validation), 0)
        validation = Levels.concatenate([validation, files.read(artifacts.FRESH_VALIDATION)[:room]])
    files.write(artifacts.FIT_VALIDATION, validation)
    write(files.read(artifacts.AUGMENTED), artifacts.TRAIN_TABLE)
    write(validation, artifacts.VALIDATION_TABLE)


@stage(
    settings=["seed", "features", "resampler", "members"],
    inputs=[artifacts.AUGMENTED, artifacts.TRAIN_TABLE],
    outputs=[artifacts.EXTRA_ROWS],
)
def resample(config: Config, files: Files) -> None:
    """Choose or make the rows that even out the classes, for the members that oversample."""
    method = config.resampler if any(member.oversample for member in config.members.values()) else "none"
    levels = files.read(artifacts.AUGMENTED)
    table = read_mapped(files.path(artifacts.TRAIN_TABLE))
    rarer = min(levels.negatives, len(levels) - levels.negatives)
    if rarer < rows_needed(method):
        raise DataError(
            f"{method} needs {rows_needed(method)} training levels of each class, and one class has {rarer}"
        )
    extra = oversample(method, table, levels.labels, find_features(config.features).categorical, config.seed)
    files.write(artifacts.EXTRA_ROWS, extra)
