from pathlib import Path

import pytest

from echochess.pipeline.config.composing import load_config
from echochess.pipeline.stages.order import ENSEMBLE


@pytest.fixture
def run_until(shared_cache):
    """Runs the smoke experiment up to and including a stage, without MLflow."""

    def run_stages(last, *overrides, root="run"):
        ENSEMBLE.run(load_config("+experiment=smoke", shared_cache, *overrides), Path(root), until=last)
        return Path(root)

    return run_stages
