"""Members after training. They are ONNX graphs from then on, so nothing is ever pickled to disk."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..bundle.scoring import Scorer
from ..ensemble.voting import Scores
from ..features.sets import find_features
from ..files import read_arrays, read_json, write_arrays, write_bytes, write_json


@dataclass(frozen=True)
class Trained:
    """One member."""

    graph: bytes
    validation_scores: Scores  # from the model itself, which its graph is checked against
    view: str
    parameters: dict[str, Any]
    rows: int
    trials: list[dict[str, Any]]
    importance: dict[str, float]
    losses: list[dict[str, float]]
    fit_seconds: float
    scoring_microseconds: float

    @classmethod
    def load(cls, folder: Path) -> Self:
        """What `save` wrote."""
        graph = (folder / "model.onnx").read_bytes()
        scores = read_arrays(folder / "fitted.npz")["validation_scores"]
        return cls(graph, scores, **read_json(folder / "fitted.json"))

    def save(self, folder: Path) -> None:
        """As three files."""
        fields = asdict(self)
        write_bytes(folder / "model.onnx", fields.pop("graph"))
        write_arrays(folder / "fitted.npz", validation_scores=fields.pop("validation_scores"))
        write_json(folder / "fitted.json", fields)


@dataclass(frozen=True)
class Team:
    """A run's members, in order. Each has saved itself in a folder of its own name."""

    members: dict[str, Trained]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The members that `save` listed."""
        return cls({name: Trained.load(folder / name) for name in read_json(folder / "names.json")})

    def save(self, folder: Path) -> None:
        """List the members."""
        write_json(folder / "names.json", list(self.members))

    @property
    def validation_scores(self) -> Scores:
        """[level, member]"""
        return np.column_stack([member.validation_scores for member in self.members.values()])

    def scorer(self, features: str) -> Scorer:
        """The members, exactly as they will ship."""
        members = self.members.values()
        return Scorer(find_features(features), [each.view for each in members], [each.graph for each in members])
