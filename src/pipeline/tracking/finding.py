"""Finds a run by its id, the start of that, an alias, or the path of its folder or its bundle."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException

from ...bundle.archive import open_archive
from ...errors import TrackingError, hint
from ..engine import layout
from .store import artifact_uri

REGISTERED_MODEL = "echochess"
NEWEST = "latest"  # MLflow reserves this alias, so it is free to mean the newest finished run


def find_run(client: mlflow.MlflowClient, name: str, any_kind: bool = False) -> Run:
    """Return the finished run that a name stands for. Unless `any_kind`, it must be an Echo Chess ensemble's."""
    run = client.get_run(_run_id(client, name))
    run_id = run.info.run_id
    if run.info.lifecycle_stage != "active":
        raise TrackingError(f"run {run_id} has been deleted; to bring it back: mlflow runs restore --run-id {run_id}")
    if parent := run.data.tags.get("mlflow.parentRunId"):
        raise TrackingError(f"run {run_id} is a part of another; use its parent, {parent}")
    role = run.data.tags.get("role")
    if run.info.status != "FINISHED" or not (role == "ensemble" or (role and any_kind)):
        raise TrackingError(f"run {run_id} is not a finished Echo Chess training run (its status is {run.info.status})")
    return run


def finished_runs(client: mlflow.MlflowClient) -> Iterator[Run]:
    """Yield the finished ensemble runs, newest first."""
    return _runs(client, "tags.role = 'ensemble' AND attributes.status = 'FINISHED'", ViewType.ACTIVE_ONLY)


def aliases(client: mlflow.MlflowClient) -> dict[str, str]:
    """Return the id of the run that holds each alias."""
    try:
        versions = client.get_registered_model(REGISTERED_MODEL).aliases
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return {}
    return {
        alias: str(client.get_model_version(REGISTERED_MODEL, str(each)).run_id) for alias, each in versions.items()
    }


@contextmanager
def downloaded(client: mlflow.MlflowClient, run: Run, name: str) -> Iterator[Path]:
    """A copy of one of a run's artifacts, for the length of the block."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(mlflow.artifacts.download_artifacts(f"{artifact_uri(client, run)}/{name}", dst_path=folder))


def _run_id(client: mlflow.MlflowClient, name: str) -> str:
    if bundle := layout.bundle_at(name):
        return _run_id_of_bundle(client, bundle)
    holders = aliases(client)
    alias = name.removeprefix(f"models:/{REGISTERED_MODEL}").removeprefix("@")
    if alias in holders:
        return holders[alias]
    if name == NEWEST:
        for run in finished_runs(client):
            return str(run.info.run_id)
        raise TrackingError("no run has finished yet; train one with `python -m train`")
    if re.fullmatch(r"[0-9a-f]{32}", name):
        return name
    is_short_id = re.fullmatch(r"[0-9a-f]{4,31}", name)
    runs = _runs(client, "tags.recipe != ''", ViewType.ALL) if is_short_id else ()
    matches = [str(run.info.run_id) for run in runs if run.info.run_id.startswith(name)]
    if len(matches) > 1:
        raise TrackingError(f"several runs' ids begin with {name}: {', '.join(matches)}")
    if not matches:
        raise TrackingError(f"{name!r} is neither a run id nor an alias. {hint(name, [*holders, NEWEST])}")
    return matches[0]


def _run_id_of_bundle(client: mlflow.MlflowClient, bundle: Path) -> str:
    """A bundle is made before its run is logged, so it is known by its manifest, which has each file's checksum."""
    with open_archive(bundle) as archive:
        manifest = archive.manifest
    for run in finished_runs(client):
        if run.data.tags.get("data_hash") == manifest.get("data_hash"):
            with downloaded(client, run, layout.BUNDLE) as logged, open_archive(logged) as archive:
                if archive.manifest == manifest:
                    return str(run.info.run_id)
    raise TrackingError(f"no finished run in this store made {bundle}; --tracking-uri chooses another store")


def _runs(client: mlflow.MlflowClient, wanted: str, view: int) -> Iterator[Run]:
    experiments = [experiment.experiment_id for experiment in _all_pages(client.search_experiments)]
    if experiments:
        search = partial(client.search_runs, experiments, wanted, view, order_by=["attributes.start_time DESC"])
        yield from _all_pages(search)


def _all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
