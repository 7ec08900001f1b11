"""Oversamples the rarer class, for the ensemble members that have `oversample` set."""

from ...data import resampling
from ...errors import DataError
from ...features.sets import find_features
from ..config.schema import Config
from ..workspace import Workspace
from .dataset import Dataset
from .features import Tables


def oversample(config: Config, dataset: Dataset, tables: Tables, workspace: Workspace) -> resampling.ExtraRows:
    """Choose or make extra training rows of the rarer class."""
    workspace.begin("oversample")
    method = config.resampler if any(member.oversample for member in config.members.values()) else "none"
    train = dataset.train
    rarer = min(train.negatives, len(train) - train.negatives)
    needed = resampling.rows_needed(method)
    if rarer < needed:
        raise DataError(f"{method} needs {needed} training levels of each class, and one class has {rarer}")
    categorical = find_features(config.features).categorical
    return workspace.cache(resampling.oversample, method, tables.train, train.labels, categorical, config.seed)
