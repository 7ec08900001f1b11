"""Builds a run's config with Hydra from the package's conf/, the user's ./conf and command-line overrides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from ...errors import ConfigError, hint
from ...game.presets import OWN_CONF, config_files
from ...runtime.plugins import plugins
from ...runtime.uris import URI_KEYS, redacted_message
from .building import TARGET
from .rule_defaults import with_defaults_of_the_rules
from .schema import Config, RunSettings, check_config, flat, key_of

CONFIG_MODULE = "echochess.conf"
OPTIMISING_SWEEPERS = ("optuna", "ax", "nevergrad")
USE_SEARCH_TRIALS = (
    "Hydra's optimising sweepers are not supported. To search a member's hyperparameters with Optuna, set "
    "search.trials=N. To try a grid, use -m KEY=A,B"
)

_GROUPS = ("experiment", "model", "threshold", "preset")
_TEXT_KEYS = (
    *("name", "output_dir", "tracking.", "cache.dir", "split.group_by", "split.order_by", "split.order_format"),
    "solver.cluster",
    *("data.path", "data.extra_path", "data.fen_column", "data.label_column", "data.player_column"),
    *("data.attempts_column", "data.levels_path", "data.id_column"),
)


class _OwnConf(SearchPathPlugin):
    """Puts ./conf on Hydra's search path."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if OWN_CONF.is_dir() and any(CONFIG_MODULE in element.path for element in search_path.get_path()):
            is_another_programs = (OWN_CONF / "config.yaml").exists() and not (OWN_CONF / "threshold").is_dir()
            add = search_path.append if is_another_programs else search_path.prepend
            add("own", f"file://{OWN_CONF.resolve()}")


Plugins.instance().register(_OwnConf)


def load_config(*overrides: str) -> Any:
    """Return the checked config that `python -m train` would get from these arguments."""
    with explained_config_errors(overrides):
        return resolved(compose(overrides), overrides)


def compose(overrides: Sequence[str] = ()) -> DictConfig:
    """Compose the config with Hydra, without validating it. The caller's global Hydra state is restored afterwards."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
            return hydra.compose("config", [as_typed(override) for override in overrides])
    finally:
        GlobalHydra.instance().hydra = callers


def resolved(composed: DictConfig, overrides: Sequence[str] = ()) -> RunSettings:
    """Check a composed config against its schema. `overrides` are the ones that the user typed."""
    values: Any = OmegaConf.to_container(composed, resolve=True)
    values["overrides"] = tuple(overrides)
    typed = [key_of(override) for override in overrides]
    for section, schema in plugins("schemas").items():
        if section in values:
            return _checked_as(resolve_name(schema), values, typed)
    if "model" in values:
        raise ConfigError("a model file must begin with the line: # @package members.NAME")
    values["members"] = _chosen_members(values.get("members") or {}, typed)
    return check_config(with_defaults_of_the_rules(values, typed), Config)


def _chosen_members(members: dict[str, Any], typed: list[str]) -> dict[str, Any]:
    """Return the ensemble members that have a `_target_`, dropping settings for any that `model=` left out."""
    left_out = {name for name, member in members.items() if isinstance(member, dict) and TARGET not in member}
    for name in left_out:
        if name not in config_files("model") or any(key.startswith(f"members.{name}.") for key in typed):
            raise ConfigError(f"{name!r} has settings, but is not a member. {hint(name, members.keys() - left_out)}")
    return {name: member for name, member in members.items() if name not in left_out}


def _checked_as(schema: type[RunSettings], values: dict[str, Any], typed: list[str]) -> RunSettings:
    """Validate a study's config against `schema`. Inherited Echo Chess keys are dropped, or refused if overridden."""
    defaults = flat(OmegaConf.to_container(compose(), resolve=True))
    changed = [key for key, value in flat(values).items() if key in typed or defaults.get(key, ...) != value]
    for key in [*typed, *changed]:
        if key != "experiment" and not key.startswith("hydra") and not schema.has_key(key):
            raise ConfigError(f"{key} is not a setting of {values['name']}, and would be ignored")
    return check_config(schema.own_keys(values), schema)


def quoted(text: str) -> str:
    """Quote a string so that Hydra reads it literally."""
    return QuotedString(text, Quote.single).with_quotes()


def as_typed(argument: str, sweep: bool = False) -> str:
    """Quote the value of a free-text override. Hydra would refuse `levels (1).csv`, and read `2024_01` as an int."""
    key, _, value = argument.partition("=")
    if key_of(argument) in ("data.true_labels", "data.false_labels") and not {*"'\""} & {*value}:
        words = filter(None, map(str.strip, value.strip("[]").split(",")))
        return f"{key}=[{','.join(map(quoted, words))}]"
    is_in_hydras_syntax = value == "null" or value.startswith(("'", '"', "choice(")) or "\\ " in value
    if is_in_hydras_syntax or not key_of(argument).startswith((*_TEXT_KEYS, *plugins("text_keys"))) or not value:
        return argument
    has_choices = sweep and not (key_of(argument) in URI_KEYS and "://" in value)  # a password may have a comma
    choices = value.split(",") if has_choices else [value]
    return f"{key}={','.join(map(quoted, choices))}"


@contextmanager
def explained_config_errors(overrides: Sequence[str]) -> Iterator[None]:
    """Turn Hydra's errors into `ConfigError`, suggesting the nearest name for a typo and hiding any passwords."""
    values = [override.partition("=")[2] for override in overrides]
    try:
        with _hydras_errors_explained(overrides):
            yield
    except ConfigError as error:
        message = redacted_message(str(error), *values)
        if message == str(error):
            raise
        raise ConfigError(message) from None


@contextmanager
def _hydras_errors_explained(overrides: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        if group == "hydra/sweeper" and name in OPTIMISING_SWEEPERS:
            raise ConfigError(USE_SEARCH_TRIALS) from error
        raise ConfigError(f"unknown {group or 'config'} {name!r}. {hint(name, error.options or ())}") from error
    except (HydraException, OmegaConfBaseException) as error:
        is_about_a_key = isinstance(error.__cause__, ConfigAttributeError | ConfigKeyError)
        explanation = _unknown_key(overrides) if is_about_a_key else None
        first_paragraph = str(error).partition("\n\n")[0]
        raise ConfigError(explanation or first_paragraph) from error


def _unknown_key(overrides: Sequence[str]) -> str | None:
    groups = [text if "[" in text else text.partition(",")[0] for text in overrides if key_of(text) in _GROUPS]
    known = [*_GROUPS, *flat(OmegaConf.to_container(compose(groups)))]
    for key in (key_of(text) for text in overrides if "=" in text and not text.startswith(("+", "-", "hydra"))):
        if key not in known:
            return f"this run has no key {key!r}. {hint(key, known)} To add it, write +{key}=VALUE."
    return None
