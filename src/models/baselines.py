"""The baseline models from the original Echo Chess blog post: a rule of thumb and a small decision tree."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ..features.board import Table
from ..features.views import TABLE
from ..game.board import Boards
from .base import Insights, Model, Task
from .export import OPSET, serialised, sklearn_to_onnx


@dataclass
class RuleOfThumb(Model):
    """A baseline that predicts a level is solvable if it has a black queen or few obstacles."""

    max_obstacle_share: float = 0.25

    def fit(self, task: Task) -> Insights:
        self._width = len(task.columns)
        self._queens, self._obstacles = map(task.columns.index, ("black_queens", "obstacle_share"))
        return Insights()

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        scarce = table[:, self._obstacles] < np.float32(self.max_obstacle_share)
        return np.asarray((table[:, self._queens] > 0) | scarce, np.float64)

    def to_onnx(self) -> bytes:
        from onnx.parser import parse_model

        return serialised(
            parse_model(f"""
            <ir_version: 8, opset_import: ["": {OPSET}]>
            rule (float[N, {self._width}] {TABLE}) => (float[N] score)
            <int64 queens_at = {{{self._queens}}}, int64 obstacles_at = {{{self._obstacles}}},
             float zero = {{0.0}}, float limit = {{{float(self.max_obstacle_share)}}}> {{
                queens = Gather<axis = 1>({TABLE}, queens_at)
                obstacles = Gather<axis = 1>({TABLE}, obstacles_at)
                has_queen = Greater(queens, zero)
                scarce = Less(obstacles, limit)
                solvable = Or(has_queen, scarce)
                score = Cast<to = 1>(solvable)
            }}""")
        )


@dataclass
class SmallTree(Model):
    """One decision tree, with few enough leaves to draw."""

    leaves: Annotated[int, Field(ge=2)] = 4

    def fit(self, task: Task) -> Insights:
        from sklearn.tree import DecisionTreeClassifier

        self._tree = DecisionTreeClassifier(max_leaf_nodes=self.leaves, random_state=task.seed)
        nodes = self._tree.fit(task.train.table, task.train.labels.astype(int)).tree_
        drawing = [
            {
                "test": f"{task.columns[nodes.feature[at]]} ≤ {nodes.threshold[at]:.3g}" if left >= 0 else "",
                "children": [int(left), int(nodes.children_right[at])] if left >= 0 else [],
                "levels": int(nodes.n_node_samples[at]),
                "solvable": float(nodes.value[at, 0, 1]),
            }
            for at, left in enumerate(nodes.children_left)
        ]
        importance = dict(zip(task.columns, self._tree.feature_importances_.tolist(), strict=True))
        return Insights(importance, tree=drawing)

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return np.asarray(self._tree.predict_proba(table)[:, 1])

    def to_onnx(self) -> bytes:
        return serialised(sklearn_to_onnx(self._tree))
