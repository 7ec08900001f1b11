"""Gradient-boosted trees, optionally refitted on their top features."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ..features.board import Table
from ..features.views import TABLE
from ..game.board import Boards
from .backends.xgboost_export import restore_base_score
from .base import Insights, Model, Task
from .export import serialised


@dataclass
class BoostedTrees(Model):
    """Gradient-boosted trees from XGBoost, on the feature table."""

    counts_copies = True
    bytes_a_row = 250

    trees: PositiveInt = 100
    depth: PositiveInt = 6
    learning_rate: PositiveFloat = 0.3
    min_child_weight: NonNegativeFloat = 5
    balance: bool = True  # weigh solvable levels by negatives / positives
    top_features: PositiveInt | None = None  # refit on this many features
    importance: Literal["gain", "cover", "weight"] = "gain"

    def fit(self, task: Task) -> Insights:
        self._width = len(task.columns)
        self._columns = np.arange(len(task.columns))
        self._boost(task)
        if self.top_features is not None:
            ranking = np.argsort(-self._booster.feature_importances_, kind="stable")
            self._columns = np.sort(ranking[: self.top_features])
            self._boost(task)
        names = [task.columns[column] for column in self._columns]
        return Insights(dict(zip(names, self._booster.feature_importances_.tolist(), strict=True)))

    def _boost(self, task: Task) -> None:
        from xgboost import XGBClassifier

        negatives, positives = np.bincount(task.train.labels, task.train.copies, minlength=2)
        self._booster = XGBClassifier(
            n_estimators=self.trees,
            max_depth=self.depth,
            learning_rate=self.learning_rate,
            min_child_weight=self.min_child_weight,
            scale_pos_weight=negatives / positives if self.balance else 1,
            importance_type=self.importance,
            random_state=task.seed,
            n_jobs=task.threads,
        )
        is_whole = len(self._columns) == self._width  # then the mapped table needs no copy
        table = task.train.table if is_whole else task.train.table[:, self._columns]
        self._booster.fit(table, task.train.labels, sample_weight=task.train.copies)

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return np.asarray(self._booster.predict_proba(table[:, self._columns])[:, 1])

    def to_onnx(self) -> bytes:
        from onnxmltools import convert_xgboost
        from onnxmltools.convert.common.data_types import FloatTensorType

        inputs = [(TABLE, FloatTensorType([None, len(self._columns)]))]
        model = convert_xgboost(self._booster, name="BoostedTrees", initial_types=inputs)
        restore_base_score(model.graph.node[0], self._booster)
        return serialised(model, None if self.top_features is None else self._columns.tolist(), self._width)
