"""Logs a bundle as an MLflow model."""

import shutil
import tempfile
import warnings
from importlib import metadata
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from ...data.io.reader import FEN_COLUMN
from ...ensemble.targets import TARGETS
from ...runtime.source_code import reachable_files, source_file
from ..versions import PACKAGE_FOLDER

PYFUNC_NEEDS = (
    *("cloudpickle", "loky", "mlflow", "numba", "numpy", "onnx", "onnxruntime"),
    *("pandas", "psutil", "pydantic", "tqdm"),
)

_TYPES = {FEN_COLUMN: "string", "solvable": "boolean", "votes": "long", "reason": "string"}


def log_model(name: str, bundle: Path, own_features: str | None, target: str) -> None:
    """Log a bundle to the open run, with this package's source, so that it loads where echochess isn't installed."""
    # No input schema: MLflow would enforce it, and then take either a table or a list, but not both.
    outputs = Schema([ColSpec(_TYPES.get(column, "double"), column) for column in TARGETS[target].columns])
    own_code = _own_code(own_features)
    # MLflow warns that there is no input example. Given one, it would compile the copied kernels to try it.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=UserWarning):
        code = Path(folder) / "echochess"  # in an editable install, the package's folder is called src
        _copy_modules(PACKAGE_FOLDER, code)
        mlflow.pyfunc.log_model(
            name=name,
            python_model=str(code / "pipeline/tracking/pyfunc.py"),
            artifacts={"bundle": shutil.copy(bundle, folder)},  # MLflow would read our own path as a URI
            code_paths=[str(code), *map(str, own_code.values())],
            model_config={"features": own_features, "own_modules": list(own_code)},
            signature=ModelSignature(outputs=outputs),
            pip_requirements=[f"{each}=={metadata.version(each)}" for each in PYFUNC_NEEDS],
            uv_project_path=folder,  # by default, MLflow uploads the working folder's uv.lock and pyproject.toml
        )


def _copy_modules(source: Path, destination: Path) -> None:
    """Copy a folder's .py files. Predicting needs no others, and other files in a checkout may be private."""
    for path in source.rglob("*.py"):
        copy = destination / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)  # without modes, which a read-only install would pass on


def _own_code(features: str | None) -> dict[str, Path]:
    """Return the paths of the user's own modules and packages that a custom feature set needs, by import name."""
    modules = reachable_files([features.rpartition(".")[0]] if features else [])
    tops = sorted({module.partition(".")[0] for module in modules} - {"echochess"})
    files = {top: source_file(top) for top in tops}
    return {top: path.parent if path.name == "__init__.py" else path for top, path in files.items() if path}
