"""The regions of the 8×8 frame that levels are built in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .board import BOUNDARY, Boards


class Region(NamedTuple):
    """One place in the frame where a level of some shape can lie."""

    shape: str
    orientation: str
    squares: int  # a bitboard


def _block(files: range, ranks: range) -> int:
    return sum(1 << (8 * rank + file) for file in files for rank in ranks)


_LOW = range(1, 4)
_HIGH = range(4, 7)
_BOTH = range(1, 7)

# Features encode a region by its place in this list, so the order is part of the bundle format.
REGIONS = (
    Region("quad", "top-left", _block(_LOW, _HIGH)),
    Region("quad", "top-right", _block(_HIGH, _HIGH)),
    Region("quad", "bottom-left", _block(_LOW, _LOW)),
    Region("quad", "bottom-right", _block(_HIGH, _LOW)),
    Region("rectangle", "h-top", _block(_BOTH, _HIGH)),
    Region("rectangle", "h-bottom", _block(_BOTH, _LOW)),
    Region("rectangle", "v-left", _block(_LOW, _BOTH)),
    Region("rectangle", "v-right", _block(_HIGH, _BOTH)),
    Region("full", "centre", _block(_BOTH, _BOTH)),
    Region("frame", "whole", _block(range(8), range(8))),
)
SHAPES = ("quad", "rectangle", "full", "other")

_REGION_SQUARES = np.array([region.squares for region in REGIONS], np.uint64)
_OTHER = SHAPES.index("other")
# The last entry is for a board that fills no region.
_SHAPE_OF_REGION = np.array([SHAPES.index(r.shape) if r.shape in SHAPES else _OTHER for r in REGIONS] + [_OTHER])


def region_codes(boards: Boards) -> NDArray[np.intp]:
    """Each board's index in `REGIONS`, or `len(REGIONS)` if it fills none of them."""
    inside = np.packbits(boards != BOUNDARY, axis=1, bitorder="little").view("<u8")
    matches = inside == _REGION_SQUARES
    return np.where(matches.any(axis=1), matches.argmax(axis=1), len(REGIONS))


def shape_codes(boards: Boards) -> NDArray[np.intp]:
    """Each board's index in `SHAPES`. Whatever Endless mode doesn't make is `other`."""
    return _SHAPE_OF_REGION[region_codes(boards)]


def shape_names(boards: Boards) -> NDArray[np.str_]:
    """Each board's entry in `SHAPES`."""
    return np.array(SHAPES)[shape_codes(boards)]
