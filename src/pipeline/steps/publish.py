"""The last step: logs the run to MLflow, and writes report.json."""

from pathlib import Path

import pandas as pd

from ...features.sets import find_features
from ...runtime.files import write_bytes, write_json
from .. import layout
from ..config.schema import Config
from ..reporting.summary import Evaluation
from ..tracking import ensemble_logging, model_logging
from ..training.trained import TrainedMembers
from ..workspace import Outcome, Workspace
from .ingest import IngestedData

_RESULTS = (layout.REPORT_HTML, layout.BUNDLE, layout.PREDICTIONS, layout.PLOTS)
_FINDINGS = ("disagreements.csv", "extra_disagreements.csv")


def publish(
    config: Config, data: IngestedData, members: TrainedMembers, evaluation: Evaluation, workspace: Workspace
) -> Outcome:
    """Log the run and its model, if it has an MLflow run. report.json comes last, and marks the run as finished."""
    report, summary = evaluation
    root = workspace.root
    if workspace.run_id:
        workspace.begin("publish")
        # The user's own columns may name people, so they stay out of MLflow. So does rejects.csv, for that reason.
        own_columns = len(data.own_columns.names)
        tables = [root / layout.SCORES, root / layout.MISTAKES]
        files = [_without_last_columns(table, own_columns, workspace.scratch) for table in tables]
        files += [root / name for name in _RESULTS] + [root / layout.DATA / name for name in _FINDINGS]
        ensemble_logging.log_ensemble(config, evaluation, members.members, filter(Path.exists, files))
        model_logging.log_model(root / layout.BUNDLE, find_features(config.features).source, report.target)
    content = report.model_dump(mode="json")
    write_json(root / layout.REPORT, content)
    return Outcome(content, summary.lines())


def _without_last_columns(table: Path, count: int, folder: Path) -> Path:
    """Return a copy of a table in `folder`, with its last columns cut off. If `count` is 0, return the table."""
    if not count:
        return table
    cells = pd.read_csv(table, dtype=str, na_filter=False)
    write_bytes(folder / table.name, cells.iloc[:, :-count].to_csv(index=False, lineterminator="\n").encode())
    return folder / table.name
