"""Random forests: plain, balanced, and refitted on their most important features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from ..features.board import Table
from ..game.board import Boards
from .base import Insights, Model, Task
from .export import forest_to_onnx, serialised


@dataclass
class RandomForest(Model):
    """scikit-learn's random forest, on the feature table."""

    trees: PositiveInt = 100
    min_leaf: PositiveInt = 5
    tree_rows: PositiveInt | None = None  # each tree learns from at most this many rows
    min_importance: float | None = None  # refit on the features whose importance is above this

    def fit(self, task: Task) -> Insights:
        table = task.train.table
        self._width = len(task.columns)
        self._columns = np.arange(len(task.columns))
        self._forest = self._fitted(table, task)
        if self.min_importance is not None:
            importance = self._forest.feature_importances_
            self._columns = np.flatnonzero((importance > self.min_importance) | (importance == importance.max()))
            self._forest = self._fitted(table[:, self._columns], task)
        names = [task.columns[column] for column in self._columns]
        return Insights(dict(zip(names, self._forest.feature_importances_.tolist(), strict=True)))

    def _new_forest(self, **settings: Any) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(**settings)

    def _fitted(self, table: Table, task: Task) -> Any:
        settings = {"n_estimators": self.trees, "min_samples_leaf": self.min_leaf, "random_state": task.seed}
        most_rows = self.tree_rows if self.tree_rows and self.tree_rows < len(table) else None
        forest = self._new_forest(n_jobs=task.threads, max_samples=most_rows, **settings)
        forest.fit(table, task.train.labels.astype(int))
        return forest.set_params(n_jobs=1)  # threads would add up the trees' scores in a varying order

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return np.asarray(self._forest.predict_proba(table[:, self._columns])[:, 1])

    def to_onnx(self) -> bytes:
        columns = None if self.min_importance is None else self._columns.tolist()
        return serialised(forest_to_onnx(self._forest), columns, self._width)


@dataclass
class BalancedForest(RandomForest):
    """A random forest in which each tree sees as many solvable levels as unsolvable ones."""

    def _new_forest(self, **settings: Any) -> Any:
        from imblearn.ensemble import BalancedRandomForestClassifier

        # The library's defaults when the post was written.
        return BalancedRandomForestClassifier(sampling_strategy="auto", replacement=False, bootstrap=True, **settings)
