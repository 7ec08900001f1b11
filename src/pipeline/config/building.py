"""Builds an object from a config entry: a class path under `_target_`, and the arguments beside it."""

import dataclasses
import inspect
import os
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from pydantic import TypeAdapter

from ...errors import hint
from ...models.estimator import Estimator
from ...models.parts import library_of, parts_of

TARGET = "_target_"

# A model that is added to the package is treated as a user's own, which is always safe, until it is listed here.
_FAMILIES = ("baselines", "boosting", "cnn", "fen_transformer", "forest", "graph_net", "player.model", "resnet")
_LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "catboost")


def build(spec: dict[str, Any], **overrides: Any) -> Any:
    """Instantiate `spec["_target_"]`, which is a dataclass (its fields are checked) or a scikit-learn classifier."""
    target = resolve(spec[TARGET])
    if not dataclasses.is_dataclass(target):
        return _classifier(spec, overrides)
    fields = {key: value for key, value in spec.items() if key != TARGET} | overrides
    refuse_unknown(fields, [field.name for field in dataclasses.fields(target)])
    return TypeAdapter(target).validate_python(fields)


def targets_in(spec: Any) -> Iterator[tuple[str, str]]:
    """Yield the module and the name of each `_target_` in a spec, at any depth."""
    if isinstance(spec, dict) and TARGET in spec:
        yield _split(spec[TARGET])
    if isinstance(spec, dict | list):
        parts = spec.values() if isinstance(spec, dict) else spec
        for part in parts:
            yield from targets_in(part)


def is_built_in(module: str) -> bool:
    """Return whether a module is one of the package's own model modules, such as `echochess.models.boosting`."""
    return module in (f"echochess.models.{family}" for family in _FAMILIES)


def runs_users_code(spec: dict[str, Any]) -> bool:
    """Return whether a model's spec refers to a user's own code or to a file, which may change between runs."""
    modules = {module for module, _ in targets_in(spec)}
    is_familiar = all(is_built_in(module) or module.partition(".")[0] in _LIBRARIES for module in modules)
    return not is_familiar or _names_a_path(spec)


def _names_a_path(setting: Any) -> bool:
    if isinstance(setting, dict):
        return _names_a_path(list(setting.values()))
    if isinstance(setting, list):
        return any(map(_names_a_path, setting))
    return isinstance(setting, str) and os.path.exists(setting)  # noqa: PTH110 (Path.exists raises on a long text)


def refuse_unknown(keys: Iterable[str], known: Iterable[str]) -> None:
    """Raise `ValueError`, with a hint, for a key that is not known."""
    known = list(known)
    for key in keys:
        if key not in known:
            raise ValueError(f"unknown key {key!r}. {hint(str(key), known)}")


def _split(target: str) -> tuple[str, str]:
    module, _, name = target.replace(":", ".").rpartition(".")
    return module, name


def resolve(target: str) -> Any:
    """Import and return the class or function at a dotted path, as given in a config's `_target_`."""
    module, name = _split(target)
    try:
        return getattr(import_module(module), name)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):  # the module is there, and lacks a package
            raise
        raise ValueError(f"{TARGET} {target!r}: there is no module {error.name}, here or installed") from error
    except (AttributeError, ValueError) as error:
        raise ValueError(f"{TARGET} {target!r} is not a class ({error})") from error


def _classifier(spec: dict[str, Any], overrides: dict[str, Any]) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        estimator = instantiate(spec, _convert_="all")
    except InstantiationException as error:
        raise ValueError(f"{spec[TARGET]} can't be built: {error.__cause__ or error}") from error
    is_default_stack = getattr(estimator, "final_estimator", False) is None  # it gains the method when it is fitted
    if not (hasattr(estimator, "predict_proba") or is_default_stack):
        raise ValueError(f"{spec[TARGET]} is neither a Model nor a scikit-learn classifier with predict_proba")
    refuse_unknown(overrides, _parameter_names(estimator))
    estimator.set_params(**overrides)
    for part in parts_of(estimator).values():
        _restore_types(part)
    return Estimator(estimator)


def _parameter_names(estimator: Any) -> list[str]:
    """List an estimator's parameters. CatBoost's `get_params` has only those that are set, so ask its signature."""
    names = list(estimator.get_params())
    for prefix, part in parts_of(estimator).items():
        if library_of(part) == "catboost":
            names += [prefix + name for name in inspect.signature(type(part)).parameters]
    return names


def _restore_types(estimator: Any) -> None:
    """Restore the parameter types that YAML or JSON lost and scikit-learn needs: tuples, and integer class labels."""
    for name, parameter in inspect.signature(type(estimator)).parameters.items():
        value = getattr(estimator, name, None)
        if isinstance(value, list) and isinstance(parameter.default, tuple):
            estimator.set_params(**{name: tuple(value)})
        elif isinstance(value, dict) and name == "class_weight":
            estimator.set_params(class_weight={int(label): weight for label, weight in value.items()})
    # CatBoost takes the order of its classes from this mapping, and the score must be that of class 1.
    weights = estimator.get_params().get("class_weights")
    if isinstance(weights, dict):
        by_label = {int(label): weight for label, weight in weights.items()}
        estimator.set_params(class_weights={0: 1, 1: 1} | by_label)
