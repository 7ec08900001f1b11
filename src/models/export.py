"""ONNX helpers for the models that read the feature table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from ..features.views import TABLE, Tensors

OPSET = 17
ML_OPSET = 3
_LABEL_TYPES = (TensorProto.INT64, TensorProto.INT32, TensorProto.BOOL, TensorProto.STRING)


def sklearn_to_onnx(estimator: Any) -> onnx.ModelProto:
    """Convert a fitted classifier or pipeline to a graph whose input is the feature table.

    Example, as the body of `Model.to_onnx`: `return serialised(sklearn_to_onnx(self._forest))`.
    """
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType
    from sklearn.preprocessing import StandardScaler

    from .backends.sklearn_export import for_prediction, register_boosters

    register_boosters()
    plain = for_prediction(estimator)
    model: onnx.ModelProto = convert_sklearn(
        plain,
        name=type(estimator).__name__,  # the default is random, and would change the checksum
        initial_types=[(TABLE, FloatTensorType([None, estimator.n_features_in_]))],
        # By default a scaler multiplies, which rounds differently and can send a tree the other way.
        options={id(plain): {"zipmap": False}, StandardScaler: {"div": "div"}},
        target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
    )
    return model


def forest_to_onnx(forest: Any) -> onnx.ModelProto:
    """Convert a two-class random forest to ONNX directly, which is over 30 times as fast as using skl2onnx."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    tree_ids = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
    node_ids = np.concatenate([np.arange(tree.node_count) for tree in trees])
    features, exact, left, right, shares = (
        np.concatenate([getattr(tree, field) for tree in trees])
        for field in ("feature", "threshold", "children_left", "children_right", "value")
    )
    is_leaf = left < 0
    # Rounding a threshold up to a float32 would change the side that a feature of that very value takes.
    rounded = exact.astype(np.float32)
    thresholds = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)

    node = helper.make_node("TreeEnsembleClassifier", [TABLE], ["label", "probabilities"], domain="ai.onnx.ml")
    node.attribute.append(helper.make_attribute("post_transform", "NONE"))
    node.attribute.add(name="nodes_modes", type="STRINGS", strings=np.where(is_leaf, b"LEAF", b"BRANCH_LEQ").tolist())
    fractions = {"nodes_values": thresholds, "class_weights": shares[is_leaf, 0, 1] / len(trees)}
    for name, values in fractions.items():
        node.attribute.add(name=name, type="FLOATS", floats=values.tolist())
    whole_numbers = {
        "classlabels_int64s": np.arange(2),
        "nodes_treeids": tree_ids,
        "nodes_nodeids": node_ids,
        "nodes_featureids": features.clip(0),
        "nodes_truenodeids": left.clip(0),
        "nodes_falsenodeids": right.clip(0),
        "class_treeids": tree_ids[is_leaf],
        "class_nodeids": node_ids[is_leaf],
        "class_ids": np.zeros(is_leaf.sum(), int),
    }
    for name, values in whole_numbers.items():
        node.attribute.add(name=name, type="INTS", ints=values.tolist())

    table = helper.make_tensor_value_info(TABLE, TensorProto.FLOAT, [None, forest.n_features_in_])
    label = helper.make_tensor_value_info("label", TensorProto.INT64, [None])
    probabilities = helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [None, 2])
    graph = helper.make_graph([node], type(forest).__name__, [table], [label, probabilities])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("ai.onnx.ml", ML_OPSET)])


def serialised(model: onnx.ModelProto, columns: Sequence[int] | None = None, width: int = 0) -> bytes:
    """Return a graph as bytes that are the same from run to run, which is what `Model.to_onnx` must give.

    Args:
        model: The graph.
        columns: The columns that the model was fitted on, if not all. The graph then picks them for itself.
        width: How many columns the whole table has. It is needed with `columns`.
    """
    versions = _opset_versions(model)
    if columns is not None:
        graph = model.graph
        for node in graph.node:
            node.input[:] = ["picked" if name == TABLE else name for name in node.input]
        graph.initializer.append(helper.make_tensor("columns", TensorProto.INT64, [len(columns)], columns))
        graph.node.insert(0, helper.make_node("Gather", [TABLE, "columns"], ["picked"], axis=1))
        graph.input[0].CopyFrom(helper.make_tensor_value_info(TABLE, TensorProto.FLOAT, [None, width]))
    del model.opset_import[:]  # converters list these in set order, which differs from run to run
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in sorted(versions.items()))
    return bytes(model.SerializeToString())


def standardised(content: bytes | onnx.ModelProto, inputs: Tensors) -> bytes:
    """Rewrite an ONNX graph from any converter to have the inputs and output that a model bundle expects.

    The inputs get the names and types of `inputs`, and accept any batch size. The last output becomes a plain tensor
    of scores: per-row maps are converted, and trailing label outputs are dropped.
    """
    model = content if isinstance(content, onnx.ModelProto) else onnx.load_model_from_string(content)
    graph = model.graph
    model.opset_import.add(domain="", version=_opset_versions(model)[""])  # for the nodes that are added here
    constants = {constant.name for constant in graph.initializer}
    given = [each for each in graph.input if each.name not in constants]
    if len(given) != len(inputs):
        raise ValueError(f"its graph has {len(given)} inputs, and must have {len(inputs)}: {', '.join(inputs)}")
    for each, (name, example) in zip(given, inputs.items(), strict=True):
        _adapt_input(graph, each, name, helper.np_dtype_to_tensor_dtype(example.dtype))
    for node in graph.node:
        if node.op_type == "ZipMap":
            node.CopyFrom(helper.make_node("Cast", node.input, node.output, to=TensorProto.FLOAT))
    for output in graph.output:
        if output.type.HasField("sequence_type"):
            output.CopyFrom(helper.make_tensor_value_info(output.name, TensorProto.FLOAT, [None, None]))
    while len(graph.output) > 1 and graph.output[-1].type.tensor_type.elem_type in _LABEL_TYPES:
        del graph.output[-1]
    return serialised(model)


def _adapt_input(graph: onnx.GraphProto, given: onnx.ValueInfoProto, name: str, kind: int) -> None:
    tensor = given.type.tensor_type
    if tensor.shape.dim and tensor.shape.dim[0].HasField("dim_value"):
        tensor.shape.dim[0].dim_param = "levels"
        del graph.value_info[:]  # these shapes have the old number of levels in them
    if given.name == name and tensor.elem_type == kind:
        return
    inner = f"{name}_as_given" if given.name == name else given.name
    for node in graph.node:
        node.input[:] = [inner if each == given.name else each for each in node.input]
    graph.node.insert(0, helper.make_node("Cast", [name], [inner], to=tensor.elem_type))
    given.name = name
    tensor.elem_type = kind


def _opset_versions(model: onnx.ModelProto) -> dict[str, int]:
    """Return the ONNX opset version to declare for each domain. The default domain gets `OPSET` if no node uses it."""
    versions = {opset.domain: opset.version for opset in model.opset_import}
    has_standard_operators = any(not node.domain for node in model.graph.node)
    return {"": OPSET} | versions if has_standard_operators else versions | {"": OPSET}
