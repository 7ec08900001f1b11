"""The last step: logs the run to MLflow, and writes report.html and report.json."""

from pathlib import Path
from typing import Any

import pandas as pd

from ...features.sets import find_features
from ...runtime.files import write_bytes, write_json
from .. import layout
from ..config.schema import Config
from ..reporting.summary import Evaluation
from ..tracking import ensemble_logging, model_logging, run_logging
from ..training.trained import TrainedMembers
from ..workspace import Workspace
from .ingest import IngestedData

_FINDINGS = ("disagreements.csv", "extra_disagreements.csv")


def publish(
    config: Config, data: IngestedData, members: TrainedMembers, evaluation: Evaluation, workspace: Workspace
) -> dict[str, Any]:
    """Log the run to MLflow if it has a run there, and write the reports. Return the content of report.json."""
    workspace.begin("publish")
    root = workspace.root
    if workspace.run_id:
        # The user's own columns may name people, so they stay out of MLflow. So does rejects.csv, for that reason.
        own_columns = len(data.own_columns.names)
        tables = [root / layout.SCORES, root / layout.MISTAKES]
        files = [_without_last_columns(table, own_columns, workspace.scratch) for table in tables]
        files += [root / name for name in (layout.BUNDLE, layout.PREDICTIONS, layout.OPERATING_POINTS)]
        files += [root / layout.DATA / name for name in _FINDINGS]
        ensemble_logging.log_ensemble(config, evaluation, members.members, filter(Path.exists, files))
        first, *others = members.members
        name = "ensemble" if others else first
        model_logging.log_model(name, root / layout.BUNDLE, find_features(config.features).source, config.data.target)

    plots = evaluation.wait_for_plots()  # last of all, which gives them the most time
    _write_plots(root / layout.PLOTS, plots)
    write_bytes(root / layout.REPORT_HTML, evaluation.page(plots).encode())
    if workspace.run_id:
        run_logging.log_files([root / layout.REPORT_HTML, root / layout.PLOTS])
    report = evaluation.report.model_dump(mode="json")
    write_json(root / layout.REPORT, report)  # this marks the run as finished
    return report


def _write_plots(folder: Path, plots: dict[str, bytes]) -> None:
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.png"):  # from an interrupted run with other settings
        stale.unlink()
    for name, picture in plots.items():
        write_bytes(folder / f"{name}.png", picture)


def _without_last_columns(table: Path, count: int, folder: Path) -> Path:
    """Return a copy of a table in `folder`, with its last columns cut off. If `count` is 0, return the table."""
    if not count:
        return table
    cells = pd.read_csv(table, dtype=str, na_filter=False)
    write_bytes(folder / table.name, cells.iloc[:, :-count].to_csv(index=False, lineterminator="\n").encode())
    return folder / table.name
