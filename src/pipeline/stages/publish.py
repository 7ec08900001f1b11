"""The last stage: logs everything to the active MLflow run, and writes the reports."""

from pathlib import Path

import pandas as pd

from ...features.sets import find_features
from ...models.losses import divergence_warnings
from ...runtime.files import write_bytes, write_json
from .. import artifacts
from ..config.schema import Config
from ..config.unused_settings import unused_settings
from ..engine.artifact import Files
from ..engine.fingerprint import code_version
from ..engine.stage import stage
from ..evaluation.scored import load_held_out
from ..reporting.page import render_report, render_win_rates
from ..tracking import ensemble_logging, model_logging, run_logging

_TABLES = (artifacts.SCORES, artifacts.MISTAKES)
_RESULTS = (artifacts.BUNDLE, artifacts.PREDICTIONS, artifacts.PLOTS)


@stage(
    settings="all",
    inputs=[
        artifacts.DATA,
        artifacts.OWN_COLUMNS,
        artifacts.WIDENED["test"],
        artifacts.MEMBERS,
        artifacts.EVALUATION,
        *_TABLES,
        *_RESULTS,
    ],
    outputs=[artifacts.REPORT_HTML, artifacts.REPORT],
    cached=False,
)
def publish(config: Config, files: Files) -> None:
    """Write report.html, log the run, and end with report.json, which marks the run as finished."""
    evaluation = files.read(artifacts.EVALUATION)
    losses = {name: member.losses for name, member in files.read(artifacts.MEMBERS).members.items()}
    about = {
        "run_id": run_logging.active_run_id(),
        "name": config.name,
        "seed": config.seed,
        "code_version": code_version(),
        "warnings": evaluation.warnings + divergence_warnings(losses) + unused_settings(config),
    }
    report = evaluation.model_copy(update=about)
    plots = files.path(artifacts.PLOTS)
    if report.target == "win_rate":
        page = render_win_rates(report, plots)
    else:
        scored = load_held_out(files.path(artifacts.PREDICTIONS))["test"]
        page = render_report(report, plots, files.read(artifacts.WIDENED["test"]), scored)
    write_bytes(files.path(artifacts.REPORT_HTML), page.encode())

    # A user's own cells may name people, so they stay out of MLflow. Those of a rejected row could be any of them.
    findings = [path for path in artifacts.DATA.contents(files.root) if path.stem.endswith("disagreements")]
    own = len(files.read(artifacts.OWN_COLUMNS).names)
    tables = [_without_last_columns(files.path(table), own, files.scratch) for table in _TABLES]
    logged = [*map(files.path, (artifacts.REPORT_HTML, *_RESULTS)), *tables, *findings]
    ensemble_logging.log_ensemble(config, report, files.read(artifacts.MEMBERS).members, filter(Path.exists, logged))
    model_logging.log_model(files.path(artifacts.BUNDLE), find_features(config.features).source, report.target)
    write_json(files.path(artifacts.REPORT), report.model_dump(mode="json"))


def _without_last_columns(table: Path, count: int, folder: Path) -> Path:
    if not count:
        return table
    cells = pd.read_csv(table, dtype=str, na_filter=False)
    write_bytes(folder / table.name, cells.iloc[:, :-count].to_csv(index=False, lineterminator="\n").encode())
    return folder / table.name
