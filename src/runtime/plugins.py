"""Finds the commands and settings that subpackages add. Each lists its own in a plugin.toml, so none is imported."""

import tomllib
from pathlib import Path
from typing import Literal


def plugins(kind: Literal["commands", "schemas", "runs", "text_keys", "kernels"]) -> dict[str, str]:
    """Return the entries of one kind from all the subpackages' plugin.toml files, merged."""
    found: dict[str, str] = {}
    for path in sorted(Path(__file__).parents[1].glob("*/plugin.toml")):
        found |= tomllib.loads(path.read_text("utf-8")).get(kind, {})
    return found
