"""The logged model's code. MLflow copies this file and runs it as a script, so no pickle is needed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import mlflow
import numpy as np
import pandas as pd


class SolvabilityModel(mlflow.pyfunc.PythonModel):  # type: ignore[name-defined,misc]
    """An MLflow pyfunc model that predicts with a bundle (a saved Echo Chess model)."""

    def load_context(self, context: Any) -> None:
        """Load the bundle file from this MLflow model's artifacts."""
        features = context.model_config["features"]  # a user's own, whose source the model carries too
        with _imported_afresh(context.model_config["own_modules"]):
            self._bundle = import_module("echochess").load_bundle(context.artifacts["bundle"], features)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Return predictions for a list of levels or records, or for a table with a training file's columns."""
        table = import_module("echochess.game.records").as_table(_without_arrays(model_input))
        predictions: pd.DataFrame = self._bundle.predict(table)
        # MLflow's server would write NaN, which is not JSON.
        with_gaps = predictions.columns[predictions.isna().any()]
        return predictions.astype(dict.fromkeys(with_gaps, object)).where(predictions.notna(), None)


def _without_arrays(value: Any) -> Any:
    """Recursively convert NumPy arrays to plain values. MLflow's server wraps every request value in an array."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _without_arrays(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_arrays(item) for item in value]
    return value


@contextmanager
def _imported_afresh(packages: list[str]) -> Iterator[None]:
    """Remove these packages from `sys.modules` during the block, so that this model's own copies get imported.

    MLflow has just put those copies first on the path. The caller may have loaded other code under the same names.
    """

    def set_aside() -> dict[str, ModuleType]:
        names = [name for name in sys.modules if name.partition(".")[0] in packages]
        return {name: sys.modules.pop(name) for name in names}

    theirs = set_aside()
    try:
        yield
    finally:
        set_aside()
        sys.modules.update(theirs)


mlflow.models.set_model(SolvabilityModel())
