"""Finds the commands and settings that subpackages add, by reading their plugin.toml files without importing them."""

import tomllib
from pathlib import Path
from typing import Literal


def plugins(kind: Literal["commands", "schemas", "runs", "text_keys", "kernels"]) -> dict[str, str]:
    """Return the entries of one kind from all the subpackages' plugin.toml files, merged."""
    found: dict[str, str] = {}
    for path in sorted(Path(__file__).parents[1].glob("*/plugin.toml")):
        found |= tomllib.loads(path.read_text("utf-8")).get(kind, {})
    return found
