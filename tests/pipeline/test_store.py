"""MLflow's own settings and states, against a real store."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import alembic.command
import mlflow
import pytest
from sqlalchemy import create_engine, inspect

import echochess
from echochess.errors import EchoChessError, TrackingError
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.tracking.run_logging import active_run_id, tracked_run
from echochess.pipeline.tracking.store import connected
from tests.support import free_port, python


@pytest.fixture
def client(smoke):
    """Of a copy of the smoke run's store, which is the default one here."""
    shutil.copy(smoke.home / "mlflow.db", "mlflow.db")
    return mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")


def test_a_sqlite_uri_may_have_options_and_others_are_for_mlflow_to_judge(client):
    with connected("sqlite:///mlflow.db?timeout=30") as opened:
        assert opened.get_experiment_by_name("echochess")
    assert sorted(path.name for path in Path().iterdir()) == ["mlflow.db"]
    with pytest.raises(TrackingError, match="can't use the MLflow store nonsense://x"), connected("nonsense://x"):
        pass


def test_reading_commands_change_nothing_even_in_a_store_that_has_moved(smoke, cli):
    shutil.copytree(smoke.home, "moved", ignore=shutil.ignore_patterns("*.lock"))
    before = {path: path.read_bytes() for path in Path("moved").rglob("*") if path.is_file()}
    for uri in ("sqlite:///moved/mlflow.db", f"sqlite:///{Path.cwd()}/moved/mlflow.db"):
        assert cli("compare", "--tracking-uri", uri).rows[0]["run_id"] == smoke.report["run_id"]
        assert cli("export", "latest", "--out", "b.zip", "--tracking-uri", uri).error is None
        assert cli("next", "--tracking-uri", uri).rows
    assert {path: path.read_bytes() for path in Path("moved").rglob("*") if path.is_file()} == before


def test_a_store_from_an_older_mlflow_is_read_as_it_is_and_never_migrated_unasked(client, smoke, cli):
    uri = f"sqlite:///{Path.cwd()}/older.db"
    shutil.copy("mlflow.db", "older.db")
    tables = inspect(create_engine(uri)).get_table_names()
    config = mlflow.store.db.utils._get_alembic_config(uri)
    while inspect(create_engine(uri)).get_table_names() == tables:  # MLflow migrates when a table is missing
        alembic.command.downgrade(config, "-1")
    before = Path("older.db").read_bytes()

    assert cli("compare", "--tracking-uri", uri).rows[0]["run_id"] == smoke.report["run_id"]
    assert cli("export", "latest", "--out", "b.zip", "--tracking-uri", uri).error is None
    assert f"mlflow db upgrade {uri}" in cli("promote", "latest", "--tracking-uri", uri).error
    with pytest.raises(TrackingError, match="mlflow db upgrade"):
        echochess.train("+experiment=smoke", f"tracking.uri={uri}")
    assert Path("older.db").read_bytes() == before


def test_a_folder_without_locks_is_named_with_the_remedy(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(EchoChessError, match=r"run/stages is on a file system without locks.* local disk"):
        echochess.train("+experiment=smoke", "output_dir=run")


def test_a_plug_in_uri_reaches_its_plug_in(client, monkeypatch):
    registry = mlflow.tracking._tracking_service.utils._tracking_store_registry
    store = client._tracking_client.store
    monkeypatch.setitem(registry._registry, "databricks", lambda **_: store)
    with connected("databricks") as opened:
        assert opened.get_experiment_by_name("echochess")


def test_a_notebooks_experiment_is_used_unless_another_is_asked_for(client):
    script = """
import mlflow
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.tracking.run_logging import tracked_run
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("notebook")
for overrides in ([], ["tracking.experiment=echochess"]):
    with tracked_run(load_config("model=xgb", *overrides), "ensemble"):
        print(mlflow.get_experiment(mlflow.active_run().info.experiment_id).name)
"""
    assert python("-c", script).stdout.split() == ["notebook", "echochess"]


def test_mlflows_environment_names_the_experiment_and_never_reopens_a_run(client, smoke, monkeypatch):
    monkeypatch.setenv("MLFLOW_RUN_ID", smoke.report["run_id"])
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "theirs, too")
    with tracked_run(load_config("model=rule"), "ensemble"):
        run_id = active_run_id()
    assert run_id != smoke.report["run_id"]
    assert client.get_experiment(client.get_run(run_id).info.experiment_id).name == "theirs, too"


def test_the_registry_may_be_another_store(client, smoke, cli, monkeypatch):
    shutil.copy("mlflow.db", "registry.db")
    registry = f"sqlite:///{Path.cwd()}/registry.db"
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry)
    assert cli("promote", "latest", "--force").error is None
    assert smoke.report["run_id"] in cli("export", "champion", "--out", "b.zip").messages
    assert not mlflow.MlflowClient(registry_uri=client.tracking_uri).search_registered_models()


def test_what_has_been_deleted_is_refused_with_its_remedy(client, smoke, cli):
    run_id = smoke.report["run_id"]
    client.delete_run(run_id)
    for command in (("export", run_id, "--out", "b.zip"), ("promote", run_id)):
        assert f"mlflow runs restore --run-id {run_id}" in cli(*command).error
    client.delete_experiment("1")
    with (
        pytest.raises(TrackingError, match="mlflow experiments restore"),
        tracked_run(load_config("model=rule"), "ensemble"),
    ):
        pass


def test_every_page_of_experiments_is_read(client, smoke, cli, monkeypatch):
    search = mlflow.MlflowClient.search_experiments
    monkeypatch.setattr(mlflow.MlflowClient, "search_experiments", lambda *a, **k: search(*a, **k | {"max_results": 1}))
    client.create_experiment("newer")
    assert [row["run_id"] for row in cli("compare").rows] == [smoke.report["run_id"]]


def test_a_promoted_model_is_linked_to_its_version_once(client, smoke, cli):
    for alias in ("champion", "other"):
        assert cli("promote", "latest", "--force", "--alias", alias).error is None
    (output,) = client.get_run(smoke.report["run_id"]).outputs.model_outputs
    links = json.loads(client.get_logged_model(output.model_id).tags["mlflow.modelVersions"])
    assert [(link["name"], str(link["version"])) for link in links] == [("echochess", "1")]


def test_a_missing_driver_is_named_by_its_package(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "MySQLdb", None)
    assert cli("compare", "--tracking-uri", "mysql://127.0.0.1/runs").error.endswith("pip install mysqlclient")


@pytest.fixture(scope="module")
def postgres():
    """A real server on loopback. Yields a call that creates an empty database, and returns its URI."""
    initdb = next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None) or shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def new_database(name):
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "tester", name)
            return f"postgresql+psycopg2://tester:hunter/2@127.0.0.1:{port}/{name}"

        if user:
            shutil.chown(folder, user)
        run("initdb", "-D", "data", "-U", "tester", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.mark.slow
def test_reading_an_empty_postgres_database_creates_no_table(postgres, cli):
    uri = postgres("empty")
    for command in (["compare"], ["export", "latest", "--out", "b.zip"], ["promote", "latest"]):
        assert "there are no runs yet" in cli(*command, "--tracking-uri", uri).error
    assert inspect(create_engine(uri)).get_table_names() == []


def test_a_run_with_a_long_label_is_logged_to_postgres_without_the_password(postgres, shared_cache, capsys):
    uri = postgres("labelled")
    label = f"first {'x' * 289} last"
    settings = (f"tracking.uri={uri}", f"tracking.label={label}", "seed=0", "report.plots=false", shared_cache)
    run_id = echochess.train("+experiment=smoke", *settings).run_id
    run = mlflow.MlflowClient(uri).get_run(run_id)
    assert re.fullmatch(r"smoke first x+\.\.\.x+ last seed=0", run.info.run_name)
    assert run.data.params["tracking.label"] == label
    assert "hunter" not in f"{run} {capsys.readouterr()}"
    assert not [path for path in Path().rglob("*") if path.is_file() and b"hunter/2" in path.read_bytes()]
