"""The player model, which judges a level by playing it: its policy and value network, and its training."""

import copy
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Literal

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ...errors import BundleError
from ...features.board import Table
from ...features.views import PLAY, VIEWS, Tensors
from ...game import generator
from ...game.board import Boards, piece_counts
from ...game.symmetry import family_keys, is_among
from ...runtime.files import digest
from ...runtime.parallel import prefetched
from ..backends.torch_export import module_to_onnx
from ..base import Insights, Model, Task
from ..clock import Clock
from ..graph_net import MessagePassing
from ..network import Network
from ..torch_loop import Checkpoint, Schedule, pick_device, train_network
from . import teachers
from .lessons import Batch
from .playing import Policy

_SQUADS = generator.Generator(kinds="PNBRQK", white_pieces=(2, 3))
_CHECKED_LEVELS = 1000  # solvable validation levels that it plays after each epoch
_HARD_LEVELS_KEPT = 2000
# Fuller positions are slow to train on, so each is kept with probability (this number / its piece count).
_PIECES_ALWAYS_KEPT = 12
_TOLERANCE = 1e-3


@dataclass
class Player(Model):
    """A network that judges a level by playing it. It trains on labelled positions, which other threads prepare."""

    needs_real_boards = True
    is_network = True
    bytes_a_row = 100
    view = PLAY

    teacher: Literal["solver", "self"] = "solver"
    tries: PositiveInt = 16  # a level is accepted if it is won within this many games
    width: PositiveInt = 48
    layers: PositiveInt = 6
    epochs: PositiveInt = 10
    epoch_positions: PositiveInt = 200_000
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.005
    # Levels per chunk of training data: like the run's own, with several white pieces, and with few solutions.
    own_levels: PositiveInt = 700
    squad_levels: NonNegativeInt = 60
    tight_levels: NonNegativeInt = 1200

    def fit(self, task: Task) -> Insights:
        torch.manual_seed(task.seed)
        torch.set_num_threads(task.threads)
        device = pick_device(task.device)
        self._module = _PolicyAndValue(self.width, self.layers).to(device)
        checked = task.validation.boards[task.validation.labels][:_CHECKED_LEVELS]
        schedule = Schedule(
            self.epochs, self.batch_size, self.learning_rate, decay=True, warm_up=0.02, minutes=task.minutes
        )
        clock = Clock(schedule.minutes, task.replay)
        batches = self._batches(task, first_epoch=0)

        def before_epoch(epoch: int) -> None:
            """Restart the batch generator if training resumed at this epoch, since checkpoints don't save it."""
            nonlocal batches
            if epoch in clock.timeline.resumed_at:
                batches.close()
                batches = self._batches(task, first_epoch=epoch)

        try:
            losses = train_network(
                self._module,
                self.epoch_positions,
                lambda _rows, _progress: _loss(self._module, next(batches), device),
                lambda: float(np.mean(~_policy(self._module).attempts(checked, tries=1).won)),
                schedule,
                task.seed,
                Checkpoint(task.checkpoint, digest(self, task.seed, task.minutes)) if task.checkpoint else None,
                muon_weights=self._module.matrices(),
                before_epoch=before_epoch,
                clock=clock,
            )
        finally:
            batches.close()
        self._module.cpu()
        return Insights(losses=losses, timeline=clock.timeline, shipped_epoch=schedule.kept_epoch(losses))

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return _policy(self._module).scores(boards, self.tries)

    def to_onnx(self) -> bytes:
        """Export the policy and value network, with `tries` as metadata. The playing itself is done by the bundle."""
        example = VIEWS[PLAY](_SQUADS.generate(5, seed=0))
        tensors = tuple(map(torch.from_numpy, example.values()))
        model = module_to_onnx(self._module, tensors, Network.free_axes, ["policy", "value"])
        onnx.helper.set_model_props(model, {"tries": str(self.tries)})
        graph: bytes = model.SerializeToString()
        inputs = VIEWS[PLAY](_SQUADS.generate(50, seed=0))
        exported = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, inputs)
        if not all(map(partial(np.allclose, atol=_TOLERANCE), exported, _forward(self._module, inputs))):
            raise BundleError("the ONNX export of the player differs from its network")
        return graph

    def _batches(self, task: Task, first_epoch: int) -> Generator[Batch, None, None]:
        """Yield training batches forever. Background threads make them, but thread timing never changes the result."""
        hard = task.train.boards[:0]

        def lessons_to_make() -> Iterator[Callable[[], tuple[list[Batch], Boards]]]:
            for number in count():
                random = np.random.default_rng([task.stream.seed if task.stream else task.seed, first_epoch, number])
                # Other threads play with this copy, and only the training thread may use a GPU.
                policy = _policy(copy.deepcopy(self._module).cpu()) if self.teacher == "self" else None
                yield partial(self._lesson, task, random, policy, hard)

        with closing(prefetched(lessons_to_make(), task.threads, task.threads)) as lessons:
            for batches, newly_hard in lessons:
                hard = np.concatenate([newly_hard, hard])[:_HARD_LEVELS_KEPT]
                yield from batches

    def _lesson(
        self, task: Task, random: np.random.Generator, policy: Policy | None, hard: Boards
    ) -> tuple[list[Batch], Boards]:
        """Generate and label a chunk of training positions, and return its batches and an array of hard levels.

        With a `policy`, self-play labels the positions and finds new hard levels. Without one, the solver labels them
        and `hard` is returned unchanged.
        """
        seed = int(random.integers(2**63))
        stream = task.stream
        if stream:
            own = stream.generator.generate(self.own_levels, seed)
        else:
            own = random.choice(task.train.boards, self.own_levels)
        levels = np.concatenate([own, _SQUADS.generate(self.squad_levels, seed)])
        if policy:  # designing levels needs the solver, so self-play mutates the levels it found hard instead
            levels = np.concatenate([levels, teachers.edits(hard, self.tight_levels, seed)])
            lesson, hard = teachers.search_lesson(levels, policy, random)
        else:
            levels = np.concatenate([levels, teachers.tight_levels(self.tight_levels, seed)])
            lesson = teachers.solver_lesson(levels, random)
        held_out = stream.held_out if stream else family_keys(task.validation.boards)
        is_new = ~is_among(family_keys(lesson.boards), held_out)
        is_worth_its_time = random.random(len(is_new)) * piece_counts(lesson.boards) < _PIECES_ALWAYS_KEPT
        lesson = lesson.of(np.flatnonzero(is_new & is_worth_its_time))
        return list(lesson.batches(self.batch_size, random)), hard


class _PolicyAndValue(nn.Module):
    """A network that outputs logits for whether a level is winnable after each capture (policy) and now (value)."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.body = MessagePassing(width, layers, with_summary=True)
        self.captor = nn.Linear(width, width)
        self.victim = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        state = self.body.encode(*inputs)  # [B, N, W]
        policy = self.captor(state) @ self.victim(state).transpose(1, 2) / state.shape[2] ** 0.5  # [B, N, N]
        return policy, self.body.pooled(state)

    def matrices(self) -> list[nn.Parameter]:
        layers = (self.body.updates, self.body.summaries)
        return [weight for layer in layers for weight in layer.parameters() if weight.ndim == 2]


def _loss(module: nn.Module, batch: Batch, device: torch.device) -> torch.Tensor:
    def on_device(array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(device)

    policy, value = module(*map(on_device, batch.inputs.values()))
    chosen = policy[tuple(map(on_device, batch.places))]
    value_loss = binary_cross_entropy_with_logits(value, on_device(batch.winnable).float(), reduction="sum")
    policy_loss = binary_cross_entropy_with_logits(chosen, on_device(batch.winning).float(), reduction="sum")
    return (value_loss + policy_loss) / len(value)


def _policy(module: nn.Module) -> Policy:
    return Policy(partial(_forward, module))


def _forward(module: nn.Module, inputs: Tensors) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    device = next(module.parameters()).device
    with torch.no_grad():
        policy, value = module(*(torch.from_numpy(array).to(device) for array in inputs.values()))
    return policy.cpu().numpy(), value.cpu().numpy()
