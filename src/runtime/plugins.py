"""What a subpackage adds to the program, without the rest having to know it. It lists that in its plugin.toml."""

import tomllib
from pathlib import Path
from typing import Literal


def plugins(kind: Literal["commands", "schemas", "runs", "text_keys"]) -> dict[str, str]:
    """Return one table of every plugin.toml, merged."""
    found: dict[str, str] = {}
    for path in sorted(Path(__file__).parents[1].glob("*/plugin.toml")):
        found |= tomllib.loads(path.read_text("utf-8")).get(kind, {})
    return found
