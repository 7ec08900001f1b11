"""Sums of embeddings, which is how the studies' networks read the facts about a position."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn.functional import embedding_bag


def summed(table: torch.Tensor, indices: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    """Sum the embedding rows for each group of `indices`, like `embedding_bag`. `starts` holds each group's offset."""
    if table.is_cpu and torch.is_grad_enabled():
        sums: torch.Tensor = _SummedOnCpu.apply(table, indices, starts)  # type: ignore[no-untyped-call]
        return sums
    return embedding_bag(indices, table, starts, mode="sum")


class _SummedOnCpu(torch.autograd.Function):
    """An `embedding_bag` sum with a faster CPU gradient, which uses a sparse product instead of sorting indices."""

    @staticmethod
    def forward(context: Any, table: torch.Tensor, indices: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
        bounds = np.append(starts.numpy(), len(indices))
        context.bags = csr_array(
            (np.ones(len(indices), np.float32), indices.numpy(), bounds), (len(starts), len(table))
        )
        return embedding_bag(indices, table.detach(), starts, mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return torch.from_numpy(context.bags.T @ gradients[0].numpy()), None, None
