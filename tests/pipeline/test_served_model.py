"""The model that a run logs: what it carries, and how a real `mlflow models serve` answers."""

import json
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests

from echochess import load_bundle
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.tracking.model_logging import log_model
from echochess.pipeline.tracking.run_logging import tracked_run
from tests.support import CLASSIC_7, FORMAT_1, ROOT, WALLED_ROOK, free_port, with_our_programs

LEVELS = ["8/8/8/8/8/8/8/Kq6", CLASSIC_7, WALLED_ROOK, "junk"]
RECORDS = [{"compoundFen": level, "id": number} for number, level in enumerate(LEVELS)]
LIVE = [{"fen": "8/8/8/8/8/2Kq4/8/8", "obstacles": squares, "width": 4} for squares in (["e5"], ["e5", "f6"], [])]


@pytest.fixture(scope="module")
def post(smoke, tmp_path_factory):
    """Yields a call that sends a request to the served model, and returns its rows."""
    port = free_port()
    model = next(smoke.home.rglob("MLmodel")).parent
    folder = tmp_path_factory.mktemp("serving")
    copy = shutil.copytree(model, folder / "model")  # numba writes its cache beside the code
    command = ["mlflow", "models", "serve", "-m", copy, "--env-manager", "local", "--port", str(port)]
    server = psutil.Popen(command, cwd=folder, env=with_our_programs(), stdout=subprocess.DEVNULL)

    def send(**request):
        answer = requests.post(f"http://127.0.0.1:{port}/invocations", **request)
        assert answer.ok, answer.text
        return json.loads(answer.text, parse_constant=pytest.fail)["predictions"]

    try:
        while True:
            assert server.poll() is None
            with suppress(requests.ConnectionError):
                requests.get(f"http://127.0.0.1:{port}/ping")
                break
            time.sleep(0.2)
        yield send
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()


def bundles_answer(smoke, levels):
    rows = json.loads(load_bundle(smoke.root / "bundle.zip").predict(levels).to_json(orient="records"))
    return [pytest.approx(row, abs=1e-6) for row in rows]


@pytest.mark.parametrize(
    ("body", "levels"),
    [
        ({"inputs": LEVELS}, LEVELS),
        ({"inputs": LEVELS[0]}, LEVELS[:1]),
        ({"inputs": RECORDS}, LEVELS),
        ({"inputs": RECORDS[0]}, LEVELS[:1]),
        ({"inputs": LIVE}, LIVE),
        ({"inputs": {"compoundFen": LEVELS}}, LEVELS),
        ({"instances": RECORDS}, LEVELS),
        ({"dataframe_records": RECORDS}, LEVELS),
        ({"dataframe_records": LIVE}, LIVE),
        ({"dataframe_split": {"columns": ["compoundFen"], "data": [[level] for level in LEVELS]}}, LEVELS),
    ],
)
def test_each_form_of_json_gets_the_bundles_own_answer(post, smoke, body, levels):
    assert post(json=body) == bundles_answer(smoke, levels)


def test_csv_gets_the_bundles_own_answer(post, smoke):
    rows = post(data="\n".join(["compoundFen", *LEVELS]), headers={"Content-Type": "text/csv"})
    assert rows == bundles_answer(smoke, LEVELS)


def test_each_request_in_the_manual_is_read_as_a_level(post, smoke):
    bodies = re.findall(r'`(\{"(?:inputs|dataframe_split)".*?)`', (ROOT / "docs/serving.md").read_text())
    assert bodies
    for body in bodies:
        levels = LIVE[:1] if "obstacles" in body else LEVELS[:1]
        assert post(json=json.loads(body)) == bundles_answer(smoke, levels)


@pytest.mark.slow
def test_a_model_takes_no_file_of_the_working_folder_or_of_conf():
    Path("uv.lock").write_text("version = 1\n")
    Path("pyproject.toml").write_text('[project]\nname = "private"\n')
    Path(".python-version").write_text("3.11\n")
    with tracked_run(load_config("model=rule"), "ensemble"):
        log_model("rule", FORMAT_1 / "bundle.zip", None, "solvability")
    model = next(Path("mlruns").rglob("MLmodel")).parent
    names = {path.name for path in model.rglob("*")}
    assert "predictor.py" in names
    assert not names & {"uv.lock", "pyproject.toml", ".python-version", "config.yaml"}
