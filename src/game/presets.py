"""Presets: named settings for the level generator. Each is a built-in or user-written YAML file in conf/preset."""

from contextlib import suppress
from dataclasses import asdict, replace
from importlib import resources
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from ..errors import ConfigError, hint
from .generator import Generator, checked_generator

OWN_CONF = Path("conf")  # in the working folder

_TELLING_LEVELS = 2000  # two generators whose first levels are the same are taken to be the same


def config_files(group: str) -> dict[str, Path]:
    """Return a config group's YAML files by name. A user's file in ./conf overrides a built-in one of the same name."""
    ours = Path(str(resources.files("echochess.conf")))
    return {path.stem: path for folder in (ours, OWN_CONF) for path in sorted((folder / group).glob("*.yaml"))}


def preset(name: str) -> Generator:
    """Return the level generator for a named preset: the default settings, overridden by the preset's YAML file."""
    files = config_files("preset")
    if name not in files:
        raise ConfigError(f"unknown preset {name!r}. {hint(name, files)}")
    try:
        return checked_generator(_merged(yaml.safe_load(files[name].read_bytes()) or {}))
    except yaml.YAMLError as error:
        raise ConfigError(f"{files[name]} is not YAML: {error}") from error
    except ConfigError as error:
        raise ConfigError(f"{files[name]}: {error}") from error


def description_of(name: str) -> str:
    """Return the comment at the top of a preset's file, which says what its levels are like. It may be empty."""
    path = config_files("preset").get(name)
    comments = takewhile(lambda line: line.startswith("#"), path.read_text("utf-8").splitlines() if path else [])
    return " ".join(line.lstrip("# ") for line in comments if "@package" not in line)


def kind_of_levels(generator: Generator) -> str:
    """Return the name of the preset that generates the same levels as `generator`, or "custom" if none does."""
    generator = replace(generator, special_squares=None)  # those come from the rules
    for name in config_files("preset"):
        with suppress(ConfigError):  # a broken preset that this run doesn't use must not stop it
            if makes_the_same(replace(preset(name), special_squares=None), generator):
                return name
    return "custom"


def makes_the_same(one: Generator, other: Generator) -> bool:
    """Return whether two generators make the same levels, however their settings are spelled."""
    return one.generate(_TELLING_LEVELS, seed=0).tobytes() == other.generate(_TELLING_LEVELS, seed=0).tobytes()


def _merged(changes: Any) -> dict[str, Any]:
    if not isinstance(changes, dict):
        raise ConfigError("a preset is a mapping of the generator's keys to their values")
    settings = asdict(Generator())
    for key, value in changes.items():
        if key not in settings:
            raise ConfigError(f"unknown key {key!r}. {hint(str(key), settings)}")
        if key == "shapes" and isinstance(value, dict):
            settings[key] = settings[key] | value
        else:
            settings[key] = value
    return settings
