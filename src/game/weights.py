"""Parses and checks user-written sampling weights for board shapes and piece kinds, such as "P=3,N=1"."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ..errors import ConfigError
from .board import Kind, parse_kind

Kinds: TypeAlias = str | dict[str, float]  # such as "NBR", "P=3,N=1" or {"P": 3, "N": 1}


def parse_weights(text: str) -> dict[str, float]:
    """Read names with weights, such as "4x4=3,6x6". A name with no weight has a weight of 1."""
    weights: dict[str, float] = {}
    for entry in filter(str.strip, text.split(",")):
        name, *weight = re.split("[=:]", entry, maxsplit=1)
        try:
            weights[name.strip()] = float(weight[0]) if weight else 1.0
        except ValueError:
            raise ConfigError(f"{entry!r} is not a name with a weight, such as P=3") from None
    return weights


def check_weights(what: str, weights: Iterable[float]) -> None:
    """Raise `ConfigError` unless the sampling weights are all finite and non-negative, with at least one above 0."""
    weights = list(weights)
    if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise ConfigError(f"{what} weights can't be negative, and one must be above 0")


def is_weighted(kinds: Kinds) -> bool:
    """Return whether `kinds` gives weights, as in "P=3,N=1" or a dict, rather than just letters, as in "NBR"."""
    return not isinstance(kinds, str) or any(mark in kinds for mark in ",=:")


def kind_weights(kinds: Kinds) -> list[tuple[Kind, float]]:
    """Parse piece kinds into (kind, weight) pairs, in the order written. Bare letters, as in "NBR", each weigh 1."""
    if not kinds:
        raise ConfigError("kinds needs at least one piece letter")
    if not is_weighted(kinds):
        return [(parse_kind(letter), 1.0) for letter in kinds]
    weights = kinds if isinstance(kinds, Mapping) else parse_weights(kinds)
    check_weights("kind", weights.values())
    return [(parse_kind(letter), weight) for letter, weight in weights.items() if weight]
