"""Scores held-out levels with a run's members, or takes those scores from the cache."""

from ...data.levels import DerivedLevels
from ...ensemble.prefilter import Prefilter
from ...features.sets import FeatureSet, find_features
from ..config.schema import Config
from ..evaluation.scored import Scored
from ..training.trained import TrainedMembers
from ..workspace import Workspace
from .features import cache_for


def scored(
    levels: DerivedLevels, split_rows: int, members: TrainedMembers, config: Config, workspace: Workspace
) -> Scored:
    """Pre-filter and score levels, with caching. The first `split_rows` are a split's own, the rest generated."""
    features = find_features(config.features)
    return cache_for(features, workspace)(_scored, levels, split_rows, members, features, config.prefilter)


def _scored(
    levels: DerivedLevels, split_rows: int, members: TrainedMembers, features: FeatureSet, mode: Prefilter
) -> Scored:
    return Scored.of(levels, split_rows, members.scorer(features), mode)
