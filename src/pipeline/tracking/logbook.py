"""What a run writes to MLflow. The ensemble is the parent run, with a child for each member."""

import shutil
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Metric, Param
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from ...data.reader import FEN_COLUMN
from ...files import digest
from ..config import Config, RunSettings
from ..provenance import PACKAGE_FOLDER, code_version
from .store import connected, experiment_id, without_password

MODEL_NAME = "ensemble"
FAMILIES = "level_families.npz"

PYFUNC_NEEDS = ("mlflow", "numba", "numpy", "onnx", "onnxruntime", "pandas", "pydantic")
_PARENT_TAG = "mlflow.parentRunId"
_NOT_THE_RECIPE: dict[str, Any] = {
    "seed": True,
    "output_dir": True,
    "threads": True,
    "tracking": True,
    "split": {"fold"},
}


@contextmanager
def tracked_run(config: RunSettings) -> Iterator[None]:
    """The run ends as FINISHED only if the block does; as KILLED after a signal, and else as FAILED."""
    settings = config.model_dump(mode="json")
    settings["tracking"]["uri"] = config.tracking.uri and without_password(config.tracking.uri)
    tags = {
        "role": "ensemble" if isinstance(config, Config) else "study",
        "code_version": code_version(),
        "recipe": digest(config.model_dump(mode="json", exclude=_NOT_THE_RECIPE))[:12],  # equal across seeds and folds
    } | ({"group": config.tracking.group} if config.tracking.group else {})
    with connected(config.tracking.uri, create=True) as client:
        experiment = experiment_id(client, config.tracking.experiment)
        try:
            mlflow.set_experiment(experiment_id=experiment)
            mlflow.start_run(experiment_id=experiment, run_name=config.name, tags=tags)
            mlflow.log_params({key: value for key, value in _flat(settings).items() if ".search." not in key})
            mlflow.log_dict(settings, "config.yaml")
            yield
        except BaseException as error:
            with suppress(Exception):  # the store may be what failed, and the first error says why
                _end_run(client, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        _end_run(client, "FINISHED")


def _end_run(client: mlflow.MlflowClient, status: str) -> None:
    if run := mlflow.active_run():
        mlflow.end_run(status)
        for child in client.search_runs([run.info.experiment_id], f"tags.`{_PARENT_TAG}` = '{run.info.run_id}'"):
            client.set_terminated(child.info.run_id, status)


def active_run_id() -> str:
    run = mlflow.active_run()
    assert run is not None, "publish runs inside tracked_run"
    return str(run.info.run_id)


def log_results(report: dict[str, Any], parts: Iterable[str], artifacts: Iterable[Path]) -> None:
    """`parts` names the sections of the report that hold metrics."""
    mlflow.log_params({"data_hash": report["data_hash"], **_flat({"rows": report["rows"], "splits": report["splits"]})})
    mlflow.log_metrics(_metrics(report, parts))
    mlflow.log_dict(report, "report.json")
    for path in artifacts:
        mlflow.log_artifact(str(path))


def log_members(report: dict[str, Any], fitted: dict[str, Any]) -> None:
    mlflow.set_tags(_data_tags(report))
    client, now = mlflow.MlflowClient(), int(time.time() * 1000)
    parent = client.get_run(active_run_id()).info
    tags = {_PARENT_TAG: parent.run_id, "role": "member", **_data_tags(report)}
    for name, member in report["members"].items():
        child = client.create_run(parent.experiment_id, tags=tags, run_name=name).info.run_id
        figures = _metrics(member, ("validation", "test")) | {"threshold": member["threshold"]}
        metrics = [Metric(key, value, now, 0) for key, value in figures.items()]
        for epoch, losses in enumerate(fitted[name]["losses"], start=1):
            metrics += [Metric(f"{split}_loss", loss, now, epoch) for split, loss in losses.items()]
        for step, trial in enumerate(fitted[name]["trials"]):
            metrics += [Metric(f"search_{key}", value, now, step) for key, value in trial.items()]
        client.log_batch(child, metrics, [Param(key, str(value)) for key, value in fitted[name]["parameters"].items()])


def log_losses(epochs: list[dict[str, float]]) -> None:
    for epoch, losses in enumerate(epochs, start=1):
        mlflow.log_metrics({f"{split}_loss": loss for split, loss in losses.items()}, step=epoch)


def log_pyfunc(bundle: Path) -> None:
    """The bundle as an MLflow model. It carries this package's source, so it loads where that isn't installed."""
    outputs = {FEN_COLUMN: "string", "solvable": "boolean", "score": "double", "votes": "long", "reason": "string"}
    # No input schema: MLflow would enforce it, and then take either a table or a list, but not both.
    signature = ModelSignature(outputs=Schema([ColSpec(kind, name) for name, kind in outputs.items()]))
    # MLflow warns that there is no input example. Given one, it would compile the copied kernels to try it.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=UserWarning):
        # In an editable install the package's folder is called src, and conf lies beside it.
        code = Path(folder) / "echochess"
        for source, target in ((PACKAGE_FOLDER, code), (Path(str(resources.files("echochess.conf"))), code / "conf")):
            for path in source.rglob("*"):
                if path.is_file() and "__pycache__" not in path.parts:
                    copy = target / path.relative_to(source)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)  # without modes, which a read-only install would pass on
        mlflow.pyfunc.log_model(
            name=MODEL_NAME,
            python_model=str(code / "pipeline/tracking/pyfunc.py"),
            artifacts={"bundle": str(bundle)},
            code_paths=[str(code)],
            signature=signature,
            pip_requirements=[f"{name}=={metadata.version(name)}" for name in PYFUNC_NEEDS],
        )


def _data_tags(report: dict[str, Any]) -> dict[str, str]:
    return {
        "data_hash": report["data_hash"],
        "test_hash": report["test_hash"],
        "labels": report["labels"]["description"],
    }


def _metrics(report: dict[str, Any], parts: Iterable[str]) -> dict[str, float]:
    """Names such as test_fpr, test_fpr_low and test_fpr_high, alike for members and ensembles."""
    metrics = {}
    for part in parts:
        for name, value in report[part].items():
            if name.endswith("_interval"):
                stem = f"{part}_{name.removesuffix('_interval')}"
                metrics[f"{stem}_low"], metrics[f"{stem}_high"] = value
            else:
                metrics[f"{part}_{name}"] = value
    return metrics


def _flat(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
