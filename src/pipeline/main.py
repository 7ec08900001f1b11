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
from ..runtime.exits import describe, short_errors
from ..runtime.files import read_json
from ..runtime.progress import say
from .config.composing import CONFIG_MODULE, as_typed, explained_config_errors, key_of, resolved
from .engine import layout


def main() -> None:
    """Train with the overrides in `sys.argv`."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and leaves the wording to us
    sweep = bool({"-m", "--multirun"} & {*sys.argv})
    sys.argv[1:] = [as_typed(argument, sweep) for argument in sys.argv[1:]]
    with short_errors(), explained_config_errors(sys.argv[1:]):
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(_job)()


def _job(composed: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    overrides = list(hydra_config.overrides.task)
    if hydra_config.mode != RunMode.MULTIRUN:
        with short_errors(), explained_config_errors(overrides):  # before Hydra adds words of its own
            _train(composed, overrides)
        return
    label = f"job {hydra_config.job.num} ({' '.join(overrides)})"
    _place_in_sweep(composed, Path(hydra_config.sweep.dir), hydra_config.job.num, overrides)
    try:
        _train(composed, overrides, job=label)
    except Exception as error:  # Hydra finishes the other jobs, but would report only the first failure
        say(f"{label} failed: {describe(error)}")
        if isinstance(error, EchoChessError | OSError):
            raise EchoChessError(f"not every job finished; the first to fail was {label}") from None
        raise


def _train(composed: DictConfig, overrides: Sequence[str], job: str | None = None) -> None:
    config = resolved(composed, overrides)

    from .runner import is_finished, run

    if job and is_finished(config):
        say(f"{job} is already done, in {config.output_dir}")
    else:
        run(config)


def _place_in_sweep(composed: DictConfig, sweep: Path, number: int, overrides: Sequence[str]) -> None:
    """Give a job its own folder and label, and the group of the sweep, which may be one that is starting again."""
    group = sweep.name
    if not OmegaConf.is_interpolation(composed, "output_dir"):
        folder = Path(str(composed.output_dir or sweep)).expanduser()
        composed.output_dir = str(folder / str(number))
        if (first_job := folder / "0" / layout.SETTINGS).exists():
            group = read_json(first_job)["group"] or group
    typed = list(OmegaConf.load(sweep / "multirun.yaml").hydra.overrides.task)
    swept = {each.key_or_group for each in OverridesParser.create().parse_overrides(typed) if each.is_sweep_override()}
    telling = [override for override in overrides if key_of(override) in swept - {"experiment", "name"}]
    composed.tracking.group = composed.tracking.group or group
    composed.tracking.label = composed.tracking.label or " ".join(telling)
