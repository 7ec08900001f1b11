"""Builds a bundle's answer as a DataFrame. For one level, pandas' own constructor takes longer than the models."""

from functools import cache
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]
from pandas.api.types import infer_dtype


def data_frame(columns: dict[str, Any]) -> pd.DataFrame:
    """Return what `pd.DataFrame(columns)` does, for a list of levels and then arrays that it may keep."""
    levels = next(iter(columns.values()))
    header = _header(tuple(columns))
    if header.dtype == object or infer_dtype(levels, skipna=False) != "string":
        return pd.DataFrame(columns)  # no levels, some that aren't text, or pandas is set to keep text as objects
    blocks = []
    for place, column in enumerate(columns.values()):
        is_text = column is levels or column.dtype == object
        values = pd.array(column, header.dtype) if is_text else column[np.newaxis]
        blocks.append((values, np.array([place])))
    rows = pd.RangeIndex.from_range(range(len(levels)))
    return cast(pd.DataFrame, create_dataframe_from_blocks(blocks, rows, header.view()))


@cache
def _header(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)
