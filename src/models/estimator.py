"""Wraps any classifier or pipeline that has scikit-learn's interface, so that it can be a member of the ensemble."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ConfigError
from ..features.board import Table
from ..game.board import Boards
from .base import Insights, Model, Task
from .export import serialised, sklearn_to_onnx
from .parts import fill_in_settings, parts_of

EXPORT_REMEDY = "Replace the part that fails, or subclass Model and write its to_onnx; see docs/extending.md."


@dataclass
class Estimator(Model):
    """A scikit-learn classifier as a `Model`. Any `random_state` that its user left unset gets the run's seed."""

    estimator: Any

    def hyperparameters(self) -> dict[str, Any]:
        parameters = self.estimator.get_params()
        plain = {name: value for name, value in parameters.items() if isinstance(value, int | float | str | None)}
        non_finite = {
            name: str(value) for name, value in plain.items() if isinstance(value, float) and not np.isfinite(value)
        }
        return {"model": type(self.estimator).__name__} | plain | non_finite

    def fit(self, task: Task) -> Insights:
        from .early_stopping import fit_with_validation

        for part in parts_of(self.estimator).values():
            fill_in_settings(part, task.seed, task.threads)
        validation = (task.validation.table, task.validation.labels.astype(int))
        try:
            self.estimator = fit_with_validation(
                self.estimator, task.train.table, task.train.labels.astype(int), validation
            )
        except MemoryError:
            raise
        except Exception as error:  # libraries check their parameters only now, and each has its own errors
            raise ConfigError(f"{type(self.estimator).__name__} can't be fitted: {error}") from error
        importance = getattr(self.estimator, "feature_importances_", np.zeros(0))
        return Insights(dict(zip(task.columns, importance.tolist(), strict=False)))

    def score(self, boards: Boards, table: Table) -> NDArray[Any]:
        return np.asarray(self.estimator.predict_proba(table)[:, 1])

    def to_onnx(self) -> bytes:
        try:
            return serialised(sklearn_to_onnx(self.estimator))
        except ConfigError:
            raise
        except Exception as error:  # skl2onnx's errors share no other base class
            cause = str(error).partition("\n")[0][:200]
            name = type(self.estimator).__name__
            raise ConfigError(f"skl2onnx can't export {name} ({cause}). {EXPORT_REMEDY}") from error
