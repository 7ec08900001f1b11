"""Echo Chess: an exact solver, solvability models and a level service."""

import os
import time
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bundle.predictor import load_bundle as load_bundle
    from .errors import EchoChessError as EchoChessError
    from .features.transformer import LevelFeatures as LevelFeatures
    from .game.environment import Environment as Environment
    from .game.solver.api import Budget as Budget
    from .game.solver.api import solve as solve
    from .game.solver.api import solve_many as solve_many
    from .game.variants.base import Position as Position
    from .game.variants.base import Rules as Rules
    from .pipeline.runner import train as train
    from .puzzles.design.batches import design as design
    from .puzzles.review import review as review
    from .serving.picker import LevelPicker as LevelPicker
    from .serving.picker import next_level as next_level

__version__ = "0.5.0"

IMPORTED_AT = time.time()  # used to detect source files that were edited after this process loaded them

# These libraries send telemetry by default, and read these settings when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# By default OpenMP's threads spin while they wait, which slows torch and XGBoost tenfold on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Register the environment at import time, because Gymnasium has no plug-in discovery.
if find_spec("gymnasium"):
    import_module("gymnasium").register(
        "EchoChess-v0",
        f"{__name__}.game.gymnasium_env:EchoChessEnv",
        order_enforce=False,  # either wrapper would hide `action_masks`
        disable_env_checker=True,
    )

# Imported on first use, so that `echochess --help` doesn't wait for numba.
_HOMES = {
    "Budget": ".game.solver.api",
    "design": ".puzzles.design.batches",
    "EchoChessError": ".errors",
    "Environment": ".game.environment",
    "LevelFeatures": ".features.transformer",
    "LevelPicker": ".serving.picker",
    "load_bundle": ".bundle.predictor",
    "next_level": ".serving.picker",
    "Position": ".game.variants.base",
    "review": ".puzzles.review",
    "Rules": ".game.variants.base",
    "solve": ".game.solver.api",
    "solve_many": ".game.solver.api",
    "train": ".pipeline.runner",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
