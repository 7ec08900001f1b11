"""Rates levels' difficulty: exactly if the budget allows, else by sampling to within half a bit, else not at all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..board import Boards, Flags, checked
from ..solver.api import Solutions
from .exact import MOST_STATES, check_states, measure
from .sampled import sample_bits

_TOLERANCE = 0.5  # in bits, for a figure that a user sees
_ROUGH_TOLERANCE = 2.0  # for a mean or a quantile over many levels, where the errors cancel

_WIDTH = 256
_WHOLE_FLOATS = 2**53
# Sampling suits easy levels, and counting suits hard ones, most of whose states are provably lost. So they take turns.
# Each round is (states for the exact count, sampling steps allowed per win), as multiples of the width.
_ROUNDS = ((1, 8), (32, 512))
_FEWEST_STEPS = 12  # the least work on a sample, also as a multiple of the width


class Rating(NamedTuple):
    """One level's difficulty and solution count. All fields are None if the level is unsolved or could not be rated."""

    bits: float | None = None
    exact: bool | None = None  # False if `bits` is from a sample
    careful_bits: float | None = None  # these two are exact or None
    solutions: int | None = None


class Difficulty(NamedTuple):
    """The difficulty of each level in bits (NaN if unknown), and whether it is exact rather than sampled."""

    bits: NDArray[np.float64]
    exact: Flags


def rate(
    boards: Boards,
    solvable: Flags,
    states: int = 0,
    threads: int | None = None,
    *,
    tolerance: float = _TOLERANCE,
    seed: int = 0,
    width: int = _WIDTH,
) -> list[Rating]:
    """Rate each solvable board's difficulty: exactly if `states` search states suffice, or else by sampling games."""
    check_states(states)
    ratings = [Rating()] * len(boards)
    rows = np.flatnonzero(solvable)
    counted = 0
    fewest_steps = _FEWEST_STEPS * width + states
    for states_a_width, steps_a_width in _ROUNDS:
        budget = max(states, min(states_a_width * width, MOST_STATES))
        if len(rows) and budget > counted:
            counted = budget
            measures = measure(boards[rows], budget, threads)
            for row, bits, careful_bits, ways, exact in zip(rows, *measures, strict=True):
                if exact:
                    whole = int(ways) if ways < _WHOLE_FLOATS else None
                    ratings[row] = Rating(float(bits), True, float(careful_bits), whole)
            rows = rows[~measures.exact]
        if len(rows):
            sampled = sample_bits(boards[rows], tolerance, seed, fewest_steps, steps_a_width * width, threads)
            for row, bits in zip(rows, sampled, strict=True):
                if not np.isnan(bits):
                    ratings[row] = Rating(float(bits), False)
            rows = rows[np.isnan(sampled)]
    return ratings


def rough_bits(boards: Boards) -> NDArray[np.float64]:
    """Quickly estimate solvable boards' difficulty in bits, for summary statistics. Unratable boards are omitted."""
    ratings = rate(boards, np.ones(len(boards), np.bool_), tolerance=_ROUGH_TOLERANCE)
    return np.array([rating.bits for rating in ratings if rating.bits is not None])


def difficulty(
    boards: Boards, solutions: Solutions, seed: int = 0, width: int = _WIDTH, threads: int | None = None
) -> Difficulty:
    """Return each board's difficulty in bits: exact, or sampled to within half a bit, or NaN if unsolved or unrated.

    Args:
        boards: The levels, as [n, 64] cell codes.
        solutions: What the solver returned for them.
        seed: The seed of the sample.
        width: Scales the work on each level. A larger one is slower and closer, and leaves fewer without a figure.
        threads: How many cores to use. By default it uses all.

    Example: `difficulty(boards, solve_boards(boards), width=4096).bits`.
    """
    if len(solutions) != len(boards) or width < 1:
        raise ValueError("difficulty needs one solution for each board, and a width of at least 1")
    ratings = rate(checked(boards), solutions.solvable, threads=threads, seed=seed, width=width)
    bits = np.array([rating.bits for rating in ratings], float)
    return Difficulty(bits, np.array([rating.exact for rating in ratings], bool))
