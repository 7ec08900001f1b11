"""What an ensemble writes to MLflow: a parent run, a child for each member, and under that one for each trial."""

import json
import shutil
import tempfile
import time
import warnings
from collections.abc import Iterable
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...ensemble.roc import LOW_FPR_RECALL
from ...runtime.source_code import reachable_files, source_file
from ..config.schema import Config, flat
from ..engine.fingerprint import PACKAGE_FOLDER
from ..evaluation.report import MemberResults, Report, Results
from ..reporting.summary import MEASURES, aligned, leaderboard_rows, step_rows
from ..training.trained import TrainedMember
from .run_logging import (
    MODEL_NAME,
    PARENT_TAG,
    PYFUNC_NEEDS,
    active_run_id,
    epoch_metrics,
    labelled,
    log_results,
    loggable,
    named_metrics,
)

_MEMBER_PARTS = ("validation", "test", "validation_own", "test_own")
_ENSEMBLE_PARTS = (*_MEMBER_PARTS, "prefilter_alone", "models_alone", "near_misses", "designed")
_SHARED_SETTINGS = {"seed", "features", "prefilter", "resampler", "augment"}


def log_ensemble(config: Config, report: Report, fitted: dict[str, TrainedMember], artifacts: Iterable[Path]) -> None:
    """Parents and members get the same names for metrics and parameters, so the UI can set any side by side."""
    client = mlflow.MlflowClient()
    parent = client.get_run(active_run_id()).info
    tags = {"data_hash": report.data_hash, "test_hash": report.test_hash, "labels": str(report.labels["description"])}
    dataset = _dataset(config, report)

    log_results(report.model_dump(mode="json"), _ENSEMBLE_PARTS, artifacts)
    client.log_inputs(parent.run_id, [dataset])
    mlflow.set_tags(tags | {"mlflow.note.content": _description(report)})
    mlflow.log_metrics(_headline(report) | _costs(fitted.values()))
    kinds = {f"other_kinds/{name}": _recall_and_fpr(figures) for name, figures in report.other_kinds.items()}
    mlflow.log_metrics(named_metrics(kinds, kinds))
    if len(fitted) == 1:
        (only,) = fitted.values()
        mlflow.log_params(loggable(only.parameters, taken=client.get_run(parent.run_id).data.params))

    settings = flat(config.model_dump(mode="json", include=_SHARED_SETTINGS))
    for name, member in fitted.items():
        child_tags = tags | {PARENT_TAG: parent.run_id, "role": "member", "member": name}
        child = client.create_run(parent.experiment_id, tags=child_tags, run_name=labelled(name, config)).info
        client.log_inputs(child.run_id, [dataset])
        metrics = _member_metrics(report.members[name], member)
        client.log_batch(child.run_id, metrics, _parameters(settings | loggable(member.parameters, taken=settings)))
        for number, trial in enumerate(member.trials):
            _log_trial(client, child, f"{name} trial {number}", trial)


def _headline(results: Results) -> dict[str, float]:
    """The UI groups some by their prefix and shows them first. Its charts round to two places, hence percent."""
    return {
        "headline/low_fpr_recall_pct": 100 * results.validation_wide[LOW_FPR_RECALL],
        "headline/skill_pct": 100 * results.validation_own["skill"],
        "headline/test_recall_pct": 100 * results.test_wide["recall"],
        "headline/test_fpr_pct": 100 * results.test_wide["fpr"],
        f"validation_{LOW_FPR_RECALL}": results.validation_wide[LOW_FPR_RECALL],
        f"test_{LOW_FPR_RECALL}": results.test_wide[LOW_FPR_RECALL],
    }


def _recall_and_fpr(figures: dict[str, Any]) -> dict[str, float | None]:
    return {rate: figures[rate] for rate in ("recall", "fpr")}


def _costs(members: Iterable[TrainedMember]) -> dict[str, float]:
    return {"time_fit_seconds": sum(member.fit_seconds for member in members)}


def _member_metrics(results: MemberResults, fitted: TrainedMember) -> list[Metric]:
    values = named_metrics(dict(results), _MEMBER_PARTS) | _headline(results) | _costs([fitted])
    metrics = _at_step(values | {"threshold": results.threshold}, 0)
    for epoch, losses in enumerate(fitted.losses, start=1):
        metrics += _at_step(epoch_metrics(losses), epoch)
    for number, trial in enumerate(fitted.trials):
        numbers = {f"search_{key}": value for key, value in trial.items() if isinstance(value, int | float)}
        metrics += _at_step(loggable(numbers), number)
    return metrics


def _log_trial(client: mlflow.MlflowClient, member: Any, name: str, trial: dict[str, Any]) -> None:
    tags = {PARENT_TAG: member.run_id, "role": "trial"}
    run_id = client.create_run(member.experiment_id, tags=tags, run_name=name).info.run_id
    parameters = dict(trial)
    result = {"validation_own_roc_auc": parameters.pop("validation_roc_auc")}
    client.log_batch(run_id, _at_step(result, 0), _parameters(loggable(parameters)))
    client.set_terminated(run_id)


def _at_step(values: dict[str, float], step: int) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(key, float(value), now, step) for key, value in values.items()]


def _parameters(values: dict[str, Any]) -> list[Param]:
    return [Param(key, str(value)) for key, value in values.items()]


def _dataset(config: Config, report: Report) -> DatasetInput:
    """With our own digest, since MLflow's looks at only some of the rows."""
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


def _description(report: Report) -> str:
    paragraphs = [
        *(f"**Warning:** {warning}" for warning in report.warnings[:5]),
        "\n".join(["```", *aligned(step_rows(report)), "```"]),
        f"{report.ensemble.verdict} {' '.join(MEASURES)}",
        "\n".join(["```", *aligned(leaderboard_rows(report)[:21]), "```"]),  # MLflow limits the length of a tag
    ]
    return "\n\n".join(paragraphs)


def log_pyfunc(bundle: Path, own_features: str | None) -> None:
    """The bundle as an MLflow model. It carries this package's source, so it loads where that isn't installed."""
    outputs = {FEN_COLUMN: "string", "solvable": "boolean", "score": "double", "votes": "long", "reason": "string"}
    outputs["probability"] = "double"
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
            artifacts={"bundle": shutil.copy(bundle, folder)},  # MLflow would read our own path as a URI
            code_paths=[str(code), *_own_code(own_features)],
            model_config={"features": own_features},
            signature=signature,
            pip_requirements=[f"{name}=={metadata.version(name)}" for name in PYFUNC_NEEDS],
        )


def _own_code(features: str | None) -> list[str]:
    """The user's files and packages that their feature set imports."""
    modules = reachable_files([features.rpartition(".")[0]] if features else [])
    tops = filter(None, map(source_file, {module.partition(".")[0] for module in modules} - {"echochess"}))
    return sorted(str(path.parent if path.name == "__init__.py" else path) for path in tops)
