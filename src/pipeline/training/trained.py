"""Members after training. They are ONNX graphs from then on, so nothing is ever pickled to disk."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...bundle.scoring import Scorer
from ...ensemble.voting import Scores
from ...features.sets import find_features
from ...features.views import PLAY
from ...models.losses import losses_from_json, losses_to_json
from ...runtime.files import read_arrays, read_json, write_arrays, write_bytes, write_json


@dataclass(frozen=True)
class TrainedMember:
    """One fitted member, with what it has to report."""

    graph: bytes
    validation_scores: Scores  # from the model itself, which its graph is checked against
    view: str
    parameters: dict[str, Any]
    rows: int
    trials: list[dict[str, Any]]
    importance: dict[str, float]
    losses: list[dict[str, float]]
    fit_seconds: float
    record: dict[str, Any]  # a `FitRecord`, as JSON
    scoring_microseconds: float = 0.0  # for one level of a batch, on one core

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        graph = (folder / "model.onnx").read_bytes()
        scores = read_arrays(folder / "fitted.npz")["validation_scores"]
        fields = read_json(folder / "fitted.json")
        fields["losses"] = losses_from_json(fields["losses"])
        return cls(graph, scores, **fields)

    def save(self, folder: Path) -> None:
        """Write its graph, its scores and its other fields, as three files."""
        fields = asdict(self)
        fields["losses"] = losses_to_json(self.losses)
        write_bytes(folder / "model.onnx", fields.pop("graph"))
        write_arrays(folder / "fitted.npz", validation_scores=fields.pop("validation_scores"))
        write_json(folder / "fitted.json", fields)


@dataclass(frozen=True)
class TrainedMembers:
    """A run's members, in order. Each has saved itself in a folder of its own name."""

    members: dict[str, TrainedMember]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the members that `save` listed."""
        return cls({name: TrainedMember.load(folder / name) for name in read_json(folder / "names.json")})

    def save(self, folder: Path) -> None:
        """List the members."""
        write_json(folder / "names.json", list(self.members))

    @property
    def validation_scores(self) -> Scores:
        """The trained models' own scores, as [level, member]."""
        return np.column_stack([member.validation_scores for member in self.members.values()])

    @property
    def provers(self) -> tuple[int, ...]:
        """The places of the members that play. A win proves that a level is solvable."""
        return tuple(place for place, member in enumerate(self.members.values()) if member.view == PLAY)

    def scorer(self, features: str) -> Scorer:
        """Return a scorer that runs the members exactly as they will ship."""
        members = self.members.values()
        return Scorer(find_features(features), [each.view for each in members], [each.graph for each in members])
