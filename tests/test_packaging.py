import doctest
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import grimp
import httpx
import pytest
from setuptools import build_meta

from echochess.pipeline.tracking.model_logging import PYFUNC_NEEDS
from tests.support import ROOT, shell, with_our_programs

README = (ROOT / "README.md").read_text()


def runs_in_the_ui(command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"MLFLOW_PORT": str(port), "MLFLOW_WORKERS": "1", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(command.split(), env=with_our_programs() | settings, start_new_session=True)
    try:
        with httpx.Client(transport=httpx.HTTPTransport(retries=9), timeout=120) as client:
            query = {"experiment_ids": ["1"], "filter": "tags.role = 'ensemble'"}
            found = client.post(f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search", json=query).json()
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    return {run["info"]["run_name"] for run in found["runs"]}


@pytest.mark.slow
def test_the_readmes_examples_run():
    _set_up, *steps = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    shutil.copytree(ROOT / "data", "data")
    for command in "".join(steps).splitlines():
        if command.startswith("mlflow ui"):
            assert runs_in_the_ui(command) == {f"{name} data.path=sample.csv" for name in ("xgb", "xgb_oversample")}
            continue
        result = shell(command)
        assert result.returncode == 0, result.stderr
    assert len(Path("predictions.csv").read_text().splitlines()) == 1001
    (session,) = re.findall(r"```pycon\n(.*?)```", README, re.DOTALL)
    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, "README", None, 0))
    assert attempted
    assert not failed


def test_the_wheel_has_every_file():
    junk = shutil.ignore_patterns("__pycache__")
    for folder in ("src", "conf"):
        shutil.copytree(ROOT / folder, folder, ignore=junk)
    for name in ("pyproject.toml", "README.md", "LICENSE", "train.py"):
        shutil.copy(ROOT / name, name)
    expected = {"train.py"}
    for folder, package in (("src", "echochess"), ("conf", "echochess/conf")):
        expected |= {
            f"{package}/{path.relative_to(folder).as_posix()}" for path in Path(folder).rglob("*") if path.is_file()
        }
    with zipfile.ZipFile(Path("dist", build_meta.build_wheel("dist"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_small_installs_list_what_they_import():
    graph = grimp.build_graph(
        "echochess", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )

    def libraries(module):
        return {
            name for name in graph.find_upstream_modules(module) if "echochess" not in name
        } - sys.stdlib_module_names

    assert libraries("echochess.bundle.predictor") <= set(PYFUNC_NEEDS)
    listed = set(re.findall(r"^\w+", (ROOT / "requirements/serving.txt").read_text().replace("-", "_"), re.MULTILINE))
    listed.add("pydantic_core")  # pydantic brings it
    brought_by_fastapi, only_for_pictures = {"anyio", "starlette"}, {"matplotlib"}
    listed |= {"openpyxl", "pyarrow"}  # only for files of their formats
    assert libraries("echochess.cli.tables") <= listed
    assert libraries("echochess.serving.app") <= listed | brought_by_fastapi | only_for_pictures
