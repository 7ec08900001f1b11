from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from echochess.pipeline import run
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.workspace import Workspace


class _StopError(Exception):
    pass


@pytest.fixture
def run_until(shared_cache):
    """Runs the smoke experiment up to and including a step, without MLflow. Returns each step's result by its name."""

    def run_steps(last, *overrides, root="run"):
        config = load_config("+experiment=smoke", shared_cache, *overrides)
        results = SimpleNamespace(root=Path(root), config=config)

        def recording(name, step):
            def record(*arguments):
                setattr(results, name, step(*arguments))
                if name == last:
                    raise _StopError
                return getattr(results, name)

            return record

        with pytest.MonkeyPatch.context() as patch, suppress(_StopError):
            for name in ("ingest", "compute_features", "oversample", "train", "export"):
                patch.setattr(run, name, recording(name, getattr(run, name)))
            target = run.TARGET_STEPS[config.data.target]
            for name in ("split", "augment", "tune", "evaluate"):
                patch.setattr(target, name, recording(name, getattr(target, name)))
            run.run_steps(config, Workspace(Path(root), config.cache))
        return results

    return run_steps
