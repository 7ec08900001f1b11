"""Fits a model to labelled positions."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ...models.torch_loop import Checkpoint, Schedule, train_network
from .inputs.encodings import ENCODINGS
from .inputs.positions import Chances, Pieces, Turns, colours_swapped, mirrored
from .labels.dataset import Dataset
from .networks import Regressor

_SCORING_BATCH = 1024


def fit(
    model: Regressor,
    splits: dict[str, Dataset],
    seed: int,
    device: torch.device,
    minutes: float,
    checkpoint: Checkpoint | None = None,
) -> tuple[nn.Module, list[dict[str, float]]]:
    """Train a chess evaluation model. Return the network from its best epoch, on the CPU, and each epoch's losses."""
    torch.manual_seed(seed)
    network = model.build().to(device)
    train = splits["train"]
    validation = splits["validation"]

    def loss(pieces: Pieces, turns: Turns, chances: Chances) -> torch.Tensor:
        inputs = torch.from_numpy(ENCODINGS[model.encoding](pieces, turns))
        targets = torch.from_numpy(np.where(turns, chances, 1 - chances) if model.for_the_mover else chances)
        return model.loss(network(inputs.to(device)), targets.to(device))

    def batch_loss(rows: NDArray[np.int64], _progress: float) -> torch.Tensor:
        batch = _batch(train, rows)
        return loss(*(reflected(*batch, np.random.default_rng(rows[:4])) if model.symmetries else batch))

    def validation_loss() -> float:
        parts = np.array_split(np.arange(len(validation.games)), 1 + len(validation.games) // _SCORING_BATCH)
        with torch.no_grad():
            return float(np.mean([loss(*_batch(validation, rows)).item() for rows in parts]))

    schedule = Schedule(
        model.epochs,
        model.batch_size,
        model.learning_rate,
        decay=True,
        patience=model.epochs,
        warm_up=0.01,
        minutes=minutes,
    )
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear) and model.muon]
    matrices = [weight for layer in layers[:-1] for weight in layer.parameters() if weight.ndim == 2]
    losses = train_network(network, len(train.games), batch_loss, validation_loss, schedule, seed, checkpoint, matrices)
    return network.cpu(), losses


def reflected(
    pieces: Pieces, turns: Turns, chances: Chances, random: np.random.Generator
) -> tuple[Pieces, Turns, Chances]:
    """Augment a batch: mirror each position with probability 0.5, and independently swap its colours with the same."""
    is_mirrored, is_swapped = random.random((2, len(pieces))) < 0.5
    pieces = np.where(is_mirrored[:, np.newaxis], mirrored(pieces), pieces)
    pieces = np.where(is_swapped[:, np.newaxis], colours_swapped(pieces), pieces)
    return pieces, turns ^ is_swapped, np.where(is_swapped, 1 - chances, chances)


def _batch(data: Dataset, rows: NDArray[np.int64]) -> tuple[Pieces, Turns, Chances]:
    return data.pieces[rows], data.white_to_move[rows], data.chances[rows]
