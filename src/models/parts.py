"""The parts of an estimator, such as the steps of a pipeline, and the settings that a run gives them."""

import inspect
from typing import Any

_BOOSTERS = ("xgboost", "lightgbm", "catboost")


def parts_of(estimator: Any) -> dict[str, Any]:
    """Return the estimator and every estimator nested in it, keyed by `set_params` prefix, such as `"scaler__"`."""
    inner = {f"{name}__": value for name, value in estimator.get_params().items() if is_estimator(value)}
    return {"": estimator} | inner


def is_estimator(value: Any) -> bool:
    """Return whether a value is an estimator instance. It checks for `get_params`, so CatBoost's models count too."""
    return hasattr(value, "get_params") and not inspect.isclass(value)


def library_of(part: Any) -> str | None:
    """Return "xgboost", "lightgbm" or "catboost" if the estimator comes from that library, and otherwise None."""
    packages = (base.__module__.partition(".")[0] for base in type(part).__mro__)
    return next((package for package in packages if package in _BOOSTERS), None)


def has_any(part: Any, *names: str) -> bool:
    """Return whether the estimator has any of the named parameters set to something other than None."""
    parameters = part.get_params(deep=False)
    return any(parameters.get(name) is not None for name in names)


def fill_in_settings(part: Any, seed: int, threads: int) -> None:
    """Set an estimator's seed, and a booster's threads, logging and determinism, unless the user already set them."""
    own = part.get_params(deep=False)
    settings: dict[tuple[str, ...], Any] = {(name,): seed for name in own if name.endswith("random_state")}
    # Each key holds a setting's name, and then the other names by which a user may have set it.
    if library_of(part) == "lightgbm":
        settings |= {
            ("verbose", "verbosity"): -1,
            ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"): threads,
            ("deterministic",): True,
            ("force_col_wise", "force_row_wise"): True,  # or it would choose between the two by timing them
        }
    if library_of(part) == "catboost":
        settings = {
            ("random_seed", "random_state"): seed,
            ("logging_level", "verbose", "silent"): "Silent",
            ("thread_count",): threads,
            ("allow_writing_files", "train_dir"): False,
        }
    for names, value in settings.items():
        if not has_any(part, *names):
            part.set_params(**{names[0]: value})
