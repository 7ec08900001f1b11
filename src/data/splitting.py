"""Divides levels into splits. Levels with the same key, such as a level and its mirror image, stay together."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..game.board import Flags
from ..game.kernels.bits import Words, scramble
from ..game.symmetry import family_keys
from .levels import Levels

Shares: TypeAlias = Mapping[str, float]  # of each split but "train", which gets the rest
Splits: TypeAlias = dict[str, NDArray[np.intp]]  # the rows of each

FEWEST_OF_A_CLASS = 2


def check_both_classes(split: str, levels: Levels) -> None:
    """Raise `DataError` if a data split has too few solvable or unsolvable levels, counting its synthetic ones."""
    for kind, found in (("unsolvable", levels.negatives), ("solvable", len(levels) - levels.negatives)):
        if found < FEWEST_OF_A_CLASS:
            raise DataError(
                f"the {split} split needs {FEWEST_OF_A_CLASS} {kind} levels, and with the levels that were made from "
                f"its rows it has {found} among {len(levels):,}. Add {kind} levels to the file, or try another "
                "data.lookalikes."
            )


def one_of_each_family(levels: Levels) -> Levels:
    """Remove duplicates up to symmetry: drop each level that is a shift, flip or rotation of an earlier one."""
    _, firsts = np.unique(family_keys(levels.boards), return_index=True)
    return levels[np.sort(firsts)]


def by_hash(keys: Words, shares: Shares, seed: int, rotation: float, needs: Sequence[tuple[Flags, float]]) -> Splits:
    """Split the rows by a hash of their keys, so that a row's split doesn't depend on the other rows.

    The hash places each key on a circle, and each split is an arc of it. `rotation` turns the circle by that fraction,
    which gives the folds of a cross-validation.

    Each of `needs` is a mask of rows and a fraction. A split must get that fraction of its fair share of those rows,
    and at least two. If it falls short by chance, it takes the nearest keys that the other splits can spare.
    """
    distinct, unit_of_row = np.unique(keys, return_inverse=True)
    salt = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    places = (scramble(cast(Any, distinct ^ salt)) / 2.0**64 - rotation) % 1
    widths = np.array([*shares.values(), 1 - sum(shares.values())])
    ends = widths.cumsum()
    arcs: NDArray[np.intp] = ends[:-1].searchsorted(np.asarray(places, np.float64), side="right")
    for marked, part in needs:
        sizes = np.bincount(unit_of_row, marked)
        fewest = np.where(widths > 0, np.maximum(part * widths * sizes.sum(), FEWEST_OF_A_CLASS), 0)
        for arc, middle in enumerate(ends - widths / 2):
            held = np.bincount(arcs, sizes, len(widths))
            for unit in np.argsort(abs((places - middle + 0.5) % 1 - 0.5)) if held[arc] < fewest[arc] else ():
                donor = arcs[unit]
                if sizes[unit] and held[arc] < fewest[arc] and held[donor] - sizes[unit] >= fewest[donor]:
                    held[donor] -= sizes[unit]
                    held[arc] += sizes[unit]
                    arcs[unit] = arc
    return _rows(arcs[unit_of_row], shares)


def by_time(keys: Words, times: NDArray[np.float64], shares: Shares) -> Splits:
    """Split the rows by age: the first of `shares` gets the newest rows, and training gets the oldest.

    Rows with the same key all count as old as the oldest of them. Rows of equal age stay together.
    """
    _, unit_of_row = np.unique(keys, return_inverse=True)
    oldest = np.full(len(keys), np.inf)
    np.minimum.at(oldest, unit_of_row, times)
    _, age_of_row, sizes = np.unique(-oldest[unit_of_row], return_inverse=True, return_counts=True)
    middles = (sizes.cumsum() - sizes / 2) / len(keys)
    arcs = np.full(len(sizes), len(shares))
    start = 0
    for arc, (share, end) in enumerate(zip(shares.values(), np.cumsum([*shares.values()]), strict=True)):
        stop = max(int(middles.searchsorted(end)), start + 1) if share else start
        arcs[start:stop] = arc
        start = stop
    return _rows(arcs[age_of_row], shares)


def stratified(keys: Words, labels: Flags, shares: Shares, seed: int, rotation: float = 0.0) -> Splits:
    """Split the rows at random, giving each split its exact share of both classes.

    The keys are laid on a circle with both classes spread evenly around it, and each split is an arc.
    """
    _, family_of_row, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    solvable = 2 * np.bincount(family_of_row, labels) > sizes
    random = np.random.default_rng(seed)
    place = np.empty(len(sizes))
    for label in (False, True):
        families = random.permutation(np.flatnonzero(solvable == label))
        place[families] = (sizes[families].cumsum() - sizes[families] / 2) / max(sizes[families].sum(), 1)
    ring = np.argsort(place, kind="stable")
    rows_before = np.empty(len(sizes))
    rows_before[ring] = sizes[ring].cumsum() - sizes[ring]

    # Rounding first keeps float error from moving a boundary by a row.
    ends = np.ceil((np.cumsum([rotation, *shares.values()]) * len(keys)).round(6))
    arc = np.searchsorted(ends[1:] - ends[0], (rows_before - ends[0]) % max(len(keys), 1), side="right")
    return _rows(arc[family_of_row], shares)


def _rows(arc_of_row: NDArray[np.intp], shares: Shares) -> Splits:
    return {name: np.flatnonzero(arc_of_row == arc) for arc, name in enumerate([*shares, "train"])}
