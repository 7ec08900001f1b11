"""Teaches skl2onnx the estimators of other libraries: XGBoost, LightGBM and imbalanced-learn."""

import copy
import sys
from typing import Any

import numpy as np
from skl2onnx import update_registered_converter
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.base import BaseEstimator
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import Pipeline

from .xgboost_export import restore_base_score

_CLASSIFIER_OPTIONS = {"nocl": [True, False], "zipmap": [True, False, "columns"]}


def register_boosters() -> None:
    """Add onnxmltools' converters for those of the two libraries that are in use."""
    if xgboost := sys.modules.get("xgboost"):
        _register(xgboost.XGBClassifier, _convert_xgboost)
        _register(xgboost.XGBRFClassifier, _convert_xgboost)
    if lightgbm := sys.modules.get("lightgbm"):
        from onnxmltools.convert.lightgbm.operator_converters.LightGbm import convert_lightgbm

        _register(lightgbm.LGBMClassifier, convert_lightgbm)


def _convert_xgboost(scope: Any, operator: Any, container: Any) -> None:
    from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost

    convert_xgboost(scope, operator, container)
    restore_base_score(container.nodes[-1], operator.raw_operator)


def _register(classifier: type, converter: Any) -> None:
    shapes = calculate_linear_classifier_output_shapes
    update_registered_converter(classifier, classifier.__name__, shapes, converter, options=_CLASSIFIER_OPTIONS)


def for_prediction(fitted: Any) -> Any:
    """Return a copy that predicts the same, without what matters only in fitting, at any depth."""
    if type(fitted) in (list, tuple):
        return type(fitted)(map(for_prediction, fitted))
    if not isinstance(fitted, BaseEstimator):
        return fitted
    if isinstance(fitted, Pipeline):
        steps = [(name, step) for name, step in fitted.steps if not hasattr(step, "fit_resample")]
        return Pipeline(for_prediction(steps))
    plain = copy.copy(fitted)
    vars(plain).update({name: for_prediction(value) for name, value in vars(fitted).items()})
    if isinstance(plain, VotingClassifier):
        plain.flatten_transform = False  # it only shapes `transform`, and skl2onnx refuses its default
        plain.weights = None if plain.weights is None else np.array(plain.weights, float)
    if type(plain).__module__.startswith("imblearn"):  # its ensembles predict as the ones that they are built on
        plain.__class__ = next(base for base in type(plain).__mro__ if base.__module__.startswith("sklearn"))
    return plain
