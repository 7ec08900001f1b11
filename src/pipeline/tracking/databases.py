"""Prepares a SQL database before MLflow opens it.

By default, MLflow migrates an older database without asking, and corrupts one that two processes create at once.
"""

import shlex
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import resources
from pathlib import Path
from typing import Literal, TypeAlias

import mlflow
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, NullPool, create_engine, inspect, make_url

from ...errors import NoRunError, TrackingError
from ...runtime.files import replacing
from ...runtime.locks import locked
from ...runtime.uris import redacted

Mode: TypeAlias = Literal["read", "write", "create"]

_SQLITE = "sqlite:///"
_SQL_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")


def sqlite_path(uri: str) -> Path | None:
    """Return the file path in a SQLite URI, or None for any other kind of URI."""
    if not uri.startswith(_SQLITE):
        return None
    literal = Path(uri.removeprefix(_SQLITE).partition("?")[0]).expanduser()
    # A path is often pasted into a URI as it stands, even if a folder's name has an escape such as %20.
    path = literal if literal.parent.is_dir() else Path(make_url(uri).database or "").expanduser()
    return path.resolve()


def sqlite_uri(path: Path) -> str:
    """Return the SQLite URI for a file, escaped if needed, since SQLAlchemy 2.1 and later decode escapes in paths."""
    plain = f"{_SQLITE}{path}"
    is_safe = make_url(plain).database == str(path)
    return plain if is_safe else URL.create("sqlite", database=str(path)).render_as_string()


@contextmanager
def prepared(uri: str, mode: Mode) -> Iterator[str]:
    """Yield a URI that MLflow can open without migrating the user's database.

    In "read" mode, a SQLite file from an older MLflow is copied first. Any other use of an older database is refused.
    """
    path = sqlite_path(uri)
    if path:
        _ensure_exists(path, mode)
        uri = "".join([sqlite_uri(path), *uri.partition("?")[1:]])
    is_sql = uri.startswith(_SQL_SCHEMES)
    if is_sql and mode != "create" and not _has_mlflows_tables(uri):  # MLflow would create them on connecting
        raise NoRunError(f"there are no runs yet in {redacted(uri)}; train one with `python -m train`")
    if not (is_sql and _is_from_an_older_mlflow(uri)):
        yield uri
    elif path and mode == "read":
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            _copy(path, Path(folder, path.name))
            yield sqlite_uri(Path(folder, path.name))
    else:
        shown = sqlite_uri(path) if path else redacted(uri)
        raise TrackingError(
            f"an older MLflow made this store, and could not open it again once {mlflow.__version__} has upgraded it. "
            f"To upgrade it, make a backup and run: mlflow db upgrade {shlex.quote(shown)}"
        )


def _has_mlflows_tables(uri: str) -> bool:
    with create_engine(uri, poolclass=NullPool).connect() as connection:
        return inspect(connection).has_table("experiments")


def _is_from_an_older_mlflow(uri: str) -> bool:
    with create_engine(uri, poolclass=NullPool).connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    # MLflow has no public way to ask whether it would migrate a database, so this reads its list of migrations.
    scripts = ScriptDirectory(str(resources.files("mlflow.store.db_migrations")))
    _newest, *older = (script.revision for script in scripts.walk_revisions())
    return revision in older


def _ensure_exists(path: Path, mode: Mode) -> None:
    if path.exists() and path.stat().st_size:
        return
    if mode != "create":
        raise NoRunError(f"there are no runs yet in {path}; train one with `python -m train`")
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(Path(f"{path}.lock")):
        if not (path.exists() and path.stat().st_size):
            _create(path)


def _create(path: Path) -> None:
    """Build a new database in a temporary folder and then move it in, since MLflow can't reopen a half-built one."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, replacing(path) as partial:
        draft = Path(folder) / "mlflow.db"
        mlflow.MlflowClient(sqlite_uri(draft)).search_experiments()
        _copy(draft, partial)


def _copy(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
