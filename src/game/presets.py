"""Named distributions of levels. Each is one file in conf/preset, ours or the user's own."""

from dataclasses import asdict
from importlib import resources
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from ..errors import ConfigError, hint
from .generator import Generator

OWN_CONF = Path("conf")  # in the working folder


def config_files(group: str) -> dict[str, Path]:
    """By name. The user's own file takes the place of ours."""
    ours = Path(str(resources.files("echochess.conf")))
    return {path.stem: path for folder in (ours, OWN_CONF) for path in sorted((folder / group).glob("*.yaml"))}


def preset(name: str) -> Generator:
    """The Endless generator with a preset's changes, merged as Hydra merges them for training."""
    files = config_files("preset")
    if name not in files:
        raise ConfigError(f"unknown preset {name!r}. {hint(name, files)}")
    try:
        written = yaml.safe_load(files[name].read_bytes()) or {}
        changes = TypeAdapter(dict[str, object]).validate_python(written)
        settings = asdict(Generator())
        for key, value in changes.items():
            if key not in settings:
                raise ConfigError(f"{files[name]}: unknown key {key!r}. {hint(key, settings)}")
            if key == "shapes" and isinstance(value, dict):
                settings[key] = settings[key] | value
            else:
                settings[key] = value
        return TypeAdapter(Generator).validate_python(settings)
    except yaml.YAMLError as error:
        raise ConfigError(f"{files[name]} is not YAML: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise ConfigError(": ".join(map(str, [files[name], *fault["loc"][:1], fault["msg"]]))) from error
