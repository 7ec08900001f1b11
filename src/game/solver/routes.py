"""From captures to chess moves: how far a capture is, and the quiet moves that lead up to it."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..board import Square
from ..kernels.bits import Bitboard, Words, bit, each
from ..kernels.jit import helper
from ..kernels.movegen import attacks, quiet_moves, strikes
from ..kernels.position import Position, kind_at, vacant

Moves: TypeAlias = NDArray[np.uint16]  # each is 64 * origin + target

FAR = 10_000  # the distance to what can't be reached
MAX_MOVES = 2048  # a lone piece never needs more: at most 1 + 2 + ... + 63


@helper
def ends_of(move: np.uint16) -> tuple[Square, Square]:
    """Return a move's origin and target."""
    return divmod(int(np.int64(move)), 64)


@helper
def capture_distances(position: Position, origin: Square, empty: Bitboard, distances: NDArray[np.int32]) -> None:
    """Set `distances[square]` to the fewest moves for the piece on `origin` to take each black piece, or to `FAR`."""
    kind = kind_at(position, origin)
    victims = position.black
    for victim in each(victims):
        distances[victim] = FAR
    frontier = seen = bit(origin)
    victims &= ~frontier
    moves = 1
    while frontier and victims:
        hit = attacks(kind, frontier, empty) & victims
        for victim in each(hit):
            distances[victim] = moves
        victims ^= hit
        frontier = quiet_moves(kind, frontier, empty) & ~seen
        seen |= frontier
        moves += 1


@helper
def write_route(position: Position, origin: Square, target: Square, layers: Words, moves: Moves) -> int:
    """Write into `moves` a shortest route from `origin` to `target`, which must be reachable. Return its length."""
    kind = kind_at(position, origin)
    empty = vacant(position) | bit(origin)
    if (empty | strikes(kind, bit(origin))) & bit(target):  # a quiet move, or the commonest kind of capture
        moves[0] = 64 * origin + target
        return 1
    layers[0] = seen = bit(origin)
    last = 0
    while not attacks(kind, layers[last], empty) & bit(target):
        layers[last + 1] = quiet_moves(kind, layers[last], empty) & ~seen
        last += 1
        seen |= layers[last]
    for layer in range(last, 0, -1):
        for square in each(layers[layer]):
            reach = attacks(kind, bit(square), empty) if layer == last else quiet_moves(kind, bit(square), empty)
            if reach & bit(target):
                moves[layer] = 64 * square + target
                target = square
                break
    moves[0] = 64 * origin + target
    return last + 1
