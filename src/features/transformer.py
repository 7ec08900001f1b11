"""A scikit-learn transformer that computes level features."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from ..errors import LevelError
from ..game.fen import parse_fens
from ..game.records import as_table, level_texts
from ..game.variants.rule_set import STANDARD, UNKNOWN
from .sets import FeatureSet, find_features


class LevelFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns compoundFENs into a DataFrame of named features. It learns nothing, so it needs no fitting.

    `features` is "post", "graph", "narrowed", or your own feature set. The input is a list or a Series of levels, or
    a table with one column, or with the columns that training reads.

    >>> LevelFeatures("post").transform(["8/8/8/8/8/8/8/Kq6"])["black_queens"].tolist()
    [1.0]
    """

    def __init__(self, features: str | FeatureSet = "graph") -> None:
        self.features = features

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Check that `features` names a known feature set, and return self. Nothing is learned from the data."""
        find_features(self.features)
        return self

    def transform(self, X: Any) -> pd.DataFrame:  # noqa: N803
        """Return a DataFrame of features, with one row for each level. A malformed level raises `LevelError`."""
        table = as_table(X)
        features = find_features(self.features)
        boards, _, errors = parse_fens(level_texts(table), UNKNOWN if features.is_for_other_rules else STANDARD)
        for row, cause in errors.items():
            raise LevelError(f"row {table.index[row]}: {cause}")
        return pd.DataFrame(features.table(boards), table.index, list(features.columns))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the names of the columns."""
        return np.array(find_features(self.features).columns, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        return tags
