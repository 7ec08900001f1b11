"""Graph networks over a level's possible captures. Shifting, flipping or rotating a board doesn't change the output."""

from dataclasses import dataclass

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from ..features.views import NODE_FEATURES
from .base import Task
from .network import Network
from .torch_loop import Schedule

_RELATIONS = 4  # the view's two graphs, each forwards and backwards


@dataclass
class GraphNet(Network):
    """A graph network in which each piece is a node, and messages pass along the captures that are possible."""

    width: PositiveInt = 48
    layers: PositiveInt = 4
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.003
    patience: PositiveInt | None = 4
    muon: bool = False

    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        self.view = "capture_graph"
        schedule = Schedule(self.epochs, self.batch_size, self.learning_rate, decay=True, patience=self.patience)
        return MessagePassing(self.width, self.layers), schedule

    def muon_layers(self, module: nn.Module) -> nn.Module | None:
        return module.get_submodule("updates") if self.muon else None


class MessagePassing(nn.Module):
    """A graph network that outputs one logit per graph. `with_summary` also feeds each node the sum of all nodes."""

    def __init__(self, width: int, layers: int, with_summary: bool = False) -> None:
        super().__init__()
        self.embed = nn.Linear(NODE_FEATURES + 2 * _RELATIONS, width)
        self.updates = nn.ModuleList(
            nn.Sequential(
                nn.Linear((1 + _RELATIONS) * width, width), nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width)
            )
            for _ in range(layers)
        )
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))
        self.summaries = nn.ModuleList(nn.Linear(width, width) for _ in range(layers if with_summary else 0))

    def forward(self, nodes: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        return self.pooled(self.encode(nodes, edges))

    def encode(self, nodes: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        """Return the state of each node, [B, N, W], which is 0 for padding."""
        real = nodes[..., :1]  # [B, N, 1]; zero for padding
        relations = torch.cat([edges, edges.transpose(2, 3)], dim=1).transpose(1, 2)  # [B, N, R, N]
        degrees = relations.sum(dim=3)  # [B, N, R]
        # Between a sum, which can count neighbours, and a mean, which keeps its scale on dense boards.
        weights = (relations / degrees.clamp(min=1).sqrt().unsqueeze(3)).flatten(1, 2)  # [B, N * R, N]
        state = self.embed(torch.cat([nodes, degrees / 8, 1 / (1 + degrees)], dim=2))  # [B, N, W]
        for layer, update in enumerate(self.updates):
            messages = (weights @ state).reshape(state.shape[0], state.shape[1], -1)  # [B, N, R * W]
            mix, *rest = update.children()
            change = mix(torch.cat([state, messages], dim=2))
            if len(self.summaries):
                change = change + self.summaries[layer]((real * state).sum(dim=1, keepdim=True) / 8)  # for every node
            for step in rest:
                change = step(change)
            state = state + change
        encoded: torch.Tensor = state.relu() * real
        return encoded

    def pooled(self, state: torch.Tensor) -> torch.Tensor:
        """Pool node states into one logit per graph, by sum and by max, as one uncapturable piece loses a level."""
        logits: torch.Tensor = self.head(torch.cat([state.amax(dim=1), state.sum(dim=1) / 8], dim=1))
        return logits.squeeze(1)
