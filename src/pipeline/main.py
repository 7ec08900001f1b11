"""`python -m train`: Hydra composes the config, for one run or for a multirun."""

import atexit
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from ..errors import ConfigError, EchoChessError
from ..runtime.exits import describe, short_errors
from ..runtime.files import read_json
from ..runtime.progress import say
from ..runtime.startup import collect_rarely
from ..runtime.uris import redacted_override
from . import layout
from .config.composing import (
    CONFIG_MODULE,
    OPTIMISING_SWEEPERS,
    USE_SEARCH_TRIALS,
    as_typed,
    explained_config_errors,
    resolved,
)
from .config.schema import Config
from .reporting.plotter import start_plotter

_SWEEP_RECORD = "multirun.yaml"  # Hydra's copy of a sweep's config and overrides, with any password in them


class HidePasswords(Callback):
    """Keeps passwords out of what Hydra itself saves and prints. conf/config.yaml names it."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Delete Hydra's multirun.yaml, which may hold passwords, at exit in case no job has deleted it by then."""
        atexit.register(Path(config.hydra.sweep.dir, _SWEEP_RECORD).unlink, missing_ok=True)

    def on_job_end(self, config: DictConfig, job_return: JobReturn, **kwargs: Any) -> None:
        """Redact the job's overrides, which Hydra prints if it has failed."""
        job_return.overrides = [redacted_override(override) for override in job_return.overrides or ()]


def main() -> None:
    """Train with the overrides in `sys.argv`."""
    collect_rarely()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and leaves the wording to us
    sweep = bool({"-m", "--multirun"} & {*sys.argv})
    sys.argv[1:] = [as_typed(argument, sweep) for argument in sys.argv[1:]]
    with short_errors(), explained_config_errors(sys.argv[1:]):
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(_job)()


def _job(composed: DictConfig) -> None:
    """Run one training job, alone or in a sweep."""
    hydra_config = HydraConfig.get()
    overrides = list(hydra_config.overrides.task)
    if hydra_config.mode != RunMode.MULTIRUN:
        with short_errors(), explained_config_errors(overrides):  # before Hydra adds words of its own
            _train(composed, overrides)
        return
    sweep = Path(hydra_config.sweep.dir)
    (sweep / _SWEEP_RECORD).unlink(missing_ok=True)
    if hydra_config.runtime.choices["hydra/sweeper"] in OPTIMISING_SWEEPERS:
        raise ConfigError(USE_SEARCH_TRIALS)
    shown = [redacted_override(override) for override in overrides]
    label = f"job {hydra_config.job.num} ({' '.join(shown)})"
    _place_in_sweep(composed, sweep, hydra_config.job.num)
    try:
        with explained_config_errors(overrides):
            _train(composed, overrides, job=label)
    except Exception as error:  # Hydra finishes the other jobs, but would report only the first failure
        say(f"{label} failed: {describe(error)}")
        if isinstance(error, EchoChessError | OSError):
            raise EchoChessError(f"not every job finished; the first to fail was {label}") from None
        raise


def _train(composed: DictConfig, overrides: Sequence[str], job: str | None = None) -> None:
    config = resolved(composed, overrides)
    if isinstance(config, Config) and config.report.plots:
        start_plotter()

    from .runner import is_finished, run

    if job and is_finished(config):
        say(f"{job} is already done, in {config.output_dir}")
    else:
        run(config)


def _place_in_sweep(composed: DictConfig, sweep: Path, number: int) -> None:
    """Set a sweep job's output folder and MLflow group in `composed`. A restarted sweep keeps its old group."""
    group = sweep.name
    if not OmegaConf.is_interpolation(composed, "output_dir"):
        folder = Path(str(composed.output_dir or sweep)).expanduser()
        composed.output_dir = str(folder / str(number))
        if (first_job := folder / "0" / layout.SETTINGS).exists():
            group = read_json(first_job)["group"] or group
    composed.tracking.group = composed.tracking.group or group
