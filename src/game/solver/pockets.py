"""Proves a level unsolvable by finding a small group of pieces that can't all be captured.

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
    """Look for a small group of black pieces that can't all be captured, which proves the level unsolvable.

    Each group tried (a pocket) is one piece plus all that it can reach. Return whether one was found, and the number of
    states searched.
    """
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
    """Return whether the black pieces in `pocket` can all be captured, if no other piece is ever in the way.

    `standing` is scratch space: entry i holds the squares where White can be while subset i of the pocket remains.
    """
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
