"""Opens an MLflow store safely: a SQLite file by default, or any server."""

import hashlib
import os
import re
import shlex
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

import mlflow
from filelock import FileLock
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy import URL, make_url
from sqlalchemy.exc import SQLAlchemyError

from ...errors import TrackingError
from ...runtime.files import replacing

Mode: TypeAlias = Literal["read", "write", "create"]

DEFAULT_URI = "sqlite:///mlflow.db"

_SQLITE = "sqlite:///"
_EXPORTED_BY_MLFLOW = ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_RUN_ID")
_ARTIFACT_ROOT_TAG = "echochess.artifact_root"
_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def resolve_uri(uri: str | None) -> str:
    """Return the one given, else $MLFLOW_TRACKING_URI, else the default."""
    return uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI


def without_password(uri: str) -> str:
    """Remove the credentials from a URI, or from a message that holds one."""
    return re.sub(r"(?<=://)[^/@]*@", "", uri)


def sqlite_path(uri: str) -> Path | None:
    """Return the database's file, or None for any other kind of store."""
    if not uri.startswith(_SQLITE):
        return None
    literal = Path(uri.removeprefix(_SQLITE).partition("?")[0]).expanduser()
    # A path is often pasted into a URI as it stands, even if a folder's name has an escape such as %20.
    path = literal if literal.parent.is_dir() else Path(make_url(uri).database or "").expanduser()
    return path.resolve()


def _sqlite_uri(path: Path) -> str:
    """SQLAlchemy decodes escapes in a path from version 2.1 on, and would then open another file."""
    plain = f"{_SQLITE}{path}"
    is_safe = make_url(plain).database == str(path)
    return plain if is_safe else URL.create("sqlite", database=str(path)).render_as_string()


@contextmanager
def connected(uri: str | None, mode: Mode = "read") -> Iterator[mlflow.MlflowClient]:
    """Point MLflow at a store. Inside the block, the store's failures become `TrackingError`.

    To "read" changes nothing. To "write" needs a store that exists, and to "create" makes one if need be.
    """
    uri = resolve_uri(uri)
    shown = without_password(uri)
    try:
        with _callers_mlflow_kept():
            if path := sqlite_path(uri):
                _prepare_sqlite(path, mode)
                uri = "".join([_sqlite_uri(path), *uri.partition("?")[1:]])
            mlflow.set_tracking_uri(uri)
            yield _answering_client(shown)
    except (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error) as error:
        raise TrackingError(f"the MLflow store at {shown} failed: {_cause(error)}") from error


@contextmanager
def _callers_mlflow_kept() -> Iterator[None]:
    """Or our store would become the caller's, and a run of theirs that MLFLOW_RUN_ID names would become ours."""
    environment = {name: os.environ.get(name) for name in _EXPORTED_BY_MLFLOW}
    uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None  # type: ignore[no-untyped-call]
    os.environ.pop("MLFLOW_RUN_ID", None)
    try:
        yield
    finally:
        mlflow.set_tracking_uri(uri)  # type: ignore[arg-type]
        for name, value in environment.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def _answering_client(shown: str) -> mlflow.MlflowClient:
    """MLflow's own client is the judge of a URI, with its own settings for TLS, credentials and plug-ins."""
    try:
        client = mlflow.MlflowClient()
        client.search_experiments(max_results=1)
    except ImportError as error:
        raise TrackingError(f"{shown} needs a database driver or plug-in: pip install {error.name}") from error
    except Exception as error:  # a plug-in may raise anything
        what = "reach the MLflow server at" if shown.startswith("http") else "use the MLflow store"
        raise TrackingError(f"can't {what} {shown}: {_cause(error)}") from error
    return client


def _cause(error: BaseException) -> str:
    """For a network failure, the socket's or the certificate's own words, which lie under several wrappers."""
    inner: BaseException | None = error
    while inner:
        error = inner if isinstance(inner, OSError) else error
        inner = inner.__cause__ or inner.__context__
    return without_password(str(error).strip().partition("\n")[0])


def experiment_id(client: mlflow.MlflowClient, name: str) -> str:
    """Find or create an experiment. With SQLite, its artifacts go beside the database."""
    location, tags = None, {"mlflow.experimentKind": "custom_model_development"}  # opens the UI on training runs
    if path := sqlite_path(client.tracking_uri):
        root = tags[_ARTIFACT_ROOT_TAG] = _artifact_root(path)
        location = f"{root}/{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    if client.get_experiment_by_name(name) is None:
        try:
            return str(client.create_experiment(name, location, tags))
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # a parallel job got there first
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage != "active":
        raise TrackingError(
            f"the MLflow experiment {name!r} has been deleted. Set another tracking.experiment, or bring it back with: "
            f"mlflow experiments restore --experiment-id {experiment.experiment_id}"
        )
    return str(experiment.experiment_id)


def artifact_uri(client: mlflow.MlflowClient, run: Run) -> str:
    """Return where a run's artifacts are now, even if the folder has moved since the store was last written."""
    path = sqlite_path(client.tracking_uri)
    recorded = client.get_experiment(run.info.experiment_id).tags.get(_ARTIFACT_ROOT_TAG)
    if path and recorded and (path.parent / "mlruns").is_dir():
        return str(run.info.artifact_uri.replace(recorded, _artifact_root(path)))
    return str(run.info.artifact_uri)


def how_to_open(uri: str | None) -> str:
    """Return a sentence that tells the user how to see this store in the MLflow UI."""
    uri = resolve_uri(uri)
    if uri.startswith("http"):
        return f"To see it in MLflow, open {without_password(uri)}"
    path = sqlite_path(uri)
    store = _sqlite_uri(path) if path else without_password(uri)
    return f"To see it at http://127.0.0.1:5000, run: mlflow ui --backend-store-uri {shlex.quote(store)}"


def _prepare_sqlite(path: Path, mode: Mode) -> None:
    if mode != "create" and not (path.exists() and path.stat().st_size):
        raise TrackingError(f"there are no runs yet in {path}; train one with `python -m train`")
    if mode == "read":
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists() or not path.stat().st_size:
            _create_sqlite(path)
        _follow_move(path)


def _create_sqlite(path: Path) -> None:
    """MLflow builds its schema step by step, and can't reopen a half-built one. So build it elsewhere."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, replacing(path) as partial:
        draft = Path(folder) / "mlflow.db"
        mlflow.MlflowClient(_sqlite_uri(draft)).search_experiments()
        with closing(sqlite3.connect(draft)) as source, closing(sqlite3.connect(partial)) as target:
            source.backup(target)


def _artifact_root(path: Path) -> str:
    return (path.parent / "mlruns").as_uri()


def _follow_move(path: Path) -> None:
    """MLflow records artifacts by absolute path. If the folder has moved with them, bring those up to date."""
    new = _artifact_root(path)
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        stale = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        for (old,) in database.execute(stale, (_ARTIFACT_ROOT_TAG, new)).fetchall():
            if not (path.parent / "mlruns").is_dir():
                return
            for table, column in _ARTIFACT_COLUMNS.items():
                database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
            database.execute("UPDATE experiment_tags SET value = ? WHERE key = ?", (new, _ARTIFACT_ROOT_TAG))
