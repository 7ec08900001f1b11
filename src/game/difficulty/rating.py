"""The best figures that a budget allows: exact measures where they fit in it, and else an estimate of the bits."""

from typing import NamedTuple

import numpy as np

from ..board import Boards
from ..solver.api import Solutions
from .exact import EXACT_STATES, measure
from .sampled import difficulty

_WHOLE_FLOATS = 2**53


class Rating(NamedTuple):
    """What is known of one level. Everything is None for a level with no known solution."""

    bits: float | None = None
    exact: bool | None = None  # False marks `bits` as an estimate
    careful_bits: float | None = None  # these two are exact or None
    solutions: int | None = None


def rate(boards: Boards, solutions: Solutions, states: int = EXACT_STATES, threads: int | None = None) -> list[Rating]:
    """Rate each board, given what `solve_boards` returned for them. `states` is the exact measures' budget for each."""
    ratings = [Rating()] * len(boards)
    solvable = np.flatnonzero(solutions.solvable)
    measures = measure(boards[solvable], states, threads)
    for row, bits, careful_bits, ways, exact in zip(solvable, *measures, strict=True):
        if exact:
            ratings[row] = Rating(float(bits), True, float(careful_bits), int(ways) if ways < _WHOLE_FLOATS else None)

    rest = solvable[~measures.exact]
    estimates = difficulty(boards[rest], solutions.of(rest), threads=threads)
    for row, bits, exact in zip(rest, *estimates, strict=True):
        ratings[row] = Rating(float(bits), bool(exact))
    return ratings
