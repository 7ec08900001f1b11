"""Runs that are killed, starved of disk, or cut off from their server."""

import os
import resource
import signal
import ssl
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from echochess import load_bundle
from echochess.data.labelling import Labeller
from echochess.errors import ConfigError, TrackingError
from echochess.game.generator import Generator
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.runner import run
from echochess.pipeline.tracking.store import connected
from echochess.runtime import processes
from tests.support import QUICKLY, free_port, python

pytestmark = pytest.mark.slow

SMOKE = ("+experiment=smoke", "output_dir=run", *QUICKLY)


def statuses(uri=None):
    with connected(uri) as client:
        experiment = client.get_experiment_by_name("echochess").experiment_id
        return [each.info.status for each in client.search_runs([experiment], "tags.role = 'ensemble'")][::-1]


def start_training():
    return subprocess.Popen([sys.executable, "-m", "train", *SMOKE], stderr=subprocess.PIPE, text=True)


def test_after_any_interruption_nothing_looks_finished_and_the_next_run_works():
    with start_training() as process:  # killed while the store is being created
        while not Path("mlflow.db.lock").exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        process.kill()
    for number, stage in ((signal.SIGTERM, "] train"), (signal.SIGINT, "] ingest"), (signal.SIGKILL, "] publish")):
        with start_training() as process:
            next(line for line in process.stderr if stage in line)
            process.send_signal(number)
            assert "Traceback" not in process.stderr.read()
        assert process.returncode in (128 + number, -signal.SIGKILL)
        assert not Path("run/report.json").exists()

    run(load_config(*SMOKE))
    assert statuses()[-4:] == ["KILLED", "KILLED", "RUNNING", "FINISHED"]
    assert load_bundle("run/bundle.zip").manifest.name == "smoke"
    assert not list(Path("run").rglob("*.partial"))


def test_a_write_that_fails_gives_a_message_and_leaves_no_half_file():
    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 * 2**20, 3 * 2**20))

    result = python("-m", "train", *SMOKE, "data.levels=60000", preexec_fn=cap_file_size)
    assert result.stderr.endswith("File too large\n")
    assert "Traceback" not in result.stderr
    assert not list(Path().rglob("*.partial"))
    assert statuses() == ["FAILED"]


def test_a_parallel_multirun_on_a_new_store_outlives_a_failing_job(cli):
    sweep = ("-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "seed=0,1", "data.levels=30,2000")
    result = python("-m", "train", *sweep, *SMOKE)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert result.stderr.count("failed: the test split needs") == 2
    assert sorted(path.parent.name for path in Path("run").glob("*/report.json")) == ["1", "3"]
    again = python("-m", "train", "-m", *sweep[3:], *SMOKE).stderr
    assert (again.count("is already done"), again.count("failed: the test split needs")) == (2, 2)
    with connected(None) as client:
        (group,) = {each.data.tags["group"] for each in client.search_runs(["1"], "tags.role = 'ensemble'")}
        names = {each.info.run_name for each in client.search_runs(["1"], "tags.role = 'ensemble'")}
    openings = {tuple(name.split()[:3]) for name in names}
    assert openings == {("smoke", f"seed={seed}", f"data.levels={count}") for seed in (0, 1) for count in (30, 2000)}
    (summary,) = cli("compare", "--group", group, "--summary").rows
    assert summary["runs"] == "2"
    assert float(summary["test_recall_std"]) >= 0


@pytest.fixture(autouse=True)
def _no_retries(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")


def test_an_unreachable_server_is_named_without_its_password():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(TrackingError, match=f"can't reach the MLflow server at http://{address}"):
        run(load_config(*SMOKE, f"tracking.uri='http://me:secret@{address}'"))


@pytest.fixture
def private_server():
    """A real MLflow server with a self-signed certificate. Yields its address, and a call that kills it."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", "key.pem", "-out", "cert.pem"], check=True, capture_output=True
    )
    port = free_port()
    tls = "--ssl-keyfile key.pem --ssl-certfile cert.pem"
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--port", str(port), "--uvicorn-opts", tls]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen(command, env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}, **quiet)

    def kill():
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()

    trusting = ssl.create_default_context(cafile="cert.pem")
    try:
        for _ in range(240):
            with suppress(OSError), urllib.request.urlopen(f"https://127.0.0.1:{port}/health", context=trusting):
                break
            time.sleep(0.25)
        yield f"https://127.0.0.1:{port}", kill
    finally:
        kill()


def test_a_private_server_as_the_store_and_its_death_mid_run(cli, private_server, monkeypatch, shared_cache, capsys):
    uri, kill = private_server
    assert "certificate verify failed" in cli("compare", "--tracking-uri", uri).error
    monkeypatch.setenv("MLFLOW_TRACKING_SERVER_CERT_PATH", str(Path("cert.pem").resolve()))
    run_id = run(load_config(*SMOKE, shared_cache, f"tracking.uri={uri}")).run_id
    assert statuses(uri) == ["FINISHED"]
    cli("export", run_id, "--out", "b.zip", "--tracking-uri", uri)
    assert Path("b.zip").read_bytes() == Path("run/bundle.zip").read_bytes()

    second = ("+experiment=smoke", "output_dir=second", *QUICKLY)
    monkeypatch.setattr("echochess.pipeline.steps.export.check_export", lambda *_: kill())
    with pytest.raises(TrackingError, match=r"The bundle is safe in second/bundle\.zip.*output_dir=second"):
        run(load_config(*second, shared_cache, f"tracking.uri={uri}"))
    capsys.readouterr()
    assert run(load_config(*second, shared_cache, "tracking.uri=sqlite:///local.db")).report["leaderboard"]
    assert "Training rf" not in capsys.readouterr().err


def test_a_cluster_without_workers_or_with_a_lost_scheduler_says_so(monkeypatch, capsys):
    monkeypatch.setattr(processes, "WORKER_WAIT_SECONDS", 1)
    monkeypatch.setattr(processes, "CHECK_EVERY_SECONDS", 0.5)
    with LocalCluster(n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as dask:
        labeller = Labeller(cluster=dask.scheduler_address)
        with pytest.raises(ConfigError, match="start one with: dask worker tcp://"):
            next(labeller.generate(Generator(), 10, seed=0))
        assert "has no workers" in capsys.readouterr().err

        dask.scale(1)
        dask.wait_for_workers(1)
        shards = labeller.generate(Generator(), 5_000_000, seed=0)
        next(shards)
    with pytest.raises(ConfigError, match="lost the Dask cluster"):
        list(shards)
