"""Slices a file's levels by the values in one of its columns."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MOST_DATES = 100  # more are merged into days, or else into months


def slice_rows(groups: dict[str, list[int]], kept: NDArray[np.intp]) -> dict[str, NDArray[np.intp]]:
    """Return each slice's places among the `kept` levels, in the order of the slices' names."""
    merged: dict[str, list[int]] = {}
    for name, rows in zip(_coarsened(list(groups)), groups.values(), strict=True):
        merged.setdefault(name, []).extend(rows)
    index = pd.Index(kept)
    slices = {name: np.setdiff1d(index.get_indexer(pd.Index(merged[name])), [-1]) for name in sorted(merged)}
    return {name: rows for name, rows in slices.items() if len(rows)}


def _coarsened(values: list[str]) -> list[str]:
    """Times such as 2026-03-01T10:15 would give each level a slice of its own."""
    texts = pd.Series(values, dtype=str)
    times = pd.to_datetime(
        texts.where(texts.str.match(r"\d{4}-\d\d-\d\d")), format="ISO8601", errors="coerce", utc=True
    )
    if len(values) <= _MOST_DATES or times.count() < len(values) - values.count(""):
        return values
    days = times.dt.strftime("%Y-%m-%d")
    names = days if days.nunique() <= _MOST_DATES else times.dt.strftime("%Y-%m")
    return names.fillna("").tolist()
