"""Evens out the classes, for the members that ask for it."""

from ...data import resampling
from ...data.mapped import read_mapped
from ...errors import DataError
from ...features.sets import find_features
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage


def _is_unused(config: Config) -> bool:
    return config.resampler == "none" or not any(member.oversample for member in config.members.values())


@stage(
    settings=["seed", "features", "resampler", "members"],
    inputs=[artifacts.AUGMENTED, artifacts.TRAIN_TABLE],
    outputs=[artifacts.EXTRA_ROWS],
    is_idle=_is_unused,
)
def oversample(config: Config, files: Files) -> None:
    """Choose or make the extra rows of the rarer class."""
    method = "none" if _is_unused(config) else config.resampler
    levels = files.read(artifacts.AUGMENTED)
    table = read_mapped(files.path(artifacts.TRAIN_TABLE))
    rarer = min(levels.negatives, len(levels) - levels.negatives)
    needed = resampling.rows_needed(method)
    if rarer < needed:
        raise DataError(f"{method} needs {needed} training levels of each class, and one class has {rarer}")
    categorical = find_features(config.features).categorical
    files.write(artifacts.EXTRA_ROWS, resampling.oversample(method, table, levels.labels, categorical, config.seed))
