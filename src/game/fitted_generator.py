"""Fits a generator to some levels. It imitates their board sizes and piece counts, and stores none of the levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .board import BLACK, EMPTY, KIND_LETTERS, SPECIAL, Boards, is_black, is_squad, is_white
from .generator import Generator
from .shapes import bounding_boxes, shape_name

_MOST_WHITE_PIECES = 8


def fit_generator(boards: Boards) -> Generator:
    """Return a generator whose random levels imitate these boards' sizes and piece counts.

    It is a mixture, with one component for each board size and position. Levels with several white pieces get separate
    components, and so do those with each number of special squares. A board that is not a rectangle is treated as its
    bounding box, with obstacles for the missing squares.
    """
    groups = np.column_stack([bounding_boxes(boards), is_squad(boards), (boards == SPECIAL).sum(axis=1)])
    distinct, group_of_row = np.unique(groups, axis=0, return_inverse=True)
    mix = {}
    for number, (files, ranks, corner, has_squad, special) in enumerate(distinct.tolist()):
        if files * ranks > 1:
            shape = shape_name(files, ranks, corner)
            name = f"{shape}_squads" if has_squad else shape
            part = _part(boards[group_of_row == number], files * ranks, special) | {"shapes": {shape: 1}}
            if special:
                name += f"_special_{special}"
                part["special_squares"] = [special, special]
            mix[name] = part
    kinds = np.bincount(boards[is_black(boards)] - BLACK, minlength=len(KIND_LETTERS))
    shares = (kinds / max(kinds.sum(), 1)).round(4).tolist()
    weights = {letter: share for letter, share in zip(KIND_LETTERS, shares, strict=True) if share}
    return Generator(kinds=weights or KIND_LETTERS, mix=mix)


def _part(boards: Boards, size: int, special: int) -> dict[str, Any]:
    whites = is_white(boards).sum(axis=1)
    blacks = is_black(boards).sum(axis=1)
    room = blacks + (boards == EMPTY).sum(axis=1)
    obstacles = size - whites - room - special
    part = {
        "weight": len(boards),
        "obstacle_share": _range_like(obstacles, size),
        "white_pieces": np.minimum([whites.min(), whites.max()], _MOST_WHITE_PIECES).tolist(),
    }
    fills = blacks / np.maximum(room, 1)
    # The generator draws its two ranges independently, so take the one that depends less on the obstacles.
    if _dependence(fills, obstacles) < _dependence(blacks, obstacles):
        return part | {"black_fill": _range_like(fills * room.mean(), room.mean())}
    return part | {"black_share": _range_like(blacks, size)}


def _range_like(counts: NDArray[Any], size: float) -> list[float]:
    """Return [low, high] fractions of `size` whose rounded uniform draws match the mean and variance of `counts`."""
    half_width = np.sqrt(max(12 * counts.var() - 1, 0)) / 2
    bounds = counts.mean() + np.array([-half_width, half_width])
    shares: list[float] = np.clip(bounds / size, 0, 1).round(4).tolist()
    return shares


def _dependence(values: NDArray[Any], others: NDArray[Any]) -> float:
    """Return the absolute correlation of two series, or 0 if either is constant."""
    return abs(float(np.corrcoef(values, others)[0, 1])) if np.ptp(values) and np.ptp(others) else 0.0
