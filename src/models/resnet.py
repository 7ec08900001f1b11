"""A residual network that sees only the cells."""

from dataclasses import dataclass

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..game.board import CELL_LETTERS
from .base import Task
from .network import Network
from .torch_loop import Schedule


@dataclass
class ResNet(Network):
    """Each block mixes neighbouring squares over 5×5, which covers a knight's move, and then mixes the channels."""

    width: PositiveInt = 48
    blocks: PositiveInt = 6
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.006

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        self.view = "planes_with_pawns"
        schedule = Schedule(self.epochs, self.batch_size, self.learning_rate, decay=True, warm_up=0.02)
        return _Tower(self.width, self.blocks), schedule

    def muon_layers(self, module: nn.Module) -> nn.Module:
        return module.get_submodule("blocks")


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.look = nn.Sequential(nn.Conv2d(width, width, 5, padding=2, groups=width), nn.BatchNorm2d(width))
        self.think = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, squares: torch.Tensor) -> torch.Tensor:
        seen = self.look(squares.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)  # [B, 8, 8, W]
        updated: torch.Tensor = squares + self.think(seen)
        return updated


class _Tower(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.embed = nn.Linear(len(CELL_LETTERS), width)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(blocks)))
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        squares = self.blocks(self.embed(planes.permute(0, 2, 3, 1))).flatten(1, 2)  # [B, 64, W]
        # One stuck piece is enough to lose, which the maximum can see.
        logits: torch.Tensor = self.head(torch.cat([squares.amax(dim=1), squares.mean(dim=1)], dim=1))
        return logits.squeeze(1)
