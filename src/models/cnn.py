"""Convolutional networks: the post's, and one that is also told which pieces can take which."""

from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..features.views import SQUARE_FEATURES, VIEWS
from ..game.board import has_pawn
from .base import Insights, Task
from .network import Network
from .torch_loop import Schedule

_SMALL_BATCH = 16


@dataclass
class ConvNet(Network):
    """Two convolutions over the 8×8 squares."""

    epochs: PositiveInt = 8
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 0.002
    # Behind the graph pre-filter, cells alone say next to nothing, so `auto` is true there.
    sees_the_graph: bool | Literal["auto"] = False
    width: PositiveInt = 16  # of the one that sees the graph

    def fit(self, task: Task) -> Insights:
        # On a small batch, oneDNN takes longer to set a convolution up than torch's own code takes to do it.
        with torch.backends.mkldnn.flags(enabled=self.batch_size >= _SMALL_BATCH, allow_tf32=None):
            return super().fit(task)

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        if task.prefilter == "graph" if self.sees_the_graph == "auto" else self.sees_the_graph:
            self.view = "squares_in_the_graph"
            schedule = Schedule(self.epochs, self.batch_size, self.learning_rate, decay=True, warm_up=0.05)
            return _OverTheGraph(self.width), schedule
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
        return module, Schedule(self.epochs, self.batch_size, self.learning_rate)


class _OverTheGraph(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding = nn.Linear(SQUARE_FEATURES, width)
        self.convolutions = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.head = nn.Sequential(nn.Linear(3 * width, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, squares: torch.Tensor) -> torch.Tensor:
        state = self.embedding(squares).relu().reshape(-1, 8, 8, self.embedding.out_features)  # [B, 8, 8, W]
        state = state.permute(0, 3, 1, 2)  # [B, W, 8, 8]
        own_sum = state.sum((2, 3)) / 8  # what each square says alone, before its neighbours are mixed in
        for convolution in self.convolutions:
            state = state + convolution(state).relu()
        logits: torch.Tensor = self.head(torch.cat([own_sum, state.mean((2, 3)), state.amax((2, 3))], dim=1))
        return logits
