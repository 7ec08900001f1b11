"""The interface of the study's two models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import nn

from ...models.torch_loop import Checkpoint
from .game import Choices, Game
from .plies import Plies, Scores
from .records import Record


class Lesson(NamedTuple):
    """The games that a policy learns from, and how it may train. `minutes` is its time limit."""

    train: Sequence[Record]
    validation: Sequence[Record]
    seed: int
    device: torch.device
    minutes: float
    checkpoint: Checkpoint | None = None


@dataclass
class Policy(ABC):
    """Subclasses are dataclasses whose fields are their hyperparameters."""

    def __post_init__(self) -> None:
        self.network = nn.Module()

    @abstractmethod
    def build(self, description: Any = None) -> Any:
        """Make `network`. Returns the JSON that makes the same one again with no download."""

    @abstractmethod
    def fit(self, lesson: Lesson) -> list[dict[str, float]]:
        """Returns each epoch's losses."""

    @abstractmethod
    def score_record(self, record: Record, plies: Plies, choices: Choices) -> Scores:
        """Score every legal move at every ply of a game."""

    @abstractmethod
    def score_moves(self, game: Game) -> Scores:
        """Score `game.legal_moves`."""
