"""Opens an MLflow store safely: a SQLite file by default, or any server."""

import hashlib
import os
import re
import sqlite3
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from sqlalchemy import create_engine
from sqlalchemy.exc import SQLAlchemyError

from ...errors import TrackingError
from ...files import replacing

DEFAULT_URI = "sqlite:///mlflow.db"

_SQLITE = "sqlite:///"
_EXPORTED_BY_MLFLOW = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "MLFLOW_EXPERIMENT_ID")
_ARTIFACT_ROOT_TAG = "echochess.artifact_root"
_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def resolve_uri(uri: str | None) -> str:
    return uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI


def without_password(uri: str) -> str:
    return re.sub(r"(?<=://)[^/@]*@", "", uri)


def sqlite_path(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)).expanduser().resolve() if uri.startswith(_SQLITE) else None


@contextmanager
def connected(uri: str | None, create: bool = False) -> Iterator[mlflow.MlflowClient]:
    """Point MLflow at a store. Inside the block, the store's failures become `TrackingError`."""
    uri = resolve_uri(uri)
    environment = {name: os.environ.get(name) for name in _EXPORTED_BY_MLFLOW}
    callers_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None  # type: ignore[no-untyped-call]
    try:
        if path := sqlite_path(uri):
            _prepare_sqlite(path, create)
            target = f"{_SQLITE}{path}"
        elif uri.startswith(("http://", "https://")):
            _probe(target := uri)
        elif "://" in uri and not uri.startswith("file:"):
            target = uri
            _check_driver(uri)
        else:
            raise TrackingError(f"{uri!r} is not a tracking URI; use sqlite:///FILE or http://HOST:PORT")
        mlflow.set_tracking_uri(target)
        mlflow.set_registry_uri(target)
        yield mlflow.MlflowClient()
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        cause = without_password(str(error).splitlines()[0])
        raise TrackingError(f"the MLflow store at {without_password(uri)} failed: {cause}") from error
    finally:  # or this store would become the default of the next run in this process
        mlflow.set_tracking_uri(callers_uri)  # type: ignore[arg-type]
        mlflow.set_registry_uri(environment["MLFLOW_REGISTRY_URI"] or "")
        for name, value in environment.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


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
    return str(experiment.experiment_id)


def _probe(uri: str) -> None:
    try:
        with suppress(urllib.error.HTTPError):  # any answer shows that it is there
            urllib.request.urlopen(f"{without_password(uri).rstrip('/')}/health", timeout=5).close()
    except Exception as error:  # OSError, ValueError or http.client's own
        cause = getattr(error, "reason", error)
        raise TrackingError(f"can't reach the MLflow server at {without_password(uri)}: {cause}") from error


def _check_driver(uri: str) -> None:
    try:
        create_engine(uri)  # loads the driver without connecting
    except ImportError as error:
        raise TrackingError(f"{without_password(uri)} needs a database driver: pip install {error.name}") from error


def _prepare_sqlite(path: Path, create: bool) -> None:
    if not create and not path.exists():
        raise TrackingError(f"there are no runs yet in {path}; train one with `python -m train`")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists() or not path.stat().st_size:
            _create_sqlite(path)
        _follow_move(path)


def _create_sqlite(path: Path) -> None:
    """MLflow builds its schema step by step, and can't reopen a half-built one. So build it elsewhere."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, replacing(path) as partial:
        draft = Path(folder) / "mlflow.db"
        mlflow.MlflowClient(f"{_SQLITE}{draft}").search_experiments()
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
