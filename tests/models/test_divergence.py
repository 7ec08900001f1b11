"""A network that diverges keeps its last good epoch, and the run says so."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch

from echochess import train
from echochess.errors import ConfigError
from echochess.models.base import Examples, Task
from echochess.models.player.model import Player
from echochess.models.torch_loop import Checkpoint, Schedule, train_network
from tests.support import QUICKLY


def trained_bias(validation_losses, patience, checkpoint=None):
    """The bias that training leaves, and the bias after each epoch."""
    network = torch.nn.Linear(1, 1)
    biases = []

    def validation_loss():
        biases.append(network.bias.item())
        return validation_losses[len(biases) - 1]

    schedule = Schedule(epochs=9, batch_size=1, learning_rate=0.1, patience=patience)
    train_network(network, 1, lambda *_: network.bias.sum(), validation_loss, schedule, 0, checkpoint)
    return network.bias.item(), biases


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize(("patience", "kept"), [(5, 0), (None, 1)])
def test_training_stops_and_keeps_a_good_epoch_even_if_resumed(bad, patience, kept):
    checkpoint = Checkpoint(Path("checkpoint"), "key")
    bias, biases = trained_bias([0.3, 0.4, bad], patience, checkpoint)
    assert (bias, len(biases)) == (biases[kept], 3)
    assert trained_bias([], patience, checkpoint) == (bias, [])


def test_with_no_good_epoch_there_is_no_model():
    with pytest.raises(ConfigError, match="diverged in its first epoch"):
        trained_bias([math.nan], patience=None)


def wild_after(monkeypatch, share):
    """Makes the learning rate infinite once this share of the training is done."""
    monkeypatch.setattr(Schedule, "rate", lambda _, progress: 0.001 if progress < share else math.inf)


@pytest.mark.parametrize("teacher", ["solver", "self"])
def test_a_player_that_diverges_still_plays(teacher, levels, monkeypatch):
    wild_after(monkeypatch, 1 / 3)
    examples = Examples(levels.boards[:100], np.zeros((100, 0)), levels.labels[:100])
    sizes = {"own_levels": 20, "squad_levels": 0, "tight_levels": 0, "epoch_positions": 320, "batch_size": 32}
    player = Player(teacher, tries=1, width=8, layers=1, epochs=3, **sizes)
    losses = player.fit(Task(examples, examples, (), seed=0)).losses
    assert [math.isnan(epoch["validation"]) for epoch in losses] == [False, True]
    scores = player.score(examples.boards, examples.table)
    assert np.isfinite(scores).all()
    assert scores.max() == 1


UNSTABLE = """
import dataclasses, math, torch
from echochess.models.network import Network
from echochess.models.torch_loop import Schedule

class WildAfterOneEpoch(Schedule):
    def rate(self, progress):
        return 0.01 if progress < 1 / 3 else math.inf

@dataclasses.dataclass
class Unstable(Network):
    def build(self, task):
        return torch.nn.Linear(len(task.columns), 1), WildAfterOneEpoch(3, 256, 0.01)
"""


def test_a_run_warns_of_a_diverged_member(shared_cache, capsys, monkeypatch):
    Path("unstable_network.py").write_text(UNSTABLE)
    monkeypatch.syspath_prepend(Path.cwd())
    member = "+members.wobbly._target_=unstable_network.Unstable"
    result = train("+experiment=smoke", "model=rule", member, *QUICKLY, shared_cache)
    assert "wobbly diverged in epoch 2" in " ".join(result.report["warnings"])
    assert "wobbly diverged in epoch 2" in capsys.readouterr().err
