"""Balances the solvable and unsolvable classes by oversampling the rarer one."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..game.board import Flags

Resampler: TypeAlias = Literal["none", "random", "smote", "borderline_smote", "adasyn"]

NEIGHBOURS = 5


class ExtraRows(NamedTuple):
    """The rows that a resampler adds to the training split."""

    sources: NDArray[np.intp]  # the real row that each one copies, or is nearest to
    table: NDArray[np.float32]  # their features if synthetic; no rows for plain copies


def rows_needed(method: Resampler) -> int:
    """Return the minimum number of rows of each class that a resampling method needs."""
    return 1 if method in ("none", "random") else 2 * NEIGHBOURS + 1


def oversample(
    method: Resampler, table: NDArray[np.float32], labels: Flags, categorical: Flags, seed: int
) -> ExtraRows:
    """Return extra rows of the rarer class, which balance the classes. Raise `DataError` if the method fails."""
    if method == "none" or 2 * labels.sum() == len(labels):
        return ExtraRows(np.empty(0, np.intp), table[:0])

    rare_label = 2 * labels.sum() < len(labels)
    rare = np.flatnonzero(labels == rare_label)
    if method == "random":  # the rows that imbalanced-learn would draw, without a second's wait for its import
        return ExtraRows(np.random.RandomState(seed).choice(rare, len(labels) - 2 * len(rare)), table[:0])

    from imblearn import over_sampling
    from sklearn.neighbors import NearestNeighbors

    samplers = {
        "smote": over_sampling.SMOTE,
        "borderline_smote": over_sampling.BorderlineSMOTE,
        "adasyn": over_sampling.ADASYN,
    }
    try:
        synthetic = samplers[method](random_state=seed).fit_resample(table, labels)[0][len(labels) :]
    except (RuntimeError, ValueError) as error:
        raise DataError(f"{method} can't resample these levels ({error}); try resampler=random") from error
    if not len(synthetic):
        return ExtraRows(np.empty(0, np.intp), table[:0])
    # Halfway between a rook and a queen is not a piece, so categories come from the nearest real row.
    _, neighbours = NearestNeighbors(n_neighbors=1).fit(table[rare]).kneighbors(synthetic)
    nearest = rare[neighbours[:, 0]]
    synthetic[:, categorical] = table[nearest][:, categorical]
    return ExtraRows(nearest, synthetic)
