"""Opens an MLflow store: a SQLite file by default, or any server."""

import hashlib
import os
import shlex
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import mlflow
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from ...ensemble.metrics import METRICS
from ...errors import EchoChessError, NoRunError, TrackingError
from ...runtime.files import digest
from ...runtime.uris import HIDDEN, redacted, redacted_message
from .databases import Mode, prepared, sqlite_path, sqlite_uri

DEFAULT_URI = "sqlite:///mlflow.db"

_EXPORTED_BY_MLFLOW = ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_RUN_ID")
COMPARABLE_TAG = "comparable"  # on whole runs, and not on their members

_ARTIFACT_ROOT_TAG = "echochess.artifact_root"
# The package to install for a driver's module, where their names differ.
_DRIVER_PACKAGES = {"MySQLdb": "mysqlclient", "psycopg": "'psycopg[binary]'", "psycopg2": "psycopg2-binary"}


class Store(mlflow.MlflowClient):
    """An MLflow client that finds a SQLite store's artifacts in mlruns/ beside the database, even after a move."""

    artifacts: Path | None = None  # None unless the store is SQLite

    def experiment_for(self, name: str) -> str:
        """Return the id of the MLflow experiment with this name, creating it if needed."""
        experiment = self.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage != "active":
            raise TrackingError(
                f"the MLflow experiment {name!r} has been deleted. Set another tracking.experiment, or bring it back "
                f"with: mlflow experiments restore --experiment-id {experiment.experiment_id}"
            )
        if experiment and not self._has_moved(experiment):
            return str(experiment.experiment_id)
        if experiment:  # MLflow would go on writing its artifacts to the old folder, and has no way to change that
            self.rename_experiment(experiment.experiment_id, f"{name}, until the move of {time.strftime('%F %T')}")
        location, tags = None, {"mlflow.experimentKind": "custom_model_development"}  # opens the UI on training runs
        if self.artifacts:
            root = tags[_ARTIFACT_ROOT_TAG] = self.artifacts.as_uri()
            location = f"{root}/{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        with unless("RESOURCE_ALREADY_EXISTS"):  # a parallel job got there first
            return str(self.create_experiment(name, location, tags))
        return self.experiment_for(name)

    def relocated(self, location: str, experiment_id: str) -> str:
        """Return an artifact location, corrected if the store's folder has moved since MLflow recorded it."""
        experiment = self.get_experiment(experiment_id)
        if not (self.artifacts and self._has_moved(experiment)):
            return location
        return location.replace(experiment.tags[_ARTIFACT_ROOT_TAG], self.artifacts.as_uri())

    def _has_moved(self, experiment: Experiment) -> bool:
        recorded = experiment.tags.get(_ARTIFACT_ROOT_TAG)
        return bool(recorded and self.artifacts and self.artifacts.is_dir() and recorded != self.artifacts.as_uri())


@contextmanager
def unless(error_code: str) -> Iterator[None]:
    """Suppress an `MlflowException` that has this error code."""
    try:
        yield
    except MlflowException as error:
        if error.error_code != error_code:
            raise


def resolve_uri(uri: str | None) -> str:
    """Return the store's URI: the one given, else $MLFLOW_TRACKING_URI, else the default."""
    return uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI


@contextmanager
def connected(uri: str | None, mode: Mode = "read") -> Iterator[Store]:
    """Connect to an MLflow store and yield its client. Inside the block, the store's failures become `TrackingError`.

    Mode "read" changes nothing, "write" needs an existing store, and "create" creates the store if needed.
    """
    uri = resolve_uri(uri)
    shown = redacted(uri)
    try:
        with _callers_mlflow_restored(), ExitStack() as stack:
            yield _opened(uri, mode, stack)
    except (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error) as error:
        # Not `from error`: a traceback would print the library's own message, which may hold the password.
        raise TrackingError(f"the MLflow store at {shown} failed: {first_cause(error, uri)}") from None


def _opened(uri: str, mode: Mode, stack: ExitStack) -> Store:
    """Connect to a store and try one query, so that a wrong URI fails at once with a short message."""
    shown = redacted(uri)
    try:
        tracking = stack.enter_context(prepared(uri, mode))
        mlflow.set_tracking_uri(tracking)
        store = Store(tracking, _registry(tracking, mode, stack))
        store.search_experiments(max_results=1)
    except EchoChessError:
        raise
    except ImportError as error:
        package = _DRIVER_PACKAGES.get(str(error.name), error.name)
        raise TrackingError(f"{shown} needs a database driver or plug-in: pip install {package}") from None
    except Exception as error:  # a plug-in may raise anything
        what = "reach the MLflow server at" if shown.startswith("http") else "use the MLflow store"
        advice = (
            "\nIn a password, write each special character as an escape, such as %40 for @."
            if shown.endswith(f"://{HIDDEN}")
            else ""
        )
        raise TrackingError(f"can't {what} {shown}: {first_cause(error, uri)}{advice}") from None
    if path := sqlite_path(uri):
        store.artifacts = path.parent / "mlruns"
    return store


def _registry(tracking: str, mode: Mode, stack: ExitStack) -> str:
    """Return the model registry's URI, which is the tracking store's unless MLFLOW_REGISTRY_URI names another."""
    uri = mlflow.get_registry_uri()
    if uri == tracking or mode == "create":  # training doesn't touch the registry
        return uri
    try:
        return stack.enter_context(prepared(uri, "create" if mode == "write" else mode))
    except NoRunError:  # nothing has been promoted yet, and MLflow would create the registry's tables
        return "sqlite:///:memory:"


@contextmanager
def _callers_mlflow_restored() -> Iterator[None]:
    """Restore MLflow's global store and run after the block, since a notebook that calls us may be using them."""
    environment = {name: os.environ.get(name) for name in _EXPORTED_BY_MLFLOW}
    uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None  # type: ignore[no-untyped-call]
    os.environ.pop("MLFLOW_RUN_ID", None)  # it would make us log into the caller's run
    try:
        yield
    finally:
        mlflow.set_tracking_uri(uri)  # type: ignore[arg-type]
        for name, value in environment.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def first_cause(error: BaseException, uri: str) -> str:
    """Return one line on why using `uri` failed, without credentials.

    For a network failure, this is the message of the underlying socket or certificate error.
    """
    inner: BaseException | None = error
    while inner:
        error = inner if isinstance(inner, OSError) else error
        inner = inner.__cause__ or inner.__context__
    message = redacted_message(str(error), uri, mlflow.get_tracking_uri(), os.environ.get("MLFLOW_REGISTRY_URI", ""))
    return message.strip().partition("\n")[0]


def comparable_key(report: dict[str, Any]) -> str:
    """Return a short hash that is the same for runs with the same target, rules and data."""
    return digest(report["target"], report["rules"], report["data_hash"])[:8]


def how_to_open(uri: str | None, experiment_id: str, report: dict[str, Any]) -> str:
    """Return a sentence that tells the user how to see the runs that compare with this one in MLflow, best first."""
    uri = resolve_uri(uri)
    page = f"#/experiments/{experiment_id}/runs"
    if ranked_by := report.get("ranked_by"):
        view = {
            "searchFilter": f"tags.{COMPARABLE_TAG} = '{comparable_key(report)}'",
            "orderByKey": f"metrics.`validation_{ranked_by}`",
            "orderByAsc": str(not METRICS[ranked_by].higher_is_better).lower(),
            "compareRunsMode": "CHART",  # the list of runs shows no metric, and a link can't add a column to it
            "workflowType": "machine_learning",
        }
        page += f"?{urlencode(view, quote_via=quote)}"
    if uri.startswith("http"):
        return f"To compare runs, open {redacted(uri).rstrip('/')}/{page}"
    path = sqlite_path(uri)
    store = shlex.quote(sqlite_uri(path) if path else redacted(uri))
    return f"To compare runs, start `mlflow ui --backend-store-uri {store}`\nand open http://127.0.0.1:5000/{page}"
