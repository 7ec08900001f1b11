"""`python -m train`: Hydra composes the config, for one run or for a multirun."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import ConfigError, EchoChessError, hint
from ..exits import describe, short_errors

if sys.platform == "darwin":  # xgboost and torch each bring an OpenMP, and two with threads can crash
    os.environ.setdefault("OMP_NUM_THREADS", "1")

CONFIG_MODULE = "echochess.conf"


def main() -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and leaves the wording to us
    with short_errors(), explained_config_errors():
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(_job)()


def _job(composed: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    if hydra_config.mode != RunMode.MULTIRUN:
        _train(composed)
        return
    sweep, number = Path(hydra_config.sweep.dir), hydra_config.job.num
    composed.tracking.group = composed.tracking.group or sweep.name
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


def _train(composed: DictConfig) -> None:
    from .config import check_config

    config = check_config(OmegaConf.to_container(composed, resolve=True))

    from .runner import run  # after the check, so that a typo doesn't wait for MLflow to load

    run(config)


@contextmanager
def explained_config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise ConfigError(_explain(error)) from error


def _explain(error: Exception) -> str:
    folder = Path(str(resources.files(CONFIG_MODULE)))
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        if options := [path.stem for path in (folder / group).glob("*.yaml")]:
            return f"unknown {group or 'config'} {name!r}. {hint(name, options)}"
    if found := re.match(r"Could not override '([^']+)'", str(error)):
        key = found[1]
        if key == "experiment":
            return "an experiment is added with a plus: +experiment=NAME"
        keys = {
            "model",
            *_keys(OmegaConf.load(folder / "config.yaml")),
            *_keys(OmegaConf.load(folder / "threshold/guaranteed.yaml"), "threshold."),
        }
        if key.startswith("members."):
            return (
                f"{key!r} is not set for this run. See its members with --cfg job; add a key with +{key}=..."
            )
        if key in keys:
            return f"{key!r} is not set for this run; it belongs to threshold=guaranteed"
        return f"unknown key {key!r}. {hint(key, keys)}"
    return str(error).partition("\n\n")[0]


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    for key in node:
        if key not in ("hydra", "defaults"):
            yield f"{prefix}{key}"
            if isinstance(node[key], DictConfig):
                yield from _keys(node[key], f"{prefix}{key}.")
