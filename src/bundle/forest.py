"""Fast inference for random forests and boosted trees that are stored as ONNX, using a numba kernel.

onnxruntime walks one row down one tree at a time, and on deep trees spends most of that waiting for memory and for
mispredicted branches. Here all rows step down a tree together, without branching, which is several times faster.
"""

from typing import Any, Self

import numpy as np
import onnx
from numpy.typing import NDArray

from ..features.board import Table
from ..game.kernels.jit import helper, kernel

_COLUMN = 0
_THRESHOLD = 1
_CHILDREN = 2
_BLOCK_ROWS = 384  # which stay in the processor's cache from tree to tree
_RANDOM = (b"NONE", b"BRANCH_LEQ")
_BOOSTED = (b"LOGISTIC", b"BRANCH_LT")


class Forest:
    """A tree ensemble packed into arrays for fast scoring. Call it on a feature table to get a score for each row.

    A node is four 32-bit words: column, threshold and two children. A child is a node's index or, for a leaf, the float
    bits of its negated value. The sign bit tells the two apart, so leaf values are first shifted to be at least 0, and
    `offset` undoes the shift.
    """

    def __init__(self, nodes: NDArray[np.int32], roots: NDArray[np.int32], offset: float, is_logit: bool) -> None:
        self._nodes = nodes
        self._roots = roots
        self._offset = offset
        self._is_logit = is_logit

    @classmethod
    def from_onnx(cls, content: bytes, width: int) -> Self | None:
        """Parse a forest from ONNX. Return None unless it is a supported binary classifier with `width` features."""
        graph = onnx.load_model_from_string(content).graph
        *before, last = graph.node
        steps = [node.op_type for node in before]
        if last.op_type != "TreeEnsembleClassifier" or steps not in ([], ["Gather"]):
            return None
        fields = {field.name: field for field in last.attribute}
        if "post_transform" not in fields or any(name.endswith("_as_tensor") for name in fields):  # in doubles
            return None
        kind = (fields["post_transform"].s, *(set(fields["nodes_modes"].strings) - {b"LEAF"}))
        base = fields["base_values"].floats if "base_values" in fields else []
        most_base_values = 1 if kind == _BOOSTED else 0
        if kind not in (_RANDOM, _BOOSTED) or any(fields["class_ids"].ints) or len(base) > most_base_values:
            return None
        if [axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim[1:]] != [width]:
            return None
        columns = onnx.numpy_helper.to_array(graph.initializer[0]) if steps else np.arange(width)
        return cls._packed(fields, columns, width, sum(base), kind == _BOOSTED)

    @classmethod
    def _packed(
        cls, fields: dict[str, Any], columns: NDArray[Any], width: int, base: float, is_boosted: bool
    ) -> Self | None:
        def numbers(name: str) -> NDArray[Any]:
            return np.array(fields[name].ints or fields[name].floats)

        trees = numbers("nodes_treeids")
        inner = np.array(fields["nodes_modes"].strings) != b"LEAF"
        roots = np.flatnonzero(numbers("nodes_nodeids") == 0)
        order = np.arange(len(trees))
        if (roots[trees] + numbers("nodes_nodeids") != order).any():
            return None
        values = np.zeros(len(trees), np.float32)
        values[roots[numbers("class_treeids")] + numbers("class_nodeids")] = numbers("class_weights")
        lowest = values.min(initial=0)
        values = abs(values - lowest)
        children = (roots[trees] + np.array([numbers("nodes_truenodeids"), numbers("nodes_falsenodeids")]))[:, inner]
        picked = columns[numbers("nodes_featureids")[inner]]
        # The kernel checks no bounds, and would never leave a cycle.
        if (children <= order[inner]).any() or not ((picked >= 0) & (picked < width)).all():
            return None
        links = np.where(inner, inner.cumsum() - 1, (-values).view(np.int32)).astype(np.int32)
        thresholds = numbers("nodes_values")[inner].astype(np.float32)
        if is_boosted:  # turns "less than" into "at most"
            thresholds = np.nextafter(thresholds, np.float32(-np.inf))
        nodes = np.array([picked, thresholds.view(np.int32), *links[children]], np.int32).T
        return cls(np.ascontiguousarray(nodes), links[roots], base + float(lowest) * len(roots), is_boosted)

    def __call__(self, table: Table) -> NDArray[np.float64]:
        scores = np.full(len(table), self._offset)
        (rows, places, leaves) = np.empty((3, _BLOCK_ROWS), np.int32)
        _score_forest(self._nodes, self._roots, table, rows, places, leaves, scores)
        return 0.5 + np.tanh(scores / 2) / 2 if self._is_logit else scores  # a sigmoid that can't overflow


@kernel
def _score_forest(
    nodes: NDArray[np.int32],
    roots: NDArray[np.int32],
    table: Table,
    rows: NDArray[np.int32],
    places: NDArray[np.int32],
    leaves: NDArray[np.int32],
    scores: NDArray[np.float64],
) -> None:
    for start in range(0, len(table), _BLOCK_ROWS):
        block = table[start : start + _BLOCK_ROWS]
        for root in roots:
            _walk_tree(nodes, root, block, rows, places, leaves)
            for row in range(len(block)):
                scores[start + row] -= np.int32(leaves[row]).view(np.float32)


@helper
def _walk_tree(
    nodes: NDArray[np.int32],
    root: int,
    table: Table,
    rows: NDArray[np.int32],
    places: NDArray[np.int32],
    leaves: NDArray[np.int32],
) -> None:
    for row in range(len(table)):
        rows[row] = row
        places[row] = root
        leaves[row] = root
    walking = len(table) if root >= 0 else 0
    while walking:
        kept = np.uint64(0)  # unsigned indices spare numba its check for negative ones
        for lane in range(walking):
            at = np.uint64(rows[lane])
            node = np.uint64(places[lane])
            value = table[at, np.uint64(nodes[node, _COLUMN])]
            child = nodes[node, np.uint64(_CHILDREN + (value > np.int32(nodes[node, _THRESHOLD]).view(np.float32)))]
            rows[kept] = at
            places[kept] = child
            leaves[at] = child
            kept += np.uint64(child >= 0)
        walking = int(np.int64(kept))
