"""Logs an Echo Chess run to MLflow, with a child run for each search trial and, if there are several, each member."""

import json
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunInfo
from mlflow.types import ColSpec, Schema

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...ensemble.targets import describe_task
from ..config.schema import Config, flat
from ..evaluation.report import Report
from ..reporting.summary import Evaluation
from ..reporting.text import aligned
from ..training.trained import TrainedMember
from .run_logging import PARENT_TAG, active_run_id, epoch_metrics, log_results, loggable, run_name
from .store import COMPARABLE_TAG, comparable_key

_SHARED_SETTINGS = {"seed", "rules", "features", "prefilter", "resampler", "augment"}
_LEADERBOARD_ROWS = 21  # MLflow limits the length of a description


def log_ensemble(
    config: Config, evaluation: Evaluation, fitted: dict[str, TrainedMember], artifacts: Iterable[Path]
) -> None:
    """Log a run and its ensemble members to MLflow. All use the same metric names, so the UI can compare them."""
    report = evaluation.report
    client = mlflow.MlflowClient()
    parent = client.get_run(active_run_id()).info
    tags = {"data_hash": report.data_hash, "test_hash": report.test_hash, "labels": str(report.labels["description"])}
    tags["task"] = describe_task(report.target, report.rules)
    dataset = _dataset(config, report)

    seconds = sum(member.fit_seconds for member in fitted.values())
    log_results(report.model_dump(mode="json"), report.headline() | {"time_fit_seconds": seconds}, artifacts)
    client.log_inputs(parent.run_id, [dataset])
    mlflow.set_tags(
        tags
        | {
            COMPARABLE_TAG: comparable_key(report.model_dump(mode="json")),
            "mlflow.note.content": _description(evaluation),
        }
    )
    # These are the values that were fitted with, which a search may have changed from the config's.
    parameters = {name: member.parameters for name, member in fitted.items()}
    mlflow.log_params(loggable(flat({"levels": report.kind, "members": parameters})))

    if len(fitted) == 1:
        ((name, only),) = fitted.items()
        _log_fit(client, parent, name, only, taken=client.get_run(parent.run_id).data.params)
        return
    settings = flat(config.model_dump(mode="json", include=_SHARED_SETTINGS)) | {"levels": report.kind}
    for name, member in fitted.items():
        child_tags = tags | {PARENT_TAG: parent.run_id, "role": "member", "member": name}
        child = client.create_run(parent.experiment_id, tags=child_tags, run_name=run_name(config, name)).info
        client.log_inputs(child.run_id, [dataset])
        threshold = report.members[name].threshold
        costs = {"time_fit_seconds": member.fit_seconds} | ({} if threshold is None else {"threshold": threshold})
        client.log_batch(child.run_id, _at_step(report.headline(name) | costs, 0), _parameters(settings))
        _log_fit(client, child, name, member, taken=settings)


def _log_fit(
    client: mlflow.MlflowClient, run: RunInfo, name: str, member: TrainedMember, taken: Collection[str]
) -> None:
    """Log a member's hyperparameters (with no prefix), its loss in each epoch and its search trials to MLflow."""
    metrics = []
    for epoch, losses in enumerate(member.losses, start=1):
        metrics += _at_step(epoch_metrics(losses), epoch)
    client.log_batch(run.run_id, metrics, _parameters(loggable(member.parameters, taken)))
    for number, trial in enumerate(member.trials):
        _log_trial(client, run, f"{name} trial {number}", trial)


def _log_trial(client: mlflow.MlflowClient, member: RunInfo, name: str, trial: dict[str, Any]) -> None:
    tags = {PARENT_TAG: member.run_id, "role": "trial"}
    run_id = client.create_run(member.experiment_id, tags=tags, run_name=name).info.run_id
    parameters = dict(trial)
    result = {"search_roc_auc": parameters.pop("validation_roc_auc")}
    client.log_batch(run_id, _at_step(result, 0), _parameters(loggable(parameters)))
    client.set_terminated(run_id)


def _at_step(values: dict[str, float], step: int) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(key, float(value), now, step) for key, value in values.items()]


def _parameters(values: dict[str, Any]) -> list[Param]:
    return [Param(key, str(value)) for key, value in values.items()]


def _dataset(config: Config, report: Report) -> DatasetInput:
    """Describe the run's data to MLflow. The digest is our own, since MLflow's looks at only some of the rows."""
    columns = Schema([ColSpec("string", FEN_COLUMN), ColSpec("boolean", LABEL_COLUMN)])
    path = config.data.path
    source = {"uri": str(Path(path).expanduser().resolve())} if path else {"tags": {"seed": config.data.seed}}
    dataset = Dataset(
        name=report.source,
        digest=report.data_hash[:12],
        source_type="local" if path else "code",
        source=json.dumps(source),
        schema=json.dumps({"mlflow_colspec": columns.to_dict()}),
        profile=json.dumps({"num_rows": report.rows["kept"], "unsolvable": report.unsolvable}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def _description(evaluation: Evaluation) -> str:
    report, summary = evaluation.report, evaluation.summary
    paragraphs = [
        f"**{summary.headline}**",
        *(f"{label}: {text}" for label, text in summary.findings.items()),
        *(f"**Warning:** {warning}" for warning in report.warnings[:5]),
        *("\n".join(["```", *aligned(table[:_LEADERBOARD_ROWS]), "```"]) for table in summary.tables[:1]),
    ]
    return "\n\n".join(paragraphs)
