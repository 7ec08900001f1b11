"""Composes conf/ with overrides, and puts Hydra's complaints into plain words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import hydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import ConfigError, hint
from .config import Config, StudyConfig, check_config

CONFIG_MODULE = "echochess.conf"

_TEXT_KEYS = {
    "name",
    "output_dir",
    "data.path",
    "data.fen_column",
    "data.label_column",
    "study.shards",
    "study.stockfish",
    "tracking.uri",
    "tracking.experiment",
    "tracking.group",
}


def load_config(*overrides: str) -> Config:
    """The config that `python -m train` would get from these arguments."""
    with explained_config_errors(), hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        return resolved(hydra.compose("config", [as_typed(override) for override in overrides]), overrides)


def as_typed(argument: str, sweep: bool = False) -> str:
    """Quotes the keys that hold a user's text. Hydra would refuse `levels (1).csv`, and read `2024_01` as a number."""
    key, _, value = argument.partition("=")
    in_hydras_syntax = value == "null" or value.startswith(("'", '"', "choice(")) or "\\ " in value
    if key not in _TEXT_KEYS or in_hydras_syntax:
        return argument
    choices = value.split(",") if sweep else [value]
    return f"{key}={','.join(QuotedString(choice, Quote.single).with_quotes() for choice in choices)}"


def resolved(composed: DictConfig, overrides: Sequence[str] = ()) -> Config:
    values: Any = OmegaConf.to_container(composed, resolve=True)
    return check_config(values | {"overrides": tuple(overrides)}, Config)


def resolved_study(composed: DictConfig) -> StudyConfig:
    """A study has no use for the Echo Chess stages' keys, which the defaults bring along."""
    values: Any = OmegaConf.to_container(composed, resolve=True)
    unused = Config.model_fields.keys() - StudyConfig.model_fields.keys()
    return check_config({key: value for key, value in values.items() if key not in unused}, StudyConfig)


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
        keys = set(_known_keys(folder))
        if key in keys:
            return f"{key!r} belongs to an experiment, model or threshold rule that this run doesn't use; see --cfg job"
        advice = f" To add a hyperparameter, write +{key}=VALUE." if key.startswith("members.") else ""
        return f"unknown key {key!r}. {hint(key, keys)}{advice}"
    return str(error).partition("\n\n")[0]


def _known_keys(folder: Path) -> Iterator[str]:
    yield from ("model", *_keys(OmegaConf.load(folder / "config.yaml")))
    for path in folder.glob("threshold/*.yaml"):
        yield from _keys(OmegaConf.load(path), "threshold.")
    for path in folder.glob("experiment/*.yaml"):
        yield from _keys(OmegaConf.load(path))
    for path in folder.glob("model/*.yaml"):
        yield from _keys(OmegaConf.load(path), f"members.{path.stem}.")


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    for key in node:
        if key not in ("hydra", "defaults"):
            yield f"{prefix}{key}"
            if isinstance(node[key], DictConfig):
                yield from _keys(node[key], f"{prefix}{key}.")
