"""The A* heuristic: a lower bound on the moves left, from the cheapest assignment of a captor to each black piece."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.bits import NOTHING, bit, each
from ...kernels.jit import helper
from ...kernels.position import Position
from ..routes import FAR, capture_distances

_NOBODY = 64


class Assignment(NamedTuple):
    """The working arrays of the Hungarian method."""

    distances: NDArray[np.int32]  # [captor, victim], through everything but walls; white captors from row 64
    victim: NDArray[np.int32]  # by captor, as are the next three
    slack: NDArray[np.int32]
    came_from: NDArray[np.int32]
    captor_price: NDArray[np.int32]
    victim_price: NDArray[np.int32]


def new_assignment() -> Assignment:
    """Allocate the working arrays of the Hungarian method. Call `prepare_bound` on them for each new level."""
    return Assignment(np.zeros((128, 64), np.int32), *np.zeros((5, 65), np.int32))


@helper
def prepare_bound(level: Position, work: Assignment) -> None:
    """Precompute, once per level, the fewest moves in which each black piece could capture each other one."""
    for piece in each(level.black):
        capture_distances(level, piece, level.floor, work.distances[piece])


@helper
def moves_at_least(position: Position, work: Assignment) -> int:
    """Return a lower bound on the moves needed to win, by the Hungarian method. `FAR` or more means unwinnable."""
    captors = position.white | position.black
    for piece in each(position.white):
        capture_distances(position, piece, position.floor, work.distances[64 + piece])
    for piece in each(captors):
        work.victim[piece] = _NOBODY
        work.captor_price[piece] = 0
        work.victim_price[piece] = 0
    total = 0
    for newcomer in each(position.black):
        work.victim[_NOBODY] = newcomer
        for captor in each(captors):
            work.slack[captor] = 2 * FAR
        current = _NOBODY
        visited = NOTHING
        while work.victim[current] != _NOBODY:
            victim = work.victim[current]
            step = 2 * FAR
            nearest = 0
            for captor in each(captors & ~visited):
                row = 64 + captor if position.white & bit(captor) else captor
                cost = work.distances[row, victim] - work.victim_price[victim] - work.captor_price[captor]
                if cost < work.slack[captor]:
                    work.slack[captor] = cost
                    work.came_from[captor] = current
                if work.slack[captor] < step:
                    step = work.slack[captor]
                    nearest = captor
            total += step
            if total >= FAR:
                return total
            work.victim_price[newcomer] += step
            for captor in each(visited):
                work.victim_price[work.victim[captor]] += step
                work.captor_price[captor] -= step
            for captor in each(captors & ~visited):
                work.slack[captor] -= step
            current = nearest
            visited |= bit(current)
        while current != _NOBODY:
            work.victim[current] = work.victim[work.came_from[current]]
            current = work.came_from[current]
    return total
