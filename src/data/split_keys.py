"""Computes what the train/validation/test split is based on: each level's group key and its age."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..game.kernels.bits import Words
from ..game.symmetry import family_keys
from .io.cleaning import Cleaned
from .names import BLANK, Names
from .ordering import parse_times

GROUP_BY = "split.group_by"
ORDER_BY = "split.order_by"


class SplitKeys(NamedTuple):
    """Each level's group key and age. Levels with the same key go to the same split."""

    keys: Words  # a hash of the level up to symmetry, or of its group
    times: NDArray[np.float64]  # of its oldest row; 0 if no column gives the order
    written_times: NDArray[np.str_]  # `times` as they are written in the file

    @classmethod
    def of(cls, cleaned: Cleaned, order_format: str | None) -> Self:
        """Compute a file's keys and ages, from the columns that `split.group_by` and `split.order_by` name, if any."""
        rows = cleaned.rows
        keys = family_keys(cleaned.levels.boards)
        if GROUP_BY in rows.cells:
            keys = _group_keys(keys, rows.levels, Names.of(rows.cells[GROUP_BY]))
        if ORDER_BY not in rows.cells:
            return cls(keys, np.zeros(len(keys)), np.full(len(keys), ""))
        times = parse_times(rows.cells[ORDER_BY], order_format)
        oldest_rows = pd.Series(times).groupby(rows.levels).idxmin().to_numpy()
        return cls(keys, times[oldest_rows], np.array(rows.cells[ORDER_BY][oldest_rows].tolist()))

    def take(self, levels: NDArray[np.intp]) -> Self:
        """Return the keys and ages of the levels at the given indices."""
        return type(self)(self.keys[levels], self.times[levels], self.written_times[levels])

    def span(self) -> str:
        """Return the range of the levels' times as text, such as "2026-01-01 to 2026-02-14"."""
        return f"{self.written_times[self.times.argmin()]} to {self.written_times[self.times.argmax()]}"


def _group_keys(families: Words, level_of_row: NDArray[np.int32], groups: Names) -> Words:
    """Return a key for each level, which is equal for levels of one group, such as one author's.

    Two groups that hold the same level, even shifted, flipped or turned, are merged. A blank cell is in no group.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    is_grouped = groups.numbers != BLANK
    distinct, family_of_level = np.unique(families, return_inverse=True)
    nodes = len(distinct) + len(groups.keys)
    links = (family_of_level[level_of_row[is_grouped]], len(distinct) + groups.numbers[is_grouped])
    count, component = connected_components(coo_array((np.ones(is_grouped.sum()), links), (nodes, nodes)), False)
    keys = np.empty(count, np.uint64)
    keys[component[: len(distinct)]] = distinct
    keys[component[len(distinct) :]] = np.iinfo(np.uint64).max
    hashes = pd.util.hash_array(np.array(groups.keys, object), categorize=False)
    np.minimum.at(keys, component[len(distinct) :], hashes)
    return np.asarray(keys[component[family_of_level]])
