"""A residual network that predicts solvability from the raw board, with no hand-made features."""

from dataclasses import dataclass

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..features.views import PLANE_LETTERS
from .base import Task
from .network import Network
from .torch_loop import Schedule

_VIEW = "planes_with_pawns"
_BOUNDARY_PLANE = PLANE_LETTERS[_VIEW].index("X")


@dataclass
class ResNet(Network):
    """A residual network over the board. Its 5×5 convolutions are wide enough to cover a knight's move."""

    width: PositiveInt = 48
    blocks: PositiveInt = 6
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.006

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        self.view = _VIEW
        schedule = Schedule(self.epochs, self.batch_size, self.learning_rate, decay=True, warm_up=0.02)
        return _Tower(self.width, self.blocks), schedule

    def muon_layers(self, module: nn.Module) -> nn.Module:
        return module.get_submodule("blocks")


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.look = nn.Sequential(nn.Conv2d(width, width, 5, padding=2, groups=width), nn.BatchNorm2d(width))
        self.think = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, squares: torch.Tensor, inside: torch.Tensor) -> torch.Tensor:
        seen = self.look(squares.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)  # [B, ranks, files, W]
        updated: torch.Tensor = torch.addcmul(squares, self.think(seen), inside)
        return updated


class _Tower(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.embed = nn.Linear(len(PLANE_LETTERS[_VIEW]), width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(blocks))
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        # Boundary squares stay 0, like the padding. So training crops the ranks and files that no board uses.
        cells = planes.permute(0, 2, 3, 1)  # [B, 8, 8, C]
        if self.training:
            is_used = (cells[..., _BOUNDARY_PLANE] == 0).any(dim=0)
            cells = cells[:, _span(is_used.any(dim=1)), _span(is_used.any(dim=0))]
        inside = 1 - cells[..., _BOUNDARY_PLANE, None]
        squares = self.embed(cells) * inside
        for block in self.blocks:
            squares = block(squares, inside)
        found = squares.relu().flatten(1, 2)  # [B, squares, W]
        # One piece that can't be captured loses the level. A maximum over the squares shows that; a sum may not.
        logits: torch.Tensor = self.head(torch.cat([found.amax(dim=1), found.sum(dim=1) / 32], dim=1))
        return logits.squeeze(1)


def _span(flags: torch.Tensor) -> slice:
    places = flags.nonzero()
    return slice(int(places[0]), int(places[-1]) + 1)
