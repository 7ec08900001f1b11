"""The one way in which a `_target_` and the keys beside it become an object."""

import dataclasses
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from pydantic import TypeAdapter

from ...errors import hint
from ...models.estimator import Estimator

TARGET = "_target_"


def build(spec: dict[str, Any], **overrides: Any) -> Any:
    """Build a dataclass, with its keys checked against its fields, or else a scikit-learn classifier."""
    target = _resolve(spec[TARGET])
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


def refuse_unknown(keys: Iterable[str], known: Iterable[str]) -> None:
    """Raise `ValueError`, with a hint, for a key that is not known."""
    known = list(known)
    for key in keys:
        if key not in known:
            raise ValueError(f"unknown key {key!r}. {hint(str(key), known)}")


def _split(target: str) -> tuple[str, str]:
    module, _, name = target.replace(":", ".").rpartition(".")
    return module, name


def _resolve(target: str) -> Any:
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
    if not hasattr(estimator, "predict_proba"):
        raise ValueError(f"{spec[TARGET]} is neither a Model nor a scikit-learn classifier with predict_proba")
    refuse_unknown(overrides, estimator.get_params())
    return Estimator(estimator.set_params(**overrides))
