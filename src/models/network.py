"""What the neural members have in common: fitting to labels, scoring, and ONNX export."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..errors import ConfigError, hint
from ..features.board import Table
from ..features.views import TABLE, VIEWS
from ..files import digest
from ..game.board import Boards
from ..game.generator import Generator
from .base import Insights, Model, Task
from .torch_export import network_to_onnx
from .torch_loop import Checkpoint, Schedule, pick_device, train_network

_SCORING_BATCH = 512


class Network(Model):
    """A subclass builds a module that maps its view, by default the feature table, to one logit for each level."""

    needs_real_boards = True
    is_network = True
    # For each input, the axes whose size varies. By default that is the first alone, which counts the levels.
    free_axes: ClassVar[dict[str, tuple[int, ...]]] = {"nodes": (0, 1), "edges": (0, 2, 3)}

    @abstractmethod
    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        """Return the untrained module. To learn from something other than the feature table, set `view` too."""

    def fit(self, task: Task) -> Insights:
        torch.manual_seed(task.seed)
        torch.set_num_threads(task.threads)
        self._device = pick_device(task.device)
        module, schedule = self.build(task)
        if self.view not in (TABLE, *VIEWS):
            raise ConfigError(f"unknown view {self.view!r}. {hint(self.view, [TABLE, *VIEWS])}")
        self._module = module.to(self._device)
        self._width = len(task.columns)
        train = task.train
        validation = task.validation
        targets = torch.tensor(train.labels, dtype=torch.float32, device=self._device)

        def batch_loss(rows: NDArray[np.int64], _progress: float) -> torch.Tensor:
            return binary_cross_entropy_with_logits(self._forward(train.boards, train.table, rows), targets[rows])

        def validation_loss() -> float:
            expected = torch.tensor(validation.labels, dtype=torch.float32)
            return binary_cross_entropy_with_logits(self._logits(validation.boards, validation.table), expected).item()

        data = [train.boards, train.labels, validation.boards, validation.labels]
        tables = [train.table] if self.view == TABLE else []
        key = digest(self, task.seed, *data, *tables)
        checkpoint = Checkpoint(task.checkpoint, key) if task.checkpoint else None
        losses = train_network(self._module, len(targets), batch_loss, validation_loss, schedule, task.seed, checkpoint)
        self._device = torch.device("cpu")  # a GPU rounds differently from the ONNX graph that ships
        self._module.cpu()
        return Insights(losses=losses)

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return self._logits(boards, table).sigmoid().numpy()

    def to_onnx(self) -> bytes:
        boards = Generator().generate(5, seed=0)
        inputs = self._inputs(boards, np.zeros((len(boards), self._width), np.float32), slice(None))
        free_axes = {name: self.free_axes.get(name, (0,)) for name in inputs}
        return network_to_onnx(self._module, tuple(inputs.values()), free_axes)

    def _inputs(self, boards: Boards, table: Table, rows: NDArray[np.int64] | slice) -> dict[str, torch.Tensor]:
        arrays = {TABLE: table[rows].copy()} if self.view == TABLE else VIEWS[self.view](boards[rows])
        return {name: torch.from_numpy(array).to(self._device) for name, array in arrays.items()}

    def _forward(self, boards: Boards, table: Table, rows: NDArray[np.int64] | slice) -> torch.Tensor:
        logits: torch.Tensor = self._module(*self._inputs(boards, table, rows).values())
        return logits.reshape(-1)

    def _logits(self, boards: Boards, table: Table) -> torch.Tensor:
        batches = (slice(start, start + _SCORING_BATCH) for start in range(0, len(boards), _SCORING_BATCH))
        with torch.no_grad():
            return torch.cat([self._forward(boards, table, rows).cpu() for rows in batches])
