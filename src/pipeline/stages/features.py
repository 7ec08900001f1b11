"""Turns boards into the feature tables that members learn from."""

import numpy as np

from ...data.levels import Levels
from ...data.mapped import write_mapped
from ...ensemble.prefilter import hard_negatives
from ...features.sets import find_features
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Artifact, Files
from ..engine.stage import stage
from . import win_rates

_FEWEST_TO_WATCH = 10_000


@stage(
    settings=["features", "data.has_lookalikes", "data.target", "data.seed", "prefilter", "augment.drop_prefiltered"],
    inputs=[artifacts.AUGMENTED, artifacts.VALIDATION, artifacts.WIDENED["validation"], artifacts.ATTEMPTS],
    outputs=[artifacts.WATCHED, *artifacts.TABLES],
)
def features(config: Config, files: Files) -> None:
    """Compute the features of the training levels, and of the validation levels that members watch as they fit."""
    chosen = find_features(config.features)

    def write(levels: Levels, table: Artifact) -> None:
        shape = (len(levels), len(chosen.columns))
        write_mapped(files.path(table), shape, lambda rows: chosen.table(levels.boards[rows]))

    train = files.read(artifacts.AUGMENTED)
    is_for_win_rates = config.data.target == "win_rate"
    watched = win_rates.watched(files, config.data.seed) if is_for_win_rates else _watched(config, files, train)
    files.write(artifacts.WATCHED, watched)
    write(train, artifacts.TRAIN_TABLE)
    write(watched, artifacts.VALIDATION_TABLE)


def _watched(config: Config, files: Files, train: Levels) -> artifacts.Watched:
    widened = files.read(artifacts.WIDENED["validation"])
    fewest = _FEWEST_TO_WATCH if config.data.has_lookalikes else 0  # a file's own rows may be few, or all solvable
    is_watched = np.arange(len(widened)) < max(len(files.read(artifacts.VALIDATION)), fewest)
    if config.augment.drop_prefiltered and config.prefilter != "none" and _is_prefiltered(train, config):
        # The members never see what the pre-filter rejects, so they watch hard negatives in its place.
        is_hard = hard_negatives(widened, config.prefilter)
        is_watched = (is_watched & widened.labels) | is_hard if is_hard.any() else is_watched
    rows = np.flatnonzero(is_watched)
    return artifacts.Watched(widened.boards[rows], widened.labels[rows], rows)


def _is_prefiltered(train: Levels, config: Config) -> bool:
    return int(hard_negatives(train, config.prefilter).sum()) == train.negatives
