"""The interface shared by the two Xiangqi move predictors, `MoveGpt` and `PositionNet`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ...models.torch_loop import Checkpoint
from .plies import Plies, Scores
from .records import Record
from .rules.game import Choices, Game, material_values
from .rules.movegen import MAX_MOVES, Board, Moves


class Lesson(NamedTuple):
    """The games that a policy learns from, and how it may train. `minutes` is its time limit."""

    train: Sequence[Record]
    validation: Sequence[Record]
    seed: int
    device: torch.device
    minutes: float
    checkpoint: Checkpoint | None = None


def surprise(logits: torch.Tensor, choices: Choices, played: Moves) -> torch.Tensor:
    """The cross-entropy of the moves that were played, each among the legal moves of its position."""
    places = np.arange(len(choices.moves)) - choices.starts[choices.owners]
    table = logits.new_full((len(played), MAX_MOVES), -torch.inf)
    table[choices.owners, places] = logits
    is_played = choices.moves == played[choices.owners]
    return (table.logsumexp(dim=1) - logits[is_played]).mean()


@dataclass
class Policy(ABC):
    """The base class of Xiangqi move predictors. Each subclass is a dataclass whose fields are its hyperparameters."""

    def __post_init__(self) -> None:
        self.network = nn.Module()

    @abstractmethod
    def build(self, description: Any = None) -> Any:
        """Create `self.network`. Return JSON data that, passed back as `description`, rebuilds it with no download."""

    @abstractmethod
    def fit(self, lesson: Lesson) -> list[dict[str, float]]:
        """Train the network on the games in `lesson`, and return each epoch's losses."""

    @abstractmethod
    def score_record(self, record: Record, plies: Plies, choices: Choices) -> Scores:
        """Score every legal move at every ply of a game."""

    @abstractmethod
    def score_moves(self, game: Game) -> Scores:
        """Return a score for each of `game.legal_moves`. The highest is the predicted move."""

    def values(self, boards: Board, sides: NDArray[np.int8]) -> Scores:
        """Each position's expected result for the side to move, from -1 to 1. Without a value head, by material."""
        return material_values(boards, sides)
