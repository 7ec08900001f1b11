"""The post's convolutional network."""

from dataclasses import dataclass

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..features.views import VIEWS
from ..game.board import has_pawn
from .base import Insights, Task
from .network import Network
from .torch_loop import Schedule

_SMALL_BATCH = 16


@dataclass
class ConvNet(Network):
    """Two convolutions over one 8×8 plane for each kind of cell."""

    epochs: PositiveInt = 8
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 0.002

    def fit(self, task: Task) -> Insights:
        # On a small batch, oneDNN takes longer to set a convolution up than torch's own code takes to do it.
        with torch.backends.mkldnn.flags(enabled=self.batch_size >= _SMALL_BATCH, allow_tf32=None):
            return super().fit(task)

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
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
