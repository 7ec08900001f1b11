"""ONNX helpers for the models that read the feature table."""

from collections.abc import Sequence
from typing import Any

import onnx
from onnx import TensorProto, helper

from ..features.views import TABLE

OPSET, ML_OPSET = 17, 3


def sklearn_to_onnx(estimator: Any) -> onnx.ModelProto:
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType

    model: onnx.ModelProto = convert_sklearn(
        estimator,
        name=type(estimator).__name__,  # the default is random, and would change the checksum
        initial_types=[(TABLE, FloatTensorType([None, estimator.n_features_in_]))],
        options={"zipmap": False},
        target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
    )
    return model


def serialised(model: onnx.ModelProto, columns: Sequence[int] | None = None, width: int = 0) -> bytes:
    """With `columns`, the graph takes a table of the full `width` and picks its own columns from it."""
    if columns is not None:
        graph = model.graph
        for node in graph.node:
            node.input[:] = ["picked" if name == TABLE else name for name in node.input]
        graph.initializer.append(helper.make_tensor("columns", TensorProto.INT64, [len(columns)], columns))
        graph.node.insert(0, helper.make_node("Gather", [TABLE, "columns"], ["picked"], axis=1))
        graph.input[0].CopyFrom(helper.make_tensor_value_info(TABLE, TensorProto.FLOAT, [None, width]))
    versions = {"": OPSET} | {opset.domain: opset.version for opset in model.opset_import if opset.domain}
    del model.opset_import[:]  # converters list these in set order, which differs from run to run
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in sorted(versions.items()))
    return bytes(model.SerializeToString())
