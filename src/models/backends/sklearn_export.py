"""Teaches skl2onnx the estimators of other libraries: XGBoost, LightGBM, CatBoost and imbalanced-learn."""

import copy
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.base import BaseEstimator
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import Pipeline

from ..early_stopping import StandIn
from ..parts import is_estimator, library_of
from .xgboost_export import as_plain_trees, restore_base_score

_CLASSIFIER_OPTIONS = {"nocl": [True, False], "zipmap": [True, False, "columns"]}


def register_boosters() -> None:
    """Register skl2onnx converters for whichever of XGBoost, LightGBM and CatBoost have been imported."""
    if xgboost := sys.modules.get("xgboost"):
        _register(xgboost.XGBClassifier, _convert_xgboost)
        _register(xgboost.XGBRFClassifier, _convert_xgboost)
    if lightgbm := sys.modules.get("lightgbm"):
        from onnxmltools.convert.lightgbm.operator_converters.LightGbm import convert_lightgbm

        _register(lightgbm.LGBMClassifier, convert_lightgbm)
    if catboost := sys.modules.get("catboost"):
        _register(catboost.CatBoostClassifier, _convert_catboost, parser=_declare_classifier)


def _convert_xgboost(scope: Any, operator: Any, container: Any) -> None:
    from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost

    convert_xgboost(scope, operator, container)
    restore_base_score(container.nodes[-1], operator.raw_operator)


def _convert_catboost(scope: Any, operator: Any, container: Any) -> None:
    """Add a CatBoost model's trees to the graph. They are copied from CatBoost's own export, which needs a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        operator.raw_operator.save_model(str(path), format="onnx")
        trees = onnx.load(path).graph.node[0]
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in trees.attribute}
    name = scope.get_unique_operator_name(trees.op_type)
    inputs = operator.input_full_names
    container.add_node(trees.op_type, inputs, operator.output_full_names, trees.domain, name=name, **attributes)


def _declare_classifier(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    """Declare CatBoost's outputs, labels and probabilities. skl2onnx does this only for scikit-learn's classes."""
    operator = scope.declare_local_operator(type(model).__name__, model)
    operator.inputs = inputs
    operator.outputs.append(scope.declare_local_variable("label", Int64TensorType()))
    operator.outputs.append(scope.declare_local_variable("probabilities", FloatTensorType()))
    return operator.outputs


def _register(classifier: type, converter: Any, parser: Any = None) -> None:
    shapes = calculate_linear_classifier_output_shapes
    update_registered_converter(
        classifier, classifier.__name__, shapes, converter, parser=parser, options=_CLASSIFIER_OPTIONS
    )


def for_prediction(fitted: Any) -> Any:
    """Return a copy of a fitted estimator that skl2onnx can convert, without training-only samplers and wrappers."""
    if type(fitted) in (list, tuple):
        return type(fitted)(map(for_prediction, fitted))
    if isinstance(fitted, StandIn):
        return for_prediction(fitted.estimator)
    if is_estimator(fitted) and library_of(fitted):
        return as_plain_trees(fitted) if library_of(fitted) == "xgboost" else fitted
    is_calibrated_fold = hasattr(fitted, "calibrators")  # it holds an estimator, without being one
    if not (isinstance(fitted, BaseEstimator) or is_calibrated_fold):
        return fitted
    if isinstance(fitted, Pipeline):
        steps = [(name, step) for name, step in fitted.steps if not hasattr(step, "fit_resample")]
        return Pipeline(for_prediction(steps))
    if type(fitted).__module__.startswith("imblearn"):  # its ensembles predict just as their scikit-learn bases do
        plain = next(base for base in type(fitted).__mro__ if base.__module__.startswith("sklearn"))()
    else:
        plain = copy.copy(fitted)
    vars(plain).update({name: for_prediction(value) for name, value in vars(fitted).items()})
    if isinstance(plain, VotingClassifier):
        plain.flatten_transform = False  # it only shapes `transform`, and skl2onnx refuses its default
        plain.weights = None if plain.weights is None else np.array(plain.weights, float)
    return plain
