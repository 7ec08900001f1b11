"""The logged model's code. MLflow copies this file and runs it as a script, so no pickle is needed."""

from importlib import import_module
from typing import Any

import mlflow
import pandas as pd


class SolvabilityModel(mlflow.pyfunc.PythonModel):  # type: ignore[name-defined,misc]
    """A bundle behind MLflow's interface."""

    def load_context(self, context: Any) -> None:
        """Open the bundle that was logged with it."""
        features = context.model_config["features"]  # a user's own, whose source the model carries too
        self._bundle = import_module("echochess").load_bundle(context.artifacts["bundle"], features)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Take a list of levels or of records, or a table with the columns that training reads."""
        table = import_module("echochess.game.records").as_table(model_input)
        predictions: pd.DataFrame = self._bundle.predict(table)
        # MLflow's server would write NaN, which is not JSON.
        with_gaps = predictions.columns[predictions.isna().any()]
        return predictions.astype(dict.fromkeys(with_gaps, object)).where(predictions.notna(), None)


mlflow.models.set_model(SolvabilityModel())
