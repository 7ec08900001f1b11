"""What the neural members have in common: fitting to labels, scoring, and ONNX export."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..features.board import Table
from ..features.views import VIEWS
from ..files import digest
from ..game.board import Boards
from ..game.generator import Generator
from .base import Insights, Model, Task
from .torch_export import network_to_onnx
from .torch_loop import Checkpoint, Schedule, pick_device, train_network

_SCORING_BATCH = 512


class Network(Model):
    """A subclass builds a module that maps the tensors of its view to one logit for each level."""

    needs_real_boards = True
    free_axes: ClassVar[dict[str, tuple[int, ...]]]  # for each input, the axes whose size varies

    @abstractmethod
    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        """Set `view`, and return the untrained module."""

    def fit(self, task: Task) -> Insights:
        torch.manual_seed(task.seed)
        torch.set_num_threads(task.threads)
        self._device = pick_device(task.device)
        module, schedule = self.build(task)
        self._module = module.to(self._device)
        train, validation = task.train, task.validation
        targets = torch.tensor(train.labels, dtype=torch.float32, device=self._device)

        def batch_loss(rows: NDArray[np.int64], _progress: float) -> torch.Tensor:
            return binary_cross_entropy_with_logits(self._module(*self._inputs(train.boards[rows])), targets[rows])

        def validation_loss() -> float:
            expected = torch.tensor(validation.labels, dtype=torch.float32)
            return binary_cross_entropy_with_logits(self._logits(validation.boards), expected).item()

        key = digest(self, task.seed, train.boards, train.labels, validation.boards, validation.labels)
        checkpoint = Checkpoint(task.checkpoint, key) if task.checkpoint else None
        losses = train_network(self._module, len(targets), batch_loss, validation_loss, schedule, task.seed, checkpoint)
        self._device = torch.device("cpu")  # a GPU rounds differently from the ONNX graph that ships
        self._module.cpu()
        return Insights(losses=losses)

    def _inputs(self, boards: Boards) -> tuple[torch.Tensor, ...]:
        return tuple(torch.from_numpy(array).to(self._device) for array in VIEWS[self.view](boards).values())

    def _logits(self, boards: Boards) -> torch.Tensor:
        batches = (boards[start : start + _SCORING_BATCH] for start in range(0, len(boards), _SCORING_BATCH))
        with torch.no_grad():
            return torch.cat([self._module(*self._inputs(batch)).cpu() for batch in batches])

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return self._logits(boards).sigmoid().numpy()

    def to_onnx(self) -> bytes:
        return network_to_onnx(self._module, self._inputs(Generator().generate(5, seed=0)), self.free_axes)
