"""Gives validation levels to boosters that stop early, even inside scikit-learn's pipelines, votes and stacks."""

import copy
import inspect
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline

from .parts import has_any, is_estimator, library_of, parts_of

_STOPPING_SETTINGS = {
    "xgboost": ("early_stopping_rounds", "callbacks"),
    "lightgbm": ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
    "catboost": ("early_stopping_rounds", "od_type", "od_wait", "od_pval", "use_best_model"),
}


def fit_with_validation(estimator: Any, table: Any, labels: Any, validation: tuple[Any, Any], **options: Any) -> Any:
    """Fit the estimator in place, and return it. `validation` is a table with its labels."""
    if _stops_early(estimator):
        if "eval_X" in inspect.signature(estimator.fit).parameters:  # LightGBM 4.7 deprecates `eval_set` for it
            return estimator.fit(table, labels, eval_X=validation[0], eval_y=validation[1], **options)
        quietly = {"verbose": False} if library_of(estimator) == "xgboost" else {}
        return estimator.fit(table, labels, eval_set=[validation], **quietly, **options)
    if isinstance(estimator, Pipeline) and _needs_stand_in(estimator[-1]):
        return _fit_pipeline(estimator, table, labels, validation, **options)
    for name, value in estimator.get_params(deep=False).items():
        if (wrapped := _wrapped(value, validation)) is not value:
            estimator.set_params(**{name: wrapped})
    if _calibrates_lightgbm(estimator):
        estimator.set_params(estimator=StandIn(estimator.estimator, validation))
    estimator.fit(table, labels, **options)
    return estimator


class StandIn(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Wraps a classifier that is nested in a scikit-learn meta-estimator, such as a voting or stacking ensemble.

    The wrapper supplies validation data for early stopping, and can always be cloned. It hides `decision_function`,
    because the ONNX export gives only probabilities.
    """

    def __init__(self, estimator: Any, validation: tuple[Any, Any]) -> None:
        self.estimator = estimator
        self.validation = validation

    def __sklearn_clone__(self) -> Self:
        return type(self)(copy.deepcopy(self.estimator), self.validation)

    def get_params(self, deep: bool = True) -> Any:
        """Return the wrapped classifier's parameters, so that wrapping doesn't change their names."""
        return self.estimator.get_params(deep=deep)

    def set_params(self, **parameters: Any) -> Self:
        """Set the classifier's own parameters."""
        self.estimator.set_params(**parameters)
        return self

    def fit(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        """Fit the classifier."""
        rows = np.arange(len(labels))
        validation = self.validation
        # A stack's last estimator learns from the others' scores, not from features. It holds out some of those rows.
        if table.shape[1] != validation[0].shape[1] and any(map(_stops_early, parts_of(self.estimator).values())):
            rows, held_out = train_test_split(rows, test_size=0.2, stratify=labels, random_state=0)
            validation = (table[held_out], labels[held_out])
        options = {} if sample_weight is None else {"sample_weight": sample_weight[rows]}
        self.classes_ = fit_with_validation(self.estimator, table[rows], labels[rows], validation, **options).classes_
        self.n_features_in_ = table.shape[1]
        return self

    def predict(self, table: Any) -> Any:
        """Return the classifier's labels."""
        return self.estimator.predict(table)

    def predict_proba(self, table: Any) -> Any:
        """Return the classifier's probabilities."""
        return self.estimator.predict_proba(table)


def _stops_early(part: Any) -> bool:
    library = library_of(part)
    return library is not None and has_any(part, *_STOPPING_SETTINGS[library])


def _cannot_be_cloned(part: Any) -> bool:
    """Return whether this is a CatBoost model with a list or dict parameter, on which scikit-learn's `clone` fails."""
    if library_of(part) != "catboost":
        return False
    return any(isinstance(value, list | dict) for value in part.get_params().values())


def _calibrates_lightgbm(part: Any) -> bool:
    """Return whether `part` is a calibrator around LightGBM, which would use raw margins that the ONNX export lacks."""
    if not isinstance(part, CalibratedClassifierCV):
        return False
    classifier = part.estimator
    while isinstance(classifier, Pipeline):
        classifier = classifier[-1]
    return library_of(classifier) == "lightgbm"


def _needs_stand_in(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_needs_stand_in, value))
    if not is_estimator(value):
        return False
    parts = parts_of(value).values()
    return any(_stops_early(part) or _cannot_be_cloned(part) or _calibrates_lightgbm(part) for part in parts)


def _wrapped(value: Any, validation: tuple[Any, Any]) -> Any:
    if not _needs_stand_in(value):
        return value
    if isinstance(value, list | tuple):
        return type(value)(_wrapped(each, validation) for each in value)
    return StandIn(value, validation)


def _fit_pipeline(pipeline: Any, table: Any, labels: Any, validation: tuple[Any, Any], **options: Any) -> Any:
    """Fit a pipeline step by step, so that its last step gets validation data that is transformed but not resampled."""
    held_out, held_out_labels = validation
    for _, step in pipeline.steps[:-1]:
        if hasattr(step, "fit_resample"):
            table, labels = step.fit_resample(table, labels)
        elif is_estimator(step):  # and not "passthrough"
            table = step.fit_transform(table, labels)
            held_out = step.transform(held_out)
    fit_with_validation(pipeline[-1], table, labels, (held_out, held_out_labels), **options)
    return pipeline
