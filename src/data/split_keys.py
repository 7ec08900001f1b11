"""What a split goes by: which levels must stay together, and how old each is."""

import re
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import DataError
from ..game.kernels.bits import Words
from ..game.symmetry import family_keys
from .io.cleaning import Cleaned

GROUP_BY = "split.group_by"
ORDER_BY = "split.order_by"

_DAY_AND_MONTH = re.compile(r"^(\d\d?)([/.-])(\d\d?)[/.-]\d\d")


class SplitKeys(NamedTuple):
    """One of each for each level."""

    keys: Words  # of its family, or of its group
    times: NDArray[np.float64]  # of its oldest row; 0 if no column gives the order

    @classmethod
    def of(cls, cleaned: Cleaned) -> Self:
        """Read them from the columns that `GROUP_BY` and `ORDER_BY` name, as far as they name any."""
        rows = cleaned.rows
        keys = family_keys(cleaned.levels.boards)
        if GROUP_BY in rows.cells:
            keys = _group_keys(keys, rows.levels, rows.cells[GROUP_BY])
        times = np.zeros(len(keys))
        if ORDER_BY in rows.cells:
            times[:] = np.inf
            np.minimum.at(times, rows.levels, parse_times(rows.cells[ORDER_BY]))
        return cls(keys, times)


def _group_keys(families: Words, level_of_row: NDArray[np.int32], groups: NDArray[Any]) -> Words:
    """Groups that share a family become one, under the lowest of their hashes. A blank cell joins no group."""
    is_grouped = groups != ""
    group_of_row, names = pd.factorize(groups[is_grouped].astype(object))
    distinct, family_of_level = np.unique(families, return_inverse=True)
    nodes = len(distinct) + len(names)
    links = (family_of_level[level_of_row[is_grouped]], len(distinct) + group_of_row)
    count, component = connected_components(coo_array((np.ones(len(group_of_row)), links), (nodes, nodes)), False)
    keys = np.empty(count, np.uint64)
    keys[component[: len(distinct)]] = distinct
    keys[component[len(distinct) :]] = np.iinfo(np.uint64).max
    np.minimum.at(keys, component[len(distinct) :], pd.util.hash_array(np.asarray(names), categorize=False))
    return np.asarray(keys[component[family_of_level]])


def parse_times(cells: NDArray[Any]) -> NDArray[np.float64]:
    """Read a column of dates, times or numbers as numbers in the same order. A doubt raises `DataError`."""
    codes, distinct = pd.factorize(pd.Series(cells.astype(object), dtype=str))
    texts = pd.Series(distinct)
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    if 2 * numbers.count() < len(texts):
        numbers = _seconds(texts)
    if numbers.isna().any():
        unread = texts[numbers.isna()].iloc[0]
        value = f"the value {unread[:40]!r}" if unread else "a blank cell"
        raise DataError(f"{ORDER_BY} needs dates such as 2026-03-01, or numbers, and can't read {value} as one")
    return np.asarray(numbers.to_numpy(float)[codes])


def _seconds(texts: "pd.Series[str]") -> "pd.Series[float]":
    def read(chosen: "pd.Series[str]", form: str, day_first: bool = False) -> "pd.Series[float]":
        times = pd.to_datetime(chosen, format=form, dayfirst=day_first, errors="coerce", utc=True)
        return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

    texts = texts.where(texts.str.contains(r"\d"))  # pandas takes "today" and "May" for dates
    iso = read(texts, "ISO8601")
    others = texts[iso.isna()].dropna()
    parts = others.str.extract(_DAY_AND_MONTH).dropna()
    is_day_first = bool((parts[0].astype(int) > 12).any() or (parts[1] == ".").any())
    is_month_first = bool((parts[2].astype(int) > 12).any())
    seconds = iso.fillna(read(others, "mixed", is_day_first))
    if is_day_first != is_month_first:
        return seconds
    if is_day_first or not seconds.rank().equals(iso.fillna(read(others, "mixed", True)).rank()):
        raise DataError(
            f"{ORDER_BY} can't tell whether the day or the month comes first in {others.iloc[0]!r}; "
            "write the dates as 2026-03-01"
        )
    return seconds
