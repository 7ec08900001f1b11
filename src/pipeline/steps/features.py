"""Turns boards into the feature tables that members learn from."""

from typing import NamedTuple

from ...features.board import Table
from ...features.sets import FeatureSet, find_features
from ..cache import NO_CACHE, Cache
from ..config.schema import Config
from ..workspace import Workspace
from .dataset import Dataset


class Tables(NamedTuple):
    """The features of the dataset's levels of the same names, as [level, column]."""

    train: Table
    early_stopping: Table


def compute_features(config: Config, dataset: Dataset, workspace: Workspace) -> Tables:
    """Compute the features of the levels that members see as they fit."""
    workspace.begin("features")
    features = find_features(config.features)
    cache = cache_for(features, workspace)
    return Tables(*(cache(FeatureSet.table, features, each.boards) for each in (dataset.train, dataset.early_stopping)))


def cache_for(features: FeatureSet, workspace: Workspace) -> Cache:
    """Return the cache for work that computes these features. A user's own code is never cached."""
    return NO_CACHE if features.source else workspace.cache
