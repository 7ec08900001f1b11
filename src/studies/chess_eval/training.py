"""Fits a model to labelled positions."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ...models.torch_loop import Checkpoint, Schedule, train_network
from .dataset import Dataset
from .encodings import ENCODINGS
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
    """The network of the best epoch, on the CPU, and each epoch's losses."""
    torch.manual_seed(seed)
    network = model.build().to(device)
    train = splits["train"]
    validation = splits["validation"]

    def loss(data: Dataset, rows: NDArray[np.int64]) -> torch.Tensor:
        turns = data.white_to_move[rows]
        chances = data.chances[rows]
        inputs = torch.from_numpy(ENCODINGS[model.encoding](data.pieces[rows], turns))
        targets = torch.from_numpy(np.where(turns, chances, 1 - chances) if model.for_the_mover else chances)
        return model.loss(network(inputs.to(device)), targets.to(device))

    def validation_loss() -> float:
        parts = np.array_split(np.arange(len(validation.games)), 1 + len(validation.games) // _SCORING_BATCH)
        with torch.no_grad():
            return float(np.mean([loss(validation, rows).item() for rows in parts]))

    schedule = Schedule(
        model.epochs,
        model.batch_size,
        model.learning_rate,
        decay=True,
        patience=model.epochs,
        warm_up=0.01,
        minutes=minutes,
    )
    losses = train_network(
        network, len(train.games), lambda rows, _: loss(train, rows), validation_loss, schedule, seed, checkpoint
    )
    return network.cpu(), losses
