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
    """A bundle behind MLflow's interface."""

    def load_context(self, context: Any) -> None:
        """Open the bundle that was logged with it."""
        features = context.model_config["features"]  # a user's own, whose source the model carries too
        with _imported_afresh(context.model_config["own_modules"]):
            self._bundle = import_module("echochess").load_bundle(context.artifacts["bundle"], features)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Take a list of levels or of records, or a table with the columns that training reads."""
        table = import_module("echochess.game.records").as_table(_without_arrays(model_input))
        predictions: pd.DataFrame = self._bundle.predict(table)
        # MLflow's server would write NaN, which is not JSON.
        with_gaps = predictions.columns[predictions.isna().any()]
        return predictions.astype(dict.fromkeys(with_gaps, object)).where(predictions.notna(), None)


def _without_arrays(value: Any) -> Any:
    """Turn arrays back into plain values. MLflow's server makes an array of each value in a request, even of a text."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _without_arrays(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_arrays(item) for item in value]
    return value


@contextmanager
def _imported_afresh(packages: list[str]) -> Iterator[None]:
    """Hide these modules during the block, since another model or the caller may have other code under their names.

    MLflow has just put this model's own copies first on the path.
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
