"""Saves and loads a trained Xiangqi model as a bundle: a zip with its settings and its safetensors weights."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load, save

from ...bundle.archive import Kind, open_archive, write_archive
from .gpt import MoveGpt
from .policy import Policy
from .position_net import PositionNet

XIANGQI = Kind("xiangqi", "a Xiangqi model", version=1)

_WEIGHTS = "weights.safetensors"
_POLICIES: dict[str, type[Policy]] = {"MoveGpt": MoveGpt, "PositionNet": PositionNet}


def save_policy(path: Path, policy: Policy, description: Any, card: dict[str, Any]) -> None:
    """Write a model to a bundle file. `description` is what its `build` returned, and `card` is extra metadata."""
    manifest = {"model": type(policy).__name__, "parameters": asdict(policy), "network": description, **card}
    weights = {name: tensor.cpu().clone() for name, tensor in policy.network.state_dict().items()}
    write_archive(path, XIANGQI, manifest, {_WEIGHTS: save(weights)})


def load_policy(path: Path) -> Policy:
    """Load a Xiangqi model from its bundle file. Raise `BundleError` if that is damaged, too new or of another kind."""
    with open_archive(path, XIANGQI) as archive:
        weights = archive.read(_WEIGHTS)
        policy = _POLICIES[archive.manifest["model"]](**archive.manifest["parameters"])
        policy.build(archive.manifest["network"])
        policy.network.load_state_dict(load(weights))
    policy.network.eval()
    return policy
