"""The named ways to encode chess positions as network inputs. A saved model records the name of the one it needs."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from .positions import Pieces, Turns, to_planes
from .tactics import describe

ENCODINGS: dict[str, Callable[[Pieces, Turns], NDArray[Any]]] = {
    "planes": lambda pieces, _: to_planes(pieces).astype("float32"),
    "tactics_v1": describe,
    "tactics_v2": lambda pieces, turns: describe(pieces, turns, more=True),
}
