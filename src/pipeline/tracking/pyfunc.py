"""The logged model's code. MLflow copies this file and runs it as a script, so no pickle is needed."""

from importlib import import_module
from typing import Any

import mlflow


class SolvabilityModel(mlflow.pyfunc.PythonModel):  # type: ignore[name-defined,misc]
    def load_context(self, context: Any) -> None:
        self._bundle = import_module("echochess").load_bundle(context.artifacts["bundle"])

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        # Unannotated, because MLflow would take annotations here for the input schema.
        return self._bundle.predict(model_input["compoundFen"])


mlflow.models.set_model(SolvabilityModel())
