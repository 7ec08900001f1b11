"""Convolutional networks: the original blog post's, and a variant that also sees which pieces can capture which."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..features.views import SQUARE_FEATURES, VIEWS
from ..game.board import OBSTACLE, WHITE, has_pawn
from .base import Insights, Task
from .network import Network
from .torch_loop import Schedule

_SMALL_BATCH = 16
_STEPS = 900


@dataclass
class ConvNet(Network):
    """A convolutional network that predicts solvability from the 8×8 board, and optionally the possible captures."""

    epochs: PositiveInt | None = None  # by default 8; if it sees the graph, the fewest that make 900 steps
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 0.002
    # `auto` is true after the graph or solver pre-filter, as the cells alone say little about the levels that pass.
    sees_the_graph: bool | Literal["auto"] = False
    width: PositiveInt = 16  # `width` and `layers` apply only with `sees_the_graph`
    layers: PositiveInt = 2

    def fit(self, task: Task) -> Insights:
        # On a small batch, oneDNN takes longer to set a convolution up than torch's own code takes to do it.
        with torch.backends.mkldnn.flags(enabled=self.batch_size >= _SMALL_BATCH, allow_tf32=None):
            return super().fit(task)

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        if task.prefilter in ("graph", "solver") if self.sees_the_graph == "auto" else self.sees_the_graph:
            self.view = "squares_in_the_graph"
            epochs = self.epochs or math.ceil(_STEPS * self.batch_size / len(task.train.labels))
            schedule = Schedule(epochs, self.batch_size, self.learning_rate, decay=True, warm_up=0.05)
            return _OverTheGraph(self.width, self.layers), schedule
        self.view = "planes_with_pawns" if has_pawn(task.train.boards).any() else "planes"
        planes = VIEWS[self.view](task.train.boards[:1])["planes"].shape[1]
        module = nn.Sequential(
            nn.Conv2d(planes, 16, 3),  # [16, 6, 6]
            nn.ReLU(),
            nn.MaxPool2d(2),  # [16, 3, 3]
            nn.Conv2d(16, 32, 3),  # [32, 1, 1]
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
            nn.Flatten(0),
        )
        return module, Schedule(self.epochs or 8, self.batch_size, self.learning_rate)

    def muon_layers(self, module: nn.Module) -> nn.Module | None:
        return module.on_the_graph if isinstance(module, _OverTheGraph) else None


class _OverTheGraph(nn.Module):
    """A network with one convolution over the board, then graph convolutions along the possible captures."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Linear(SQUARE_FEATURES, width)
        self.on_the_board = nn.Conv2d(width, width, 3, padding=1)
        self.on_the_graph = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(layers))
        self.head = nn.Sequential(nn.Linear(2 * width, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, squares: torch.Tensor, ways: torch.Tensor) -> torch.Tensor:
        width = self.embedding.out_features
        state = self.embedding(squares).relu()  # [B, 64, W]
        planes = state.reshape(-1, 8, 8, width).permute(0, 3, 1, 2)  # [B, W, 8, 8]
        state = state + self.on_the_board(planes).relu().permute(0, 2, 3, 1).reshape(-1, 64, width)
        for convolution in self.on_the_graph:
            victims, captors = ways @ state / 3, ways.transpose(1, 2) @ state / 3  # [B, 64, W] each
            state = state + convolution(torch.cat([state, victims, captors], dim=2)).relu()
        pieces = state * squares[..., WHITE:OBSTACLE].sum(dim=2, keepdim=True)
        logits: torch.Tensor = self.head(torch.cat([pieces.sum(dim=1) / 8, pieces.amax(dim=1)], dim=1))
        return logits
