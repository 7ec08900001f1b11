"""Adds a run to MLflow's model registry, and gives it an alias."""

import json

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.utils.mlflow_tags import MLFLOW_MODEL_VERSIONS

from ...ensemble.intervals import in_percent, percent
from ...ensemble.metrics import measure
from ...errors import TrackingError
from .finding import REGISTERED_MODEL
from .history import How, hand_over
from .logged_runs import LoggedRun
from .store import Store


def register(logged: LoggedRun, alias: str, is_forced: bool, why: str) -> str:
    """Register a run's model in MLflow, tag it with its test metrics, give it `alias`, and return its version."""
    store, info = logged.store, logged.run.info
    version = version_of(store, logged.run)
    how: How = "forced" if is_forced else "promoted"
    is_forced = is_forced or version.tags.get("forced") == "true"
    metrics = logged.target.main_metrics
    estimates = measure(logged.predictions()["test"], *metrics)
    figures = {f"test_{name}": estimate.value for name, estimate in estimates.items() if estimate} | logged.cap
    tags = {"run_id": info.run_id, "run_name": info.run_name, "forced": str(is_forced).lower()}
    tags |= {name: f"{value:.6g}" for name, value in figures.items()}
    for key, value in tags.items():
        store.set_model_version_tag(REGISTERED_MODEL, version.version, key, value)

    opening = f"{info.run_name}, run {info.run_id}."
    phrases = [f"{metrics[name].label} {in_percent(estimate)}" for name, estimate in estimates.items()]
    phrases += [f"for a cap of {percent(cap)}" for cap in logged.cap.values()]
    description = f"{opening} On its test levels: {', '.join(phrases)}." + " Its promotion was forced." * is_forced
    if not version.description or version.description.startswith(opening):  # never overwrite a user's own words
        store.update_model_version(REGISTERED_MODEL, version.version, description)
    hand_over(store, alias, store.get_model_version(REGISTERED_MODEL, version.version), how, why)
    return str(version.version)


def version_of(store: Store, run: Run) -> ModelVersion:
    """Return the registered model version that points at this run's files, creating it if there is none."""
    if not (run.outputs and run.outputs.model_outputs):
        raise TrackingError(f"run {run.info.run_id} has no logged model to register")
    model = store.get_logged_model(run.outputs.model_outputs[0].model_id)
    location = store.relocated(model.artifact_location, run.info.experiment_id)
    source = model.model_uri if location == model.artifact_location else location
    for version in store.search_model_versions(f"name = '{REGISTERED_MODEL}' AND run_id = '{run.info.run_id}'"):
        if version.source == source:
            return version
    version = store.create_model_version(REGISTERED_MODEL, source, run.info.run_id, model_id=model.model_id)
    # The UI links a model to its versions by this tag. `mlflow.register_model` sets it, but not for a moved store.
    links = json.loads(model.tags.get(MLFLOW_MODEL_VERSIONS, "[]"))
    links.append({"name": version.name, "version": version.version})
    store.set_logged_model_tags(model.model_id, {MLFLOW_MODEL_VERSIONS: json.dumps(links)})
    return version
