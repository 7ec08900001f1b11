"""The interface of the study's two models, and their file: settings as JSON and weights as safetensors, in a zip."""

import json
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load, save
from torch import nn

from ...errors import BundleError
from ...files import replacing
from ...models.torch_loop import Checkpoint
from .game import Choices, Game
from .plies import Plies, Scores
from .records import Record

FORMAT_VERSION = 1


class Lesson(NamedTuple):
    train: Sequence[Record]
    validation: Sequence[Record]
    seed: int
    device: torch.device
    minutes: float
    checkpoint: Checkpoint | None = None


@dataclass
class Policy(ABC):
    """Subclasses are dataclasses whose fields are their hyperparameters."""

    def __post_init__(self) -> None:
        self.network = nn.Module()

    @abstractmethod
    def build(self, description: Any = None) -> Any:
        """Make `network`. Returns the JSON that makes the same one again with no download."""

    @abstractmethod
    def fit(self, lesson: Lesson) -> list[dict[str, float]]:
        """Returns each epoch's losses."""

    @abstractmethod
    def score_record(self, record: Record, plies: Plies, choices: Choices) -> Scores:
        """Score every legal move at every ply of a game."""

    @abstractmethod
    def score_moves(self, game: Game) -> Scores:
        """Score `game.legal_moves`."""


def save_policy(path: Path, policy: Policy, description: Any, card: dict[str, Any]) -> None:
    manifest = {"study": "xiangqi", "format_version": FORMAT_VERSION, "model": type(policy).__name__}
    manifest |= {"parameters": asdict(policy), "network": description, **card}
    weights = {name: tensor.cpu().clone() for name, tensor in policy.network.state_dict().items()}
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
        archive.writestr("weights.safetensors", save(weights))


def load_policy(path: Path) -> Policy:
    from .gpt import MoveGpt
    from .position_net import PositionNet

    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest.get("study") != "xiangqi":
                raise BundleError(f"{path} is not a Xiangqi model")
            if manifest["format_version"] > FORMAT_VERSION:
                raise BundleError(f"{path} has a newer format than this release reads; upgrade echochess")
            policy: Policy = {"MoveGpt": MoveGpt, "PositionNet": PositionNet}[manifest["model"]](
                **manifest["parameters"]
            )
            policy.build(manifest["network"])
            policy.network.load_state_dict(load(archive.read("weights.safetensors")))
    except (BundleError, ImportError, FileNotFoundError):
        raise
    except Exception as error:  # zipfile, json, safetensors and torch each have their own
        raise BundleError(f"{path} is damaged, or not a Xiangqi model ({error})") from error
    policy.network.eval()
    return policy
