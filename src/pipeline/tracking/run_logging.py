"""The MLflow logging that all kinds of run share: opening the run, and logging its settings, metrics and files."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import mlflow
import yaml
from mlflow.entities import RunInfo

from ...errors import TrackingError
from ...runtime.files import digest
from ...runtime.uris import redacted_override, redacted_settings
from ..config.schema import REPEAT_KEYS, RunSettings, decides_the_result, flat, key_of
from ..versions import code_version
from .store import connected

PARENT_TAG = "mlflow.parentRunId"
# Whether lower is better, for each logged value that is not a metric of `ensemble.metrics`.
LOWER_IS_BETTER = dict.fromkeys(("loss", "seconds", "minutes", "false_positives", "false_negatives"), True)
LOWER_IS_BETTER |= dict.fromkeys(("true_positives", "true_negatives", "skill"), False)

_UNNAMED_KEYS = ("experiment", "name", "solver.cluster")  # the first two are the name, and the last may hold a password
_LONGEST_NAME = 200
_LONGEST_RUN_NAME = 250  # the width of MLflow's column, which every database but SQLite enforces


@contextmanager
def tracked_run(config: RunSettings, role: str) -> Iterator[str]:
    """Open an MLflow run, and yield its experiment's id.

    The run ends as FINISHED if the block succeeds, as KILLED after a signal, and as FAILED after an exception.
    """
    settings = redacted_settings(config.model_dump(mode="json", exclude={"overrides"}))
    recipe = {key: value for key, value in config.deciding_settings().items() if key not in REPEAT_KEYS}
    tags = {
        "role": role,
        "code_version": code_version(),
        "overrides": " ".join(redacted_override(text) for text in config.overrides if "tracking.uri" not in text),
        "recipe": digest(redacted_settings(recipe))[:12],
    } | ({"group": config.tracking.group} if config.tracking.group else {})
    experiment_name = _experiment_name(config)
    with connected(config.tracking.uri, "create") as client:
        experiment = client.experiment_for(experiment_name)
        name = run_name(config)
        info = mlflow.start_run(experiment_id=experiment, run_name=name, nested=True, tags=tags).info
        try:
            if PARENT_TAG in client.get_run(info.run_id).data.tags:  # the caller has a run of its own open
                client.delete_tag(info.run_id, PARENT_TAG)
            # A search may change a member's values, and MLflow can't change a parameter. So those are logged last.
            mlflow.log_params(loggable(flat({key: value for key, value in settings.items() if key != "members"})))
            # `log_dict` would sort the keys, and a seed's levels depend on the order of a mix.
            mlflow.log_text(yaml.safe_dump(settings, sort_keys=False), "config.yaml")
            yield experiment
        except BaseException as error:
            with suppress(Exception):  # the store may be what failed, and the first error says why
                _end_run(client, info, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        _end_run(client, info, "FINISHED")


def _experiment_name(config: RunSettings) -> str:
    """Return the experiment that the config names, or else the one that the caller set with `mlflow.set_experiment`."""
    callers = os.environ.get("MLFLOW_EXPERIMENT_ID")
    is_typed = any(override.lstrip("+").startswith("tracking.experiment=") for override in config.overrides)
    default = os.environ.get("MLFLOW_EXPERIMENT_NAME", "echochess")
    if not callers or is_typed or config.tracking.experiment != default:
        return config.tracking.experiment
    with suppress(TrackingError), connected(None) as client:  # the id may be left over from a store that has gone
        return str(client.get_experiment(callers).name)
    return config.tracking.experiment


def loggable(values: dict[str, Any], taken: Collection[str] = ()) -> dict[str, Any]:
    """Return `values` with the keys renamed that MLflow would refuse, such as "scale (z)", or that are in `taken`."""
    renamed: dict[str, Any] = {}
    for key, value in values.items():
        name = re.sub(r"[^\w. -]|^\.", "_", key)[:_LONGEST_NAME]
        while name in taken or name in renamed:
            name = f"model.{name}"
        renamed[name] = value
    return renamed


def run_name(config: RunSettings, member: str = "") -> str:
    """Name a run, or one of its members, with the overrides that shaped it. A long name loses its middle."""
    name = f"{config.name}/{member}" if member else config.name
    overrides = [_in_short(redacted_override(text)) for text in config.overrides if _shapes_the_result(text)]
    whole = " ".join(filter(None, [name, config.tracking.label, *overrides]))
    if len(whole) <= _LONGEST_RUN_NAME:
        return whole
    half = (_LONGEST_RUN_NAME - len("...")) // 2
    return f"{whole[:half]}...{whole[-half:]}"


def _shapes_the_result(override: str) -> bool:
    key = key_of(override)
    return decides_the_result(key) and key not in _UNNAMED_KEYS and not key.startswith(("hydra", "report."))


def _in_short(override: str) -> str:
    """Return an override without its quotes, and without the folders of a file that it names."""
    key, equals, value = override.partition("=")
    value = value.strip("'\"")
    return f"{key}{equals}{Path(value).name if key.endswith('path') else value}"


def _end_run(client: mlflow.MlflowClient, info: RunInfo, status: str) -> None:
    mlflow.end_run(status)
    for child in client.search_runs([info.experiment_id], f"tags.`{PARENT_TAG}` = '{info.run_id}'"):
        client.set_terminated(child.info.run_id, status)


def active_run_id() -> str:
    """Return the id of the run that `tracked_run` has open."""
    run = mlflow.active_run()
    assert run is not None, "publish runs inside tracked_run"
    return str(run.info.run_id)


def log_results(report: dict[str, Any], metrics: dict[str, float], artifacts: Iterable[Path]) -> None:
    """Log a run's report, its main metrics and its artifact files to the active MLflow run."""
    mlflow.log_params({"data_hash": report["data_hash"], **flat({"rows": report["rows"], "splits": report["splits"]})})
    mlflow.log_metrics(metrics)
    mlflow.log_dict(report, "report.json")
    log_files(artifacts)


def log_files(paths: Iterable[Path]) -> None:
    """Add files or folders to the open run."""
    for path in paths:
        mlflow.log_artifact(str(path))


def log_losses(epochs: list[dict[str, float]]) -> None:
    """Log the losses, with one step for each epoch."""
    for epoch, losses in enumerate(epochs, start=1):
        mlflow.log_metrics(epoch_metrics(losses), step=epoch)


def epoch_metrics(losses: dict[str, float]) -> dict[str, float]:
    """Rename an epoch's values for MLflow: `train_loss`, `validation_loss`, and `minutes` if training is timed."""
    return {name if name == "minutes" else f"{name}_loss": value for name, value in losses.items()}
