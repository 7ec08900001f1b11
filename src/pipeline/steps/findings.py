"""The fields of the report that `evaluate` fills in the same way for every target."""

from typing import Any

from ...models.losses import divergence_warnings
from ..config.schema import Config
from ..config.unused_settings import unused_settings
from ..training.trained import TrainedMembers
from ..versions import code_version
from ..workspace import Workspace
from .dataset import Dataset
from .ingest import IngestedData


def about_the_run(
    config: Config, data: IngestedData, dataset: Dataset, members: TrainedMembers, workspace: Workspace
) -> dict[str, Any]:
    """Return the fields of a `Report` that don't depend on any measurement."""
    losses = {name: member.losses for name, member in members.members.items()}
    return dict(data.provenance) | {
        "run_id": workspace.run_id,
        "name": config.name,
        "seed": config.seed,
        "code_version": code_version(),
        "rules": config.rule_set,
        "target": config.data.target,
        "test_hash": dataset.splits.test.digest(),
        "splits": dataset.splits.sizes(),
        "features": config.features,
        "prefilter": config.prefilter,
        "warnings": divergence_warnings(losses) + unused_settings(config),
    }
