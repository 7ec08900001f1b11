"""`python -m train`: Hydra composes the config, for one run or for a multirun."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from ..errors import EchoChessError
from ..exits import describe, short_errors
from .composing import CONFIG_MODULE, as_typed, explained_config_errors, resolved, resolved_study

if sys.platform == "darwin":  # xgboost and torch each bring an OpenMP, and two with threads can crash
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def main() -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and leaves the wording to us
    sweep = bool({"-m", "--multirun"} & {*sys.argv})
    sys.argv[1:] = [as_typed(argument, sweep) for argument in sys.argv[1:]]
    with short_errors(), explained_config_errors():
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(_job)()


def _job(composed: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    if hydra_config.mode != RunMode.MULTIRUN:
        with short_errors(), explained_config_errors():  # before Hydra adds words of its own
            _train(composed)
        return
    sweep, number = Path(hydra_config.sweep.dir), hydra_config.job.num
    composed.tracking.group = composed.tracking.group or sweep.name
    composed.tracking.label = composed.tracking.label or _swept(hydra_config.overrides.task)
    if not OmegaConf.is_interpolation(composed, "output_dir"):
        composed.output_dir = str(Path(str(composed.output_dir or sweep), str(number)))
    try:
        _train(composed)
    except Exception as error:  # Hydra finishes the other jobs, but would report only the first failure
        label = f"job {number} ({' '.join(hydra_config.overrides.task)})"
        print(f"{label} failed: {describe(error)}", file=sys.stderr)
        if isinstance(error, EchoChessError | OSError):
            raise EchoChessError(f"not every job finished; the first to fail was {label}") from None
        raise


def _swept(overrides: Sequence[str]) -> str:
    """A job's overrides that the sweep varies, less those that its name already tells."""
    typed = OmegaConf.load(Path(HydraConfig.get().sweep.dir, "multirun.yaml")).hydra.overrides.task
    swept = {
        each.key_or_group for each in OverridesParser.create().parse_overrides(list(typed)) if each.is_sweep_override()
    }
    return " ".join(text for text in overrides if text.partition("=")[0].lstrip("+") in swept - {"experiment", "name"})


def _train(composed: DictConfig) -> None:
    if "study" in composed:
        from .study import run_study

        run_study(resolved_study(composed))
        return
    config = resolved(composed, HydraConfig.get().overrides.task)

    from .runner import run  # after the check, so that a typo doesn't wait for MLflow to load

    run(config)
