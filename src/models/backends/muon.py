"""The Muon optimiser (Jordan et al., 2024): momentum updates whose singular values are pushed towards 1.

torch has one, but it works in bfloat16, which slows training fivefold on a CPU without those instructions.
"""

from collections.abc import Sequence
from typing import Any

import torch

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.1
_ADAMS_STEP_SIZE = 0.2  # scales updates to Adam's size, so that both optimisers share one learning rate


class Muon(torch.optim.Optimizer):
    """The Muon optimiser, for two-dimensional weights only. Its learning rate is 0 until the caller sets it."""

    def __init__(self, matrices: Sequence[torch.nn.Parameter]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update the matrices, which must all have a gradient. `closure` is ignored."""
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            nesterov = weight.grad.lerp(momentum, _MOMENTUM)
            update = orthogonalised(nesterov)
            weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            weight.sub_(update, alpha=group["lr"] * _ADAMS_STEP_SIZE * max(weight.shape) ** 0.5)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Return the matrix with its singular values pushed towards 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / torch.linalg.norm(matrix).clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
