from pathlib import Path
from types import SimpleNamespace

import pytest

from echochess.pipeline.composing import load_config
from echochess.pipeline.plan import STAGES
from echochess.pipeline.runner import run

NAMES = [stage.name for stage in STAGES]


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """One whole run, under a path with a space and an accent. Tests only read it."""
    home = tmp_path_factory.mktemp("runs") / "mes données"
    uri = f"sqlite:///{home}/mlflow.db"
    report = run(
        load_config("+experiment=smoke", "seed=0", "name='<b>x</b>'", f"output_dir={home}/run", f"tracking.uri={uri}")
    )
    return SimpleNamespace(home=home, root=home / "run", uri=uri, report=report)


@pytest.fixture
def run_until():
    """Runs the smoke experiment up to and including a stage, without MLflow."""

    def run_stages(last, *overrides, root="run"):
        config = load_config("+experiment=smoke", *overrides)
        for stage in STAGES[: NAMES.index(last) + 1]:
            stage.run(config, Path(root))
        return Path(root)

    return run_stages
