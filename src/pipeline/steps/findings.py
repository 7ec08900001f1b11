"""The parts of `evaluate` that every target shares: the common fields of the report, and the result files."""

from typing import Any

from ...models.losses import divergence_warnings
from ...runtime.files import write_bytes, write_json
from .. import layout
from ..config.schema import Config
from ..config.unused_settings import unused_settings
from ..evaluation.report import Report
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
        "target": config.data.target,
        "test_hash": dataset.splits.test.digest(),
        "splits": dataset.splits.sizes(),
        "features": config.features,
        "prefilter": config.prefilter,
        "warnings": divergence_warnings(losses) + unused_settings(config),
    }


def write_findings(report: Report, plots: dict[str, bytes], page: str, workspace: Workspace) -> None:
    """Write metrics.json, report.html, and each plot as a PNG file."""
    write_json(workspace.root / layout.METRICS, report.headline())
    write_bytes(workspace.root / layout.REPORT_HTML, page.encode())
    folder = workspace.root / layout.PLOTS
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.png"):  # from an interrupted run with other settings
        stale.unlink()
    for name, picture in plots.items():
        write_bytes(folder / f"{name}.png", picture)
