"""Turns boards into the feature tables that members learn from."""

from typing import NamedTuple

from ...features.board import Table
from ...features.sets import FeatureSet, find_features
from ..cache import NO_CACHE, Cache
from ..config.schema import Config
from ..workspace import Workspace
from .dataset import Dataset


class Tables(NamedTuple):
    """The feature tables of the training levels and the early-stopping levels, each as [level, column]."""

    train: Table
    early_stopping: Table


def compute_features(config: Config, dataset: Dataset, workspace: Workspace) -> Tables:
    """Compute the feature tables of the training levels and the early-stopping levels."""
    workspace.begin("features")
    features = find_features(config.features)
    cache = cache_for(features, workspace)
    return Tables(*(cache(FeatureSet.table, features, each.boards) for each in (dataset.train, dataset.early_stopping)))


def cache_for(features: FeatureSet, workspace: Workspace) -> Cache:
    """Return the run's cache, or a disabled cache if the features come from a user's own code, which may change."""
    return NO_CACHE if features.source else workspace.cache
