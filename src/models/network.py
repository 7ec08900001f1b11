"""The code that the neural network models share: training, scoring and ONNX export."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..data.levels import Levels
from ..errors import ConfigError, hint
from ..features.board import Table
from ..features.views import TABLE, VIEWS, Tensors, scoring_order
from ..game.board import Boards
from ..game.generator import Generator
from ..runtime.files import digest
from .backends.torch_export import network_to_onnx
from .base import Examples, Insights, Model, Task
from .clock import Clock
from .torch_loop import Checkpoint, Schedule, pick_device, train_network

_SCORING_BATCH = 512
_BATCHES_AHEAD = 64
_PLOTTED_LEVELS = 10_000  # without early stopping the validation loss is only plotted, so this many levels will do


class Network(Model):
    """The base class of neural models. A subclass builds a torch module that gives one logit for each level."""

    needs_real_boards = True
    is_network = True
    bytes_a_row = 250
    # For each input, the axes whose size varies. By default that is the first alone, which counts the levels.
    free_axes: ClassVar[dict[str, tuple[int, ...]]] = {"nodes": (0, 1), "edges": (0, 2, 3)}

    @abstractmethod
    def build(self, task: Task) -> tuple[nn.Module, Schedule]:
        """Return the untrained module and its training schedule. Set `self.view` here to use a non-tabular input."""

    def muon_layers(self, module: nn.Module) -> nn.Module | None:
        """Return the submodule to train with the Muon optimiser, or None to train everything with Adam."""
        return None

    def fit(self, task: Task) -> Insights:
        torch.manual_seed(task.seed)
        torch.set_num_threads(task.threads)
        self._device = pick_device(task.device)
        module, schedule = self.build(task)
        if self.view not in (TABLE, *VIEWS):
            raise ConfigError(f"unknown view {self.view!r}. {hint(self.view, [TABLE, *VIEWS])}")
        self._module = module.to(self._device)
        self._width = len(task.columns)
        schedule = replace(schedule, minutes=min(schedule.minutes, task.minutes))
        validation = task.validation
        batches = _Batches(task, schedule.batch_size, with_table=self.view == TABLE)
        clock = Clock(schedule.minutes, task.replay)

        def make_batch(rows: NDArray[np.int64]) -> Tensors:
            batch = batches.take(rows)
            return {"labels": batch.labels.astype(np.float32), **self._inputs(batch.boards, batch.table)}

        def batch_loss(batch: Tensors, _progress: float) -> torch.Tensor:
            targets, *inputs = self._on_device(batch).values()
            return binary_cross_entropy_with_logits(self._module(*inputs).reshape(-1), targets)

        def validation_loss() -> float:
            rows = slice(None if schedule.patience else _PLOTTED_LEVELS)
            logits = self._logits(validation.boards[rows], validation.table[rows])
            expected = torch.tensor(validation.labels[rows], dtype=torch.float32)
            return binary_cross_entropy_with_logits(logits, expected).item()

        losses = train_network(
            self._module,
            len(task.train.labels),
            batch_loss,
            validation_loss,
            schedule,
            task.seed,
            Checkpoint(task.checkpoint, self._checkpoint_key(task)) if task.checkpoint else None,
            muon_weights=_matrices(self.muon_layers(self._module)),
            before_epoch=batches.begin,
            make_batch=make_batch,
            # On a CPU, stored rows take less time to gather than to hand from one thread to another.
            batches_ahead=_BATCHES_AHEAD if task.stream or self._device.type != "cpu" else 0,
            clock=clock,
        )
        self._device = torch.device("cpu")  # a GPU rounds differently from the ONNX graph that ships
        self._module.cpu()
        return Insights(losses=losses, timeline=clock.timeline, shipped_epoch=schedule.kept_epoch(losses))

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return self._logits(boards, table).sigmoid().numpy()

    def to_onnx(self) -> bytes:
        boards = Generator().generate(5, seed=0)
        inputs = self._on_device(self._inputs(boards, np.zeros((len(boards), self._width), np.float32)))
        free_axes = {name: self.free_axes.get(name, (0,)) for name in inputs}
        return network_to_onnx(self._module, tuple(inputs.values()), free_axes)

    def _checkpoint_key(self, task: Task) -> str:
        data = [task.train.boards, task.train.labels, task.validation.boards, task.validation.labels]
        tables = [task.train.table] if self.view == TABLE else []
        stream = (
            [type(task.stream), task.stream.generator, task.stream.seed, task.stream.held_out] if task.stream else []
        )
        return digest(self, self._module, task.seed, task.minutes, *data, *tables, *stream)

    def _inputs(self, boards: Boards, table: Table) -> Tensors:
        return {TABLE: table.copy()} if self.view == TABLE else VIEWS[self.view](boards)

    def _on_device(self, arrays: Tensors) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(array).to(self._device) for name, array in arrays.items()}

    def _logits(self, boards: Boards, table: Table) -> torch.Tensor:
        order = scoring_order(boards, [self.view])
        batches = (order[start : start + _SCORING_BATCH] for start in range(0, len(boards), _SCORING_BATCH))
        with torch.no_grad():
            inputs = (self._inputs(boards[rows], table[rows]) for rows in batches)
            logits = [self._module(*self._on_device(each).values()).reshape(-1).cpu() for each in inputs]
        return torch.cat(logits)[np.argsort(order)]


class _Batches:
    """Supplies training batches: from the stream of fresh levels if there is one, and else from the training split."""

    def __init__(self, task: Task, size: int, with_table: bool) -> None:
        self._task = task
        self._size = size
        self._with_table = with_table
        self._streamed: Iterator[Levels] | None = None

    def begin(self, epoch: int) -> None:
        task = self._task
        if task.stream:
            own = Levels(task.train.boards, task.train.labels)
            self._streamed = task.stream.batches(epoch, self._size, own, task.threads)

    def take(self, rows: NDArray[np.int64]) -> Examples:
        train = self._task.train
        if self._streamed is None:
            return Examples(train.boards[rows], train.table[rows], train.labels[rows])
        levels = next(self._streamed)
        table_of = self._task.table_of
        table = table_of(levels.boards) if self._with_table and table_of else train.table[:0]
        return Examples(levels.boards, table, levels.labels)


def _matrices(layers: nn.Module | None) -> list[nn.Parameter]:
    return [] if layers is None else [weight for weight in layers.parameters() if weight.ndim == 2]
