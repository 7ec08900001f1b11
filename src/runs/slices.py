"""Slices a file's levels by the values in one of its columns."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..data.names import Names

_MOST_DATES = 100  # more are merged into days, or else into months


def slice_rows(level_of_row: NDArray[Any], cells: NDArray[Any], kept: NDArray[np.intp]) -> dict[str, NDArray[np.intp]]:
    """Group the `kept` levels by their value in a column, `cells`. Return each value's indices into `kept`."""
    names = Names.of(cells)
    slices = np.array([*_coarsened(names.spellings), ""], object)  # a blank cell takes the last
    rows = pd.DataFrame({"slice": slices[names.numbers]})
    rows["place"] = pd.Index(kept).get_indexer(pd.Index(level_of_row))
    return {str(name): np.unique(part["place"]) for name, part in rows[rows["place"] >= 0].groupby("slice")}


def _coarsened(values: list[str]) -> list[str]:
    """Round timestamps to days or months if there are too many to give each a slice. Other values are unchanged."""
    texts = pd.Series(values, dtype=str)
    times = pd.to_datetime(
        texts.where(texts.str.match(r"\d{4}-\d\d-\d\d")), format="ISO8601", errors="coerce", utc=True
    )
    if len(values) <= _MOST_DATES or times.count() < len(values):
        return values
    days = times.dt.strftime("%Y-%m-%d")
    names = days if days.nunique() <= _MOST_DATES else times.dt.strftime("%Y-%m")
    return names.tolist()
