"""Trained ensemble members, each held as the ONNX graph that will be exported."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...bundle.scoring import Scorer
from ...ensemble.voting import Scores
from ...features.sets import FeatureSet
from ...features.views import PLAY
from ...models.clock import FitRecord
from ...models.losses import Losses


@dataclass(frozen=True)
class TrainedMember:
    """One trained ensemble member: its ONNX graph, and its training statistics for the report."""

    graph: bytes
    early_stopping_scores: Scores  # from the model itself, so that its graph can be checked against them
    view: str
    parameters: dict[str, Any]
    rows: int
    trials: list[dict[str, Any]]
    importance: dict[str, float]
    losses: Losses
    shipped_epoch: int | None
    record: FitRecord
    fit_seconds: float
    scoring_microseconds: float  # for one level of a batch, on one core


@dataclass(frozen=True)
class TrainedMembers:
    """A run's trained ensemble members by name, in the config's order."""

    members: dict[str, TrainedMember]
    _scorers: dict[FeatureSet, Scorer] = field(default_factory=dict, compare=False)

    @property
    def early_stopping_scores(self) -> Scores:
        """The members' scores on the early-stopping levels, as [level, member], for checking the ONNX export."""
        return np.column_stack([member.early_stopping_scores for member in self.members.values()])

    @property
    def provers(self) -> tuple[int, ...]:
        """The indices of the members that play the game. When such a member wins, the level is proved solvable."""
        return tuple(place for place, member in enumerate(self.members.values()) if member.view == PLAY)

    def scorer(self, features: FeatureSet) -> Scorer:
        """Return a scorer that runs the members' ONNX graphs, exactly as the exported bundle will."""
        if features not in self._scorers:  # loading the graphs takes longer than scoring a small set
            views = [member.view for member in self.members.values()]
            graphs = [member.graph for member in self.members.values()]
            self._scorers[features] = Scorer(features, views, graphs)
        return self._scorers[features]
