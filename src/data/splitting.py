"""Stratified splits that keep every shift, flip and turn of a level together."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..game.symmetry import family_keys
from .levels import Levels

FEWEST_OF_A_CLASS = 2


def check_both_classes(split: str, levels: Levels) -> None:
    """Raise `DataError` if a split, with the lookalikes that were made from it, has too few levels of a class."""
    for kind, found in (("unsolvable", levels.negatives), ("solvable", len(levels) - levels.negatives)):
        if found < FEWEST_OF_A_CLASS:
            raise DataError(
                f"the {split} split needs {FEWEST_OF_A_CLASS} {kind} levels, and with the levels that were made from "
                f"its rows it has {found} among {len(levels):,}. Add {kind} levels to the file, or try another "
                "data.lookalikes."
            )


def one_of_each_family(levels: Levels) -> Levels:
    """Keep one of each level's copies, since the others are no independent evidence."""
    _, firsts = np.unique(family_keys(levels.boards), return_index=True)
    return levels[np.sort(firsts)]


def split(levels: Levels, shares: Mapping[str, float], seed: int, rotation: float = 0.0) -> dict[str, NDArray[np.intp]]:
    """Return the rows of each named share, and under "train" all the others.

    Families are laid on a ring with both classes spread evenly around it, and each share is an arc. Turning
    the ring by `rotation` of a circle gives the folds of a cross-validation.
    """
    _, family_of_row, sizes = np.unique(family_keys(levels.boards), return_inverse=True, return_counts=True)
    solvable = 2 * np.bincount(family_of_row, levels.labels) > sizes
    random = np.random.default_rng(seed)
    place = np.empty(len(sizes))
    for label in (False, True):
        families = random.permutation(np.flatnonzero(solvable == label))
        place[families] = (sizes[families].cumsum() - sizes[families] / 2) / max(sizes[families].sum(), 1)
    ring = np.argsort(place, kind="stable")
    rows_before = np.empty(len(sizes))
    rows_before[ring] = sizes[ring].cumsum() - sizes[ring]

    # Rounding first keeps float error from moving a boundary by a row.
    ends = np.ceil((np.cumsum([rotation, *shares.values()]) * len(levels)).round(6))
    arc = np.searchsorted(ends[1:] - ends[0], (rows_before - ends[0]) % max(len(levels), 1), side="right")
    return {name: np.flatnonzero(arc[family_of_row] == index) for index, name in enumerate([*shares, "train"])}
