import faulthandler
import io
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

import pytest
from hypothesis import settings

import echochess
from echochess import load_bundle
from echochess.cli.main import main
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.game.generator import Generator
from echochess.runtime.startup import collect_rarely
from tests.support import FORMAT_1, rows_of

os.environ.pop("OMP_NUM_THREADS", None)  # users don't set it, and one thread would hide races
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of dozens of them would compile the package anew
collect_rarely()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"smoke", "shared_cache", "browsers"} & set(item.fixturenames):
            item.add_marker("slow")
    # The longest files start first, so that no worker is left running one alone at the end.
    items.sort(key=lambda item: item.path.stem not in ("test_dvc", "test_faults", "test_manual", "test_packaging"))


@pytest.hookimpl(trylast=True)
def pytest_exception_interact(node):
    """Restarts the timeout that pytest cancels at a failure, since a broken browser goes on to hang in teardown."""
    seconds = float(node.config.getini("faulthandler_timeout"))
    if seconds and isinstance(node, pytest.Item):
        faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def levels():
    return Levels.concatenate(Labeller().generate(Generator(), 3000, seed=1))


@pytest.fixture(scope="session")
def bundle():
    return load_bundle(FORMAT_1 / "bundle.zip")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """An override that lets tests reuse each other's stages."""
    own = tmp_path_factory.getbasetemp()
    return f"cache.dir={own.parent if 'PYTEST_XDIST_WORKER' in os.environ else own}/cache"


@pytest.fixture(scope="session")
def smoke(tmp_path_factory, shared_cache):
    """One whole run, under a path with a space and an accent. Tests only read it."""
    home = tmp_path_factory.mktemp("runs") / "mes données"
    uri = f"sqlite:///{home}/mlflow.db"
    places = (f"output_dir={home}/run", f"tracking.uri={uri}", shared_cache)
    report = echochess.train("+experiment=smoke", "seed=0", "name='<b>x</b>'", *places).report
    return SimpleNamespace(home=home, root=home / "run", uri=uri, report=report)


@pytest.fixture
def cli(monkeypatch):
    """Runs `echochess ARGUMENTS` in this process. `error` is None unless the command failed."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        error = None
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as messages:
            try:
                main(list(map(str, arguments)))
            except SystemExit as stop:
                error = stop.code
        return SimpleNamespace(
            out=out.getvalue(), rows=rows_of(out.getvalue()), messages=messages.getvalue(), error=error
        )

    return run


@pytest.fixture(scope="module")
def browsers():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


def on_the_path(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]} on PATH")


@pytest.fixture(scope="module")
def chromium(browsers):
    program = on_the_path("chromium", "chromium-browser", "google-chrome")
    return browsers.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture(scope="module")
def firefox(browsers):
    return browsers.firefox.launch(executable_path=on_the_path("firefox", "firefox-esr"), channel="moz-firefox")
