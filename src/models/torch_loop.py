"""The training loop that all torch models share: early stopping, checkpoints, and any device."""

import copy
import io
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ..errors import ConfigError
from ..runtime.files import write_bytes
from ..runtime.parallel import prefetched
from ..runtime.progress import progress_bar, say
from .backends.muon import Muon
from .clock import Clock, Timeline
from .losses import diverged_epoch


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network trains."""

    epochs: int
    batch_size: int
    learning_rate: float
    decay: bool = False  # lower the rate along a cosine
    patience: int | None = None  # stop after this many epochs without a better validation loss; keep the best
    warm_up: float = 0.0  # the share of training over which the rate rises from 0
    clip: float | None = None  # the largest gradient norm
    minutes: float = math.inf  # progress is by epochs or by the clock, whichever is further on

    def rate(self, progress: float) -> float:
        """Return the learning rate, at a progress from 0 to 1."""
        rising = min(1.0, (progress + 1e-4) / self.warm_up) if self.warm_up else 1.0
        return self.learning_rate * rising * ((1 + math.cos(math.pi * progress)) / 2 if self.decay else 1.0)

    def kept_epoch(self, losses: list[dict[str, float]]) -> int:
        """Return the epoch whose weights training keeps, from 1: the best with `patience`, and else the last good."""
        good = losses[:-1] if diverged_epoch(losses) else losses
        return len(good) - (0 if self.patience is None else _stale(good))

    def is_over(self, losses: list[dict[str, float]], clock: Clock) -> bool:
        """Return whether the epochs, the patience or the time has run out, or the training has diverged."""
        if diverged_epoch(losses):
            return True
        out_of_patience = self.patience is not None and _stale(losses) >= self.patience
        return len(losses) >= self.epochs or out_of_patience or clock.spent >= 1


class Checkpoint(NamedTuple):
    """The file that training state is saved to after each epoch, and a key that identifies the data and settings."""

    path: Path
    key: str  # of the data and settings; a checkpoint with another key is ignored


def pick_device(name: str) -> torch.device:
    """Return the named device. `auto` is the accelerator, if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    if name != "cpu" and (accelerator is None or accelerator.type != name.partition(":")[0]):
        raise ConfigError(f"device={name} is not available here; use device=auto or device=cpu")
    return torch.device(name)


def train_network(
    network: nn.Module,
    rows: int,
    batch_loss: Callable[[Any, float], torch.Tensor],
    validation_loss: Callable[[], float],
    schedule: Schedule,
    seed: int,
    checkpoint: Checkpoint | None = None,
    muon_weights: Sequence[nn.Parameter] = (),
    before_epoch: Callable[[int], None] = lambda _epoch: None,
    make_batch: Callable[[NDArray[np.int64]], Any] = lambda rows: rows,
    batches_ahead: int = 0,
    clock: Clock | None = None,
) -> list[dict[str, float]]:
    """Train a network in place, and return each epoch's training and validation loss.

    `make_batch` builds a batch from row numbers. `batch_loss` gets that batch and the training progress, from 0 to 1.
    A background thread keeps `batches_ahead` batches ready, so `make_batch` must not use the device: Apple's GPU is
    not thread-safe. Muon trains `muon_weights`, and Adam the rest. Pass a `clock` to record or replay the timing.

    If an epoch diverges, training stops and keeps the previous epoch's weights, or with `patience` the best epoch's.
    On a CPU and without a time limit, a resumed run ends exactly where an uninterrupted one would.
    """
    optimisers = _optimisers(network, muon_weights)
    weights = list(network.parameters())
    # Clipping all gradients in one call is faster. torch doesn't do so on a CPU unless asked, and Apple's GPU can't.
    foreach = True if weights[0].device.type == "cpu" else None
    losses: list[dict[str, float]] = []
    best = copy.deepcopy(network.state_dict())  # without early stopping, the last good epoch counts as the best
    clock = clock or Clock(schedule.minutes)
    spans = _batch_spans(network, rows, schedule.batch_size)
    if checkpoint and (saved := _load(checkpoint)):
        network.load_state_dict(saved["network"])
        for optimiser, its_state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(its_state)
        losses = saved["losses"]
        best = saved["best"]
        torch.set_rng_state(saved["random"])
        clock.resume(Timeline(**saved["timeline"]), saved["steps"], saved["seconds"], epoch=len(losses))
        say(f"Resuming from the checkpoint after epoch {len(losses)}.")

    while not schedule.is_over(losses, clock):
        epoch = len(losses)
        before_epoch(epoch)
        total = torch.zeros((), device=weights[0].device)  # reading it at each batch would wait for the device
        seen = 0
        order = np.random.default_rng([seed, epoch]).permutation(rows)
        network.train()
        tasks = (partial(make_batch, order[start:stop]) for start, stop in spans)
        batches = prefetched(tasks, batches_ahead) if batches_ahead else (task() for task in tasks)
        with closing(batches), repeatable(weights[0].device), progress_bar(f"epoch {epoch + 1}", rows, " rows") as bar:
            for (start, stop), batch in zip(spans, batches, strict=True):
                progress = max((epoch + start / rows) / schedule.epochs, clock.spent)
                size = stop - start
                loss = batch_loss(batch, progress)
                network.zero_grad()
                torch.autograd.backward(loss)
                if schedule.clip:
                    nn.utils.clip_grad_norm_(weights, schedule.clip, foreach=foreach)
                for optimiser in optimisers:
                    optimiser.param_groups[0]["lr"] = schedule.rate(progress)
                    optimiser.step()
                total += loss.detach() * size
                seen += size
                bar.update(size)
                clock.count_step()
                if clock.spent >= 1:
                    break
        network.eval()
        # A validation loss that counts mistakes, as the player's does, would be finite even with NaN for weights.
        has_finite_weights = all(weight.isfinite().all() for weight in weights)
        validation = validation_loss() if has_finite_weights else math.nan
        losses.append({"train": total.item() / seen, "validation": validation})
        if math.isfinite(schedule.minutes):
            losses[-1]["minutes"] = clock.seconds / 60
        if diverged_epoch(losses) == 1:
            raise ConfigError("training diverged in its first epoch, so there is none to keep; lower the learning_rate")
        if not diverged_epoch(losses) and (schedule.patience is None or _stale(losses) == 0):
            best = copy.deepcopy(network.state_dict())
        if checkpoint:
            state = {"network": network.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
            timing = {"timeline": asdict(clock.timeline), "steps": clock.steps, "seconds": clock.seconds}
            _save(checkpoint, **state, **timing, best=best, losses=losses, random=torch.get_rng_state())

    network.load_state_dict(best)
    network.eval()
    return losses


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Make CUDA use deterministic kernels inside the `with` block. torch warns if an operation has no such kernel."""
    if device.type != "cuda":
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS reads it when it is first used
    mode = torch.get_deterministic_debug_mode()
    benchmark = torch.backends.cudnn.benchmark
    torch.set_deterministic_debug_mode(mode or "warn")
    torch.backends.cudnn.benchmark = False  # it would choose kernels by timing them
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        torch.backends.cudnn.benchmark = benchmark


def _batch_spans(network: nn.Module, rows: int, batch_size: int) -> list[tuple[int, int]]:
    """Return each batch's start and stop. BatchNorm can't take one row, so a lone last row joins the batch before."""
    starts = list(range(0, rows, batch_size))
    has_batch_norm = any(hasattr(layer, "running_mean") for layer in network.modules())
    if has_batch_norm and rows > batch_size and rows % batch_size == 1:
        starts.pop()
    return list(pairwise([*starts, rows]))


def _optimisers(network: nn.Module, muon_weights: Sequence[nn.Parameter]) -> list[torch.optim.Optimizer]:
    adam = torch.optim.Adam([p for p in network.parameters() if all(p is not w for w in muon_weights)], fused=True)
    return [adam, Muon(muon_weights)] if muon_weights else [adam]


def _stale(losses: list[dict[str, float]]) -> int:
    """Return how many epochs have passed since the best validation loss."""
    return len(losses) - 1 - int(np.argmin([epoch["validation"] for epoch in losses])) if losses else 0


def _save(checkpoint: Checkpoint, **state: Any) -> None:
    buffer = io.BytesIO()
    torch.save({"key": checkpoint.key, **state}, buffer)
    write_bytes(checkpoint.path, buffer.getvalue())


def _load(checkpoint: Checkpoint) -> dict[str, Any] | None:
    if not checkpoint.path.exists():
        return None
    saved: dict[str, Any] = torch.load(checkpoint.path, map_location="cpu", weights_only=True)
    if saved["key"] == checkpoint.key:
        return saved
    say("The checkpoint is for other data, settings or code, so training starts afresh.")
    return None
