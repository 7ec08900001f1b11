"""`echochess.train`: the pipeline as a Python call."""

import os
from pathlib import Path

import pandas as pd

from ..errors import ConfigError
from ..runtime.files import digest, write_bytes
from .config.composing import load_config, quoted
from .runner import Result, run


def train(*overrides: str, data: str | os.PathLike[str] | pd.DataFrame | None = None) -> Result:
    """Train as `python -m train OVERRIDES` does, and return the run's `report`, `bundle` and `run_id`.

    Args:
        overrides: Settings, as on the command line.
        data: A level file, or a DataFrame with the same columns, of which a copy is kept in outputs/dataframes.

    Example: `train("+experiment=xgb", "seed=1", data="levels.csv").bundle.predict(fens)`.
    """
    if not all(isinstance(override, str) for override in overrides):
        raise ConfigError('overrides are text, such as "+experiment=xgb"; pass levels as data=...')
    if data is not None:
        path = _saved(data) if isinstance(data, pd.DataFrame) else Path(data)
        overrides = (*overrides, f"data.path={quoted(str(path))}")
    return run(load_config(*overrides))


def _saved(table: pd.DataFrame) -> Path:
    content = table.to_csv(index=any(table.index.names), lineterminator="\n").encode()
    path = Path("outputs", "dataframes", f"{digest(content)[:16]}.csv")
    write_bytes(path, content)
    return path
