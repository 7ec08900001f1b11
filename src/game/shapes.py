"""The regions of the 8×8 frame that levels are built in."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import ConfigError, hint
from .board import BOUNDARY, SQUARE_NAMES, Boards, parse_square


class Region(NamedTuple):
    """A rectangle of squares that a level can occupy within the 8x8 grid, with its shape's name and its position."""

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

_SIZE = re.compile(r"(\d+)\s*[x×]\s*(\d+)(?:-([a-h][1-8]))?")


@cache
def regions_of(shape: str) -> tuple[Region, ...]:
    """Return the regions of the 8x8 grid that a level of this shape can occupy.

    A shape is a name from `REGIONS`, or files by ranks: "5x4" is centred, and "5x4-a1" has its lower left corner on a1.
    """
    if named := tuple(region for region in REGIONS if region.shape == shape):
        return named
    size = _SIZE.fullmatch(shape.strip().lower())
    if not size:
        names = {region.shape for region in REGIONS}
        raise ConfigError(f"unknown shape {shape!r}. {hint(shape, names)} Or give files by ranks, such as 4x4.")
    files = int(size[1])
    ranks = int(size[2])
    if files > 8 or ranks > 8 or files * ranks < 2:
        raise ConfigError(f"a board has 1 to 8 files, 1 to 8 ranks and at least two squares, unlike {shape}")
    corner = parse_square(size[3]) if size[3] else _centred_corner(files, ranks)
    bottom, left = divmod(corner, 8)
    if left + files > 8 or bottom + ranks > 8:
        raise ConfigError(f"a {files}x{ranks} board that starts on {size[3]} doesn't fit in the 8x8 frame")
    squares = _block(range(left, left + files), range(bottom, bottom + ranks))
    return (Region(shape_name(files, ranks, corner), "whole", squares),)


def shape_name(files: int, ranks: int, corner: int) -> str:
    """Return a board's shape name: "5x4" if it is centred, or else with its lower left `corner`, as in "5x4-a1"."""
    place = "" if corner == _centred_corner(files, ranks) else f"-{SQUARE_NAMES[corner]}"
    return f"{files}x{ranks}{place}"


def _centred_corner(files: int, ranks: int) -> int:
    return 8 * ((8 - ranks) // 2) + (8 - files) // 2


def bounding_boxes(boards: Boards) -> NDArray[np.intp]:
    """Return each board's bounding box as a row of (width, height, lower left square)."""
    inside = (boards != BOUNDARY).reshape(-1, 8, 8)
    used_files = inside.any(axis=1)
    used_ranks = inside.any(axis=2)
    left = used_files.argmax(axis=1)
    bottom = used_ranks.argmax(axis=1)
    files = 8 - used_files[:, ::-1].argmax(axis=1) - left
    ranks = 8 - used_ranks[:, ::-1].argmax(axis=1) - bottom
    return np.column_stack([files, ranks, 8 * bottom + left])


def board_sizes(boards: Boards) -> NDArray[np.str_]:
    """Return each board's size as width x height text, such as "4x4"."""
    masks = _masks(boards).ravel()
    _, firsts, mask_of_row = np.unique(masks, return_index=True, return_inverse=True)
    sizes = [f"{files}x{ranks}" for files, ranks, _ in bounding_boxes(boards[firsts])]
    return np.array(sizes, "U3")[mask_of_row]


def _masks(boards: Boards) -> NDArray[np.uint64]:
    return np.packbits(boards != BOUNDARY, axis=1, bitorder="little").view("<u8")


def region_codes(boards: Boards) -> NDArray[np.intp]:
    """Return each board's index in `REGIONS`, or `len(REGIONS)` if it fills none of them."""
    matches = _masks(boards) == _REGION_SQUARES
    return np.where(matches.any(axis=1), matches.argmax(axis=1), len(REGIONS))


def shape_codes(boards: Boards) -> NDArray[np.intp]:
    """Return each board's shape as an index into `SHAPES`. Shapes not used in the game's Endless mode are `other`."""
    return _SHAPE_OF_REGION[region_codes(boards)]


def shape_names(boards: Boards) -> NDArray[np.str_]:
    """Return the name of each board's shape: "quad" (3x3), "rectangle" (3x6 or 6x3), "full" (6x6) or "other"."""
    return np.array(SHAPES)[shape_codes(boards)]
