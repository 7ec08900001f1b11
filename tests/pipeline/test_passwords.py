"""No password in a URI is printed, logged or saved."""

import random
import socket
import string
import traceback
from pathlib import Path
from urllib.parse import quote

import mlflow
import psycopg2
import pytest

from echochess.errors import EchoChessError
from echochess.pipeline.config.composing import load_config, quoted
from echochess.pipeline.tracking import store
from echochess.pipeline.tracking.run_logging import active_run_id, tracked_run
from echochess.runtime.uris import redacted, redacted_message, redacted_override
from tests.support import free_port, python

MARK = "zqxj"  # each piece of a password has it, so that no piece can leak unseen
FORMS = (
    "postgresql+psycopg2://me:{password}@{place}/runs",
    "postgresql+psycopg2://{place}/runs?password={password}",
    "postgresql+psycopg2://me@{place}/runs?sslmode=disable&password={password}&connect_timeout=1",
    "postgresql+psycopg2://me@corp:{password}@{place}/runs",
    "mssql+pyodbc:///?odbc_connect=SERVER={place};PWD={password}",
    "http://me:{password}@{place}",
    "https://{place}/mlflow?token={password}",
    "tcp://me:{password}@{place}",
    "postgresql:/me:{password}@{place}/runs",
    "me:{password}@{place}",
)


def uris(count):
    rng = random.Random(0)
    separators = [*string.punctuation, *"@/:?&=#" * 4, " ", "\n", "é", "://", "%40", "${", "12/"]
    for number in range(count):
        pieces = [rng.choice(["", *separators]) + MARK + rng.choice(["", "7", *separators]) for _ in range(3)]
        password = "".join(pieces[: rng.randint(1, 3)])
        password = quote(password, safe="") if rng.random() < 0.2 else password
        yield FORMS[number % len(FORMS)].format(password=password, place="127.0.0.1:5432")


def files_with_a_password():
    return [path for path in Path().rglob("*") if path.is_file() and MARK.encode() in path.read_bytes()]


def test_no_password_outlives_redaction():
    for uri in uris(5000):
        assert MARK not in redacted(uri), uri
        assert MARK not in redacted_override(f"tracking.uri={quoted(uri)}"), uri
        assert MARK not in redacted_message(f"bad {uri}, {uri!r}, {quote(uri)} or {uri.split('@')}", uri), uri


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("postgresql://me:a/b@db:5432/runs?sslmode=require", "postgresql://db:5432/runs?sslmode=require"),
        ("postgresql://db/runs?password=a", "postgresql://db/runs?***"),
        ("postgresql://me:a@b@db/runs", "postgresql://***"),
        ("sqlite:////home/me@corp/a b/mlflow.db?timeout=30", "sqlite:////home/me@corp/a b/mlflow.db?timeout=30"),
        ("local:2", "local:2"),
    ],
)
def test_what_is_no_secret_is_still_shown(uri, shown):
    assert redacted(uri) == shown


@pytest.mark.slow
def test_no_password_is_in_a_runs_parameters_tags_files_or_output(monkeypatch, capsys):
    """Most of these URIs lead nowhere, so the runs are sent to one SQLite store."""
    prepared = store.prepared
    monkeypatch.setattr(store, "prepared", lambda _, mode: prepared(store.DEFAULT_URI, mode))
    logged = 0
    for uri in uris(30):
        try:
            config = load_config("model=rule", f"tracking.uri={uri}", f"solver.cluster={uri}")
        except EchoChessError as error:  # Hydra takes ${ for the start of a reference
            assert MARK not in "".join(traceback.format_exception(error)), uri  # noqa: PT017
            continue
        with tracked_run(config, "ensemble") as experiment:
            assert MARK not in str(mlflow.get_run(active_run_id())), uri
        assert MARK not in store.how_to_open(uri, experiment, {}), uri
        logged += 1
    assert logged > 20
    assert MARK not in str(capsys.readouterr())
    assert not files_with_a_password()


@pytest.mark.slow
def test_no_password_is_in_the_error_of_a_store_that_fails(monkeypatch, capsys):
    """A library may take a piece of a password for a host. So each connection fails before it starts, and says so."""

    def unknown(host, *_, **__):
        raise socket.gaierror(f"unknown host {host}")

    def refuse(*_, **options):
        raise psycopg2.OperationalError(f"can't connect with {options}")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    monkeypatch.setattr(psycopg2, "connect", refuse)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    for uri in uris(200):
        if uri.startswith("mssql"):  # its driver is not among the dependencies
            continue
        with pytest.raises(EchoChessError) as failure, store.connected(uri):
            pass
        assert MARK not in "".join(traceback.format_exception(failure.value)), uri
    assert MARK not in str(capsys.readouterr())


@pytest.mark.slow
@pytest.mark.parametrize(("swept", "message"), [("seed=0,1", "job 1 ("), ("sead=0,1", "no key 'sead'")])
def test_a_sweep_that_fails_leaves_no_password(swept, message):
    uri = f"postgresql+psycopg2://me:{MARK}/,{MARK}@127.0.0.1:{free_port()}/runs"
    addresses = (f"tracking.uri={uri}", f"solver.cluster=tcp://me:{MARK}@127.0.0.1:{free_port()}")
    result = python("-m", "train", "-m", "+experiment=smoke", swept, *addresses)
    assert result.returncode == 1
    assert message in result.stderr
    assert MARK not in result.stdout + result.stderr
    assert not files_with_a_password()


@pytest.mark.slow
def test_a_cluster_that_fails_is_named_without_its_password(cli, monkeypatch):
    def refuse(address, **_):
        raise OSError(f"Timed out trying to connect to {address}")

    monkeypatch.setattr("distributed.Client", refuse)
    error = cli("generate", "--count", 1, "--cluster", f"tcp://me:{MARK}@127.0.0.1:8786").error
    assert "can't use the Dask cluster 'tcp://127.0.0.1:8786'" in error
    assert MARK not in error
