"""Refutes a level by one of its corners.

The hardest levels are lost in a small *pocket*, such as three bishops on one diagonal with two ways out. A
search over the whole board rediscovers that loss under every order of the other pieces. Here the pocket is
searched alone, with the other pieces never in the way and always ready to capture. If even that fails, the
level is unsolvable.
"""

from ..kernels.bits import NOTHING, ONE, Bitboard, Words, bit, count, each
from ..kernels.graph import Edges
from ..kernels.jit import helper
from ..kernels.movegen import roam, strikes
from ..kernels.position import Position, in_reach

LARGEST_POCKET = 14


@helper
def has_lost_pocket(level: Position, edges: Edges, allowance: int, standing: Words) -> tuple[bool, int]:
    """Return whether some pocket can't be cleared, and the states spent. A pocket is a piece and all it can reach."""
    spent = 0
    covered = NOTHING
    for piece in each(level.black):
        pocket = in_reach(level, piece, level.floor) & level.black | bit(piece)
        size = count(pocket)
        if 2 < size <= LARGEST_POCKET and spent + (1 << size) <= allowance and pocket != covered:
            covered = pocket
            spent += 1 << size
            if not _can_clear(level, edges, pocket, standing):
                return True, spent
    return False, spent


@helper
def _can_clear(level: Position, edges: Edges, pocket: Bitboard, standing: Words) -> bool:
    """Return whether a pocket can be cleared. `standing[i]` is where White can be while subset i of it is left."""
    outsiders = (level.black | level.white) & ~pocket
    subsets = 1 << count(pocket)
    for index in range(subsets):
        standing[index] = NOTHING
    left = pocket
    for index in range(subsets - 1, 0, -1):
        victims = NOTHING
        for piece in each(standing[index]):
            victims |= edges[piece] & in_reach(level, piece, level.floor & ~left)
        if left == pocket or victims & level.black & ~pocket:
            victims |= _ways_in(level, edges, outsiders, level.floor & ~left)
        for victim in each(victims & left):
            standing[index - (1 << count(pocket & (bit(victim) - ONE)))] |= bit(victim)
        left = (left - ONE) & pocket
    ways_out = NOTHING
    for piece in each(standing[0]):
        ways_out |= edges[piece] & ~pocket
    return bool(ways_out)


@helper
def _ways_in(level: Position, edges: Edges, outsiders: Bitboard, passable: Bitboard) -> Bitboard:
    victims = NOTHING
    for kind in range(6):
        allowed = NOTHING
        for piece in each(outsiders & level[kind]):
            allowed |= edges[piece]
        victims |= allowed & strikes(kind, roam(kind, outsiders & level[kind], passable))
    return victims
