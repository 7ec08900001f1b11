"""The study's three models. Each network turns an encoded batch into one logit for each position."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, ClassVar

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, mse_loss

from ..embedding_sums import summed
from .inputs import tactics

_MATE_WEIGHT = 0.5


@dataclass
class Regressor(ABC):
    """The base class of chess evaluation models. Each subclass is a dataclass whose fields are its hyperparameters."""

    for_the_mover: ClassVar[bool] = False  # it gives the chance of the side to move, not White's

    epochs: PositiveInt = 10
    batch_size: Annotated[int, Field(ge=2)] = 512
    learning_rate: PositiveFloat = 0.001
    # Show positions mirrored and with colours swapped too, at random. `PieceNet` sees all four as one anyway.
    symmetries: bool = field(default=False, kw_only=True)
    muon: bool = field(default=False, kw_only=True)  # for the matrices of hidden layers, in place of Adam

    @property
    def encoding(self) -> str:
        """The name of the input encoding that this model reads, as a key of `ENCODINGS`."""
        return "planes"

    @abstractmethod
    def build(self) -> nn.Module:
        """Create the untrained network."""

    def loss(self, logits: torch.Tensor, chances: torch.Tensor) -> torch.Tensor:
        """The mean squared error of the winning chance."""
        return mse_loss(logits.sigmoid(), chances)


@dataclass
class Mlp(Regressor):
    """The original project's model: a multilayer perceptron on the piece planes. It isn't told whose move it is."""

    widths: tuple[PositiveInt, ...] = (1024, 512)

    def build(self) -> nn.Module:
        sizes = (768, *self.widths)
        hidden = (layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU()))
        return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(sizes[-1], 1), nn.Flatten(0))


@dataclass
class ResNet(Regressor):
    """A small residual convolutional network on the piece planes, which the original project's author tried first."""

    blocks: PositiveInt = 3
    width: PositiveInt = 32

    def build(self) -> nn.Module:
        blocks = (_Residual(self.width) for _ in range(self.blocks))
        head = nn.Flatten(), nn.Linear(64 * self.width, 1), nn.Flatten(0)
        network = nn.Sequential(*_convolution(12, self.width), nn.ReLU(), *blocks, *head)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


@dataclass
class PieceNet(Regressor):
    """A chess evaluation network that embeds each piece's tactical features, then pools over each side's pieces."""

    for_the_mover = True

    piece_width: PositiveInt = 64
    width: PositiveInt = 128
    mixing_layers: NonNegativeInt = 0  # layers that pass every piece a summary of all the pieces
    more_facts: bool = False  # mating patterns, forks to come, exchanges and checks
    mate_head: bool = False  # learn forced mates apart from other wins

    @property
    def encoding(self) -> str:
        return "tactics_v2" if self.more_facts else "tactics_v1"

    def build(self) -> nn.Module:
        indices = tactics.MORE_INDICES if self.more_facts else tactics.INDICES
        return _PieceNetwork(indices, self.piece_width, self.width, self.mixing_layers, self.mate_head)

    def loss(self, logits: torch.Tensor, chances: torch.Tensor) -> torch.Tensor:
        """Return the cross-entropy of the winning chance. Unlike squared error, it separates chances close to 0 or 1.

        With `mate_head` there are four logits: the winning chance given no mate, then no mate, is mated, and mates.
        """
        if logits.ndim == 1:
            return binary_cross_entropy_with_logits(logits, chances)
        outcomes = (chances == 0) + 2 * (chances == 1)  # no mate, is mated, mates
        errors = binary_cross_entropy_with_logits(logits[:, 0], chances, reduction="none")
        return (errors * (outcomes == 0)).mean() + _MATE_WEIGHT * cross_entropy(logits[:, 1:], outcomes)


def _convolution(inputs: int, outputs: int) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*_convolution(width, width), nn.ReLU(), *_convolution(width, width))

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return torch.relu(state + self.layers(state))


def _pooled(pieces: torch.Tensor) -> torch.Tensor:
    """Pool each side's piece vectors by sum (for material) and max (for the key threat), to [batch, 4 * width]."""
    return torch.cat([pieces.sum(dim=2), pieces.max(dim=2).values], dim=2).flatten(1)


class _Mixing(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width, bias=False)
        self.others = nn.Linear(4 * width, 2 * width)

    def forward(self, pieces: torch.Tensor, is_present: torch.Tensor) -> torch.Tensor:
        heard = self.others(_pooled(pieces)).unflatten(1, (2, 1, -1))  # [B, side, 1, W]
        return torch.addcmul(pieces, torch.relu(self.own(pieces) + heard), is_present)


class _PieceNetwork(nn.Module):
    def __init__(self, indices: int, piece_width: int, width: int, mixing_layers: int, mate_head: bool) -> None:
        super().__init__()
        self.facts = nn.Embedding(indices, piece_width, padding_idx=0)
        nn.init.normal_(self.facts.weight[1:], std=0.02)
        self.mixing = nn.ModuleList(_Mixing(piece_width) for _ in range(mixing_layers))
        hidden = nn.Linear(4 * piece_width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        self.head = nn.Sequential(*hidden, nn.Linear(width, 4 if mate_head else 1))

    def forward(self, facts: torch.Tensor) -> torch.Tensor:
        facts = facts.long()  # [B, side, slot, fact]
        if self.training:  # the same sum, faster, but ONNX would run it as a loop
            counts = (facts[..., 0] > 0).flatten() * facts.shape[3]
            sums = summed(self.facts.weight, facts[facts > 0], counts.cumsum(dim=0) - counts)
            pieces = sums.view(*facts.shape[:3], -1).relu()
        else:
            pieces = self.facts(facts).sum(dim=3).relu()  # [B, side, slot, W]
        for layer in self.mixing:
            pieces = layer(pieces, (facts[..., :1] > 0).float())
        logits: torch.Tensor = self.head(_pooled(pieces))
        if self.training or logits.shape[1] == 1:
            return logits.squeeze(1)
        # The logit of the whole chance.
        no_mate, is_mated, mates = logits[:, 1:].softmax(dim=1).unbind(dim=1)
        wins = mates + no_mate * logits[:, 0].sigmoid()
        loses = is_mated + no_mate * (-logits[:, 0]).sigmoid()
        return wins.clamp(min=1e-9).log() - loses.clamp(min=1e-9).log()
