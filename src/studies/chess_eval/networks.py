"""The study's three models. Each network turns an encoded batch into one logit for each position."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, ClassVar

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag, mse_loss

from . import tactics


@dataclass
class Regressor(ABC):
    """Subclasses are dataclasses whose fields are their hyperparameters."""

    encoding: ClassVar[str] = "planes"
    for_the_mover: ClassVar[bool] = False  # it gives the chance of the side to move, not White's

    epochs: PositiveInt = 10
    batch_size: Annotated[int, Field(ge=2)] = 512
    learning_rate: PositiveFloat = 0.001

    @abstractmethod
    def build(self) -> nn.Module:
        """The untrained network."""

    def loss(self, logits: torch.Tensor, chances: torch.Tensor) -> torch.Tensor:
        """The mean squared error of the winning chance."""
        return mse_loss(logits.sigmoid(), chances)


@dataclass
class Mlp(Regressor):
    """The original. It doesn't know whose move it is."""

    widths: tuple[PositiveInt, ...] = (1024, 512)

    def build(self) -> nn.Module:
        sizes = (768, *self.widths)
        hidden = (layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU()))
        return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(sizes[-1], 1), nn.Flatten(0))


@dataclass
class ResNet(Regressor):
    """The original author's first try."""

    blocks: PositiveInt = 3
    width: PositiveInt = 32

    def build(self) -> nn.Module:
        blocks = (_Residual(self.width) for _ in range(self.blocks))
        head = nn.Flatten(), nn.Linear(64 * self.width, 1), nn.Flatten(0)
        network = nn.Sequential(*_convolution(12, self.width), nn.ReLU(), *blocks, *head)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


@dataclass
class PieceNet(Regressor):
    """Embeds what `tactics` says of each piece, then pools each side's pieces."""

    encoding = "tactics_v1"
    for_the_mover = True

    piece_width: PositiveInt = 64
    width: PositiveInt = 128

    def build(self) -> nn.Module:
        return _PieceNetwork(self.piece_width, self.width)

    def loss(self, logits: torch.Tensor, chances: torch.Tensor) -> torch.Tensor:
        """Unlike squared error, this still tells a won position from a more won one."""
        return binary_cross_entropy_with_logits(logits, chances)


def _convolution(inputs: int, outputs: int) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*_convolution(width, width), nn.ReLU(), *_convolution(width, width))

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return torch.relu(state + self.layers(state))


class _PieceNetwork(nn.Module):
    def __init__(self, piece_width: int, width: int) -> None:
        super().__init__()
        self.facts = nn.Embedding(tactics.INDICES, piece_width, padding_idx=0)
        nn.init.normal_(self.facts.weight[1:], std=0.02)
        self.head = nn.Sequential(
            nn.Linear(4 * piece_width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def forward(self, facts: torch.Tensor) -> torch.Tensor:
        facts = facts.long()  # [B, side, slot, fact]
        if self.training:  # the same sum, faster, but ONNX would run it as a loop
            sums = embedding_bag(facts.flatten(0, 2), self.facts.weight, mode="sum", padding_idx=0)
            pieces = sums.view(*facts.shape[:3], -1).relu()
        else:
            pieces = self.facts(facts).sum(dim=3).relu()  # [B, side, slot, W]
        # Sums can count material, and maxima can find the one capture or threat that matters.
        logits: torch.Tensor = self.head(torch.cat([pieces.sum(dim=2), pieces.max(dim=2).values], dim=2).flatten(1))
        return logits.squeeze(1)
