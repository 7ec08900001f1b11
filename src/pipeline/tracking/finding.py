"""Finds an MLflow run or its saved model by a run id, an id prefix, an alias, an MLflow URI or a path."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Run, ViewType
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from ...bundle.archive import open_archive
from ...errors import NoRunError, TrackingError, hint
from ...runtime.files import replacing
from ...runtime.uris import redacted
from .. import layout
from .store import Store, connected, first_cause, unless

REGISTERED_MODEL = "echochess"
CHAMPION = "champion"
NEWEST = "latest"  # MLflow reserves this alias, so it is free to mean the newest finished run

_MISSING = "RESOURCE_DOES_NOT_EXIST"


def find_run(store: Store, name: str, any_kind: bool = False) -> Run:
    """Return the finished run with this id, alias, URI or path. Unless `any_kind`, it must be an Echo Chess run."""
    run_id = _run_id(store, name)
    run = run_in_store(store, run_id)
    if run is None:
        raise TrackingError(f"run {run_id} is not in this store; --tracking-uri chooses another")
    if run.info.lifecycle_stage != "active":
        raise TrackingError(f"run {run_id} has been deleted; to bring it back: mlflow runs restore --run-id {run_id}")
    if parent := run.data.tags.get("mlflow.parentRunId"):
        raise TrackingError(f"run {run_id} is a part of another; use its parent, {parent}")
    role = run.data.tags.get("role")
    if run.info.status != "FINISHED" or not (role == "ensemble" or (role and any_kind)):
        raise TrackingError(f"run {run_id} is not a finished Echo Chess training run (its status is {run.info.status})")
    return run


def run_in_store(store: Store, run_id: str | None) -> Run | None:
    """Return the MLflow run with this id, even if it was deleted, or None if this store doesn't have it."""
    with unless(_MISSING):
        return store.get_run(run_id) if run_id else None
    return None


def finished_runs(store: Store) -> Iterator[Run]:
    """Yield the finished ensemble runs, newest first."""
    return _runs(store, "tags.role = 'ensemble' AND attributes.status = 'FINISHED'", ViewType.ACTIVE_ONLY)


def aliases(store: Store, model: str = REGISTERED_MODEL) -> dict[str, str]:
    """Return a dict from each alias of a registered model to its version number."""
    with unless(_MISSING):
        return {alias: str(version) for alias, version in store.get_registered_model(model).aliases.items()}
    return {}


def registered_version(store: Store, name: str) -> ModelVersion | None:
    """Return the registered model version for an alias or a URI such as models:/echochess/1, or None."""
    uri = re.fullmatch(r"models:/+([^/@]+)([/@])([^/]+)/?", name)
    model, mark, which = uri.groups() if uri else (REGISTERED_MODEL, "@", name.removeprefix("@"))
    if mark == "@":
        number = aliases(store, model).get(which)
    elif which == NEWEST:
        numbers = [int(version.version) for version in store.search_model_versions(f"name = '{model}'")]
        number = str(max(numbers)) if numbers else None
    else:
        number = which
    return store.get_model_version(model, number) if number else None


@contextmanager
def downloaded(store: Store, run: Run, name: str) -> Iterator[Path]:
    """Download one of a run's artifacts to a temporary folder, and yield its path."""
    with _downloaded(f"{store.relocated(run.info.artifact_uri, run.info.experiment_id)}/{name}") as path:
        yield path


def has_artifact(store: Store, run: Run, name: str) -> bool:
    """Return whether an MLflow run has an artifact with this file name. The files vary between releases."""
    folder = store.relocated(run.info.artifact_uri, run.info.experiment_id)
    return name in {Path(each.path).name for each in mlflow.artifacts.list_artifacts(folder)}


@contextmanager
def downloaded_bundle(store: Store, name: str) -> Iterator[tuple[str, Path]]:
    """Yield a run's id and a temporary copy of its bundle, taken from the registry if the run is in another store."""
    version = registered_version(store, name)
    if version and not run_in_store(store, version.run_id):
        model = store.get_model_version_download_uri(version.name, version.version)
        with _downloaded(f"{model}/artifacts/{layout.BUNDLE}") as path:
            yield str(version.run_id), path
        return
    run = find_run(store, name, any_kind=True)
    with downloaded(store, run, layout.BUNDLE) as path:
        yield run.info.run_id, path


def export_bundle(name: str | None, out: Path, uri: str | None = None) -> str:
    """Copy a run's bundle to `out`, and return the run's id. The default is the "champion" alias, or the newest run."""
    with connected(uri) as store:
        name = name or (CHAMPION if CHAMPION in aliases(store) else NEWEST)
        with downloaded_bundle(store, name) as (run_id, bundle), replacing(out) as partial:
            with open_archive(bundle) as archive:
                archive.verify()  # never hand on a damaged one
            shutil.copyfile(bundle, partial)
        return run_id


@contextmanager
def _downloaded(uri: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = mlflow.artifacts.download_artifacts(uri, dst_path=folder)
        except (MlflowException, OSError) as error:
            raise TrackingError(f"can't fetch {redacted(uri)}: {first_cause(error, uri)}") from None
        yield Path(path)


def _run_id(store: Store, name: str) -> str:
    if bundle := layout.bundle_at(name):
        return _run_id_of_bundle(store, bundle)
    if version := registered_version(store, name):
        return str(version.run_id)
    if logged_model := re.fullmatch(r"models:/+(m-[0-9a-f]{32})/?", name):
        return str(store.get_logged_model(logged_model[1]).source_run_id)
    if in_run := re.fullmatch(r"runs:/+([^/]+)(/.*)?", name):
        name = in_run[1]
    if name == NEWEST:
        for run in finished_runs(store):
            return str(run.info.run_id)
        raise NoRunError("no run has finished yet; train one with `python -m train`")
    if re.fullmatch(r"[0-9a-f]{32}", name):
        return name
    is_short_id = re.fullmatch(r"[0-9a-f]{4,31}", name)
    runs = _runs(store, "tags.recipe != ''", ViewType.ALL) if is_short_id else ()
    matches = [str(run.info.run_id) for run in runs if run.info.run_id.startswith(name)]
    if len(matches) > 1:
        raise TrackingError(f"several runs' ids begin with {name}: {', '.join(matches)}")
    if not matches:
        raise TrackingError(f"{name!r} is neither a run id nor an alias. {hint(name, [*aliases(store), NEWEST])}")
    return matches[0]


def _run_id_of_bundle(store: Store, bundle: Path) -> str:
    """Return the id of the run that made a bundle file. Bundles don't record the id, so this compares manifests."""
    with open_archive(bundle) as archive:
        manifest = archive.manifest
    for run in finished_runs(store):
        if run.data.tags.get("data_hash") == manifest.get("data_hash"):
            with downloaded(store, run, layout.BUNDLE) as logged, open_archive(logged) as archive:
                if archive.manifest == manifest:
                    return str(run.info.run_id)
    raise TrackingError(f"no finished run in this store made {bundle}; --tracking-uri chooses another store")


def _runs(store: Store, wanted: str, view: int) -> Iterator[Run]:
    experiments = [experiment.experiment_id for experiment in _all_pages(store.search_experiments)]
    if experiments:
        search = partial(store.search_runs, experiments, wanted, view, order_by=["attributes.start_time DESC"])
        yield from _all_pages(search)


def _all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
