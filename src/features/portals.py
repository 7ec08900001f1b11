"""Features of the capture graph in which pieces may walk through portals. They take polynomial time, and no search."""

import numpy as np

from ..game.board import SPECIAL, Boards, Square
from ..game.kernels.bits import NOTHING, Bitboard, Words, bit, each
from ..game.kernels.jit import helper, kernel
from ..game.kernels.movegen import roam, steps, strikes
from ..game.kernels.position import Position, holding, kind_at, position_of
from . import graph
from .board import Table

NAMES = tuple(f"portal_{name}" for name in graph.EDGE_NAMES)


def portal_features(boards: Boards) -> Table:
    """Compute the features, with a row for each board and a column for each of `NAMES`."""
    graphs = np.zeros((len(boards), 2, 64), np.uint64)
    _link_through_portals(boards, graphs)
    return graph.measures_of(boards, graphs)[:, : len(NAMES)]


@kernel
def _link_through_portals(boards: Boards, graphs: Words) -> None:
    """Fill in each board's tight and relaxed graph.

    The relaxed graph is narrower than under the standard rules. In it, a piece is blocked by those that can only be
    taken after it.
    """
    for row in range(len(boards)):
        level = position_of(boards[row])
        portals = holding(boards[row], SPECIAL, SPECIAL + 1)
        for square in each(level.white | level.black):
            graphs[row, 0, square] = _victims(level, square, level.black, portals)
            graphs[row, 1, square] = _victims(level, square, _left_standing(level, square, portals), portals)


@helper
def _left_standing(level: Position, piece: Square, portals: Bitboard) -> Bitboard:
    """Return the black pieces that can't have been taken by the time that White becomes `piece`."""
    standing = level.black
    while not level.white & bit(piece):
        taken = NOTHING
        for captor in each(level.white | level.black & ~standing):
            taken |= _victims(level, captor, standing, portals) & standing & ~bit(piece)
        if not taken:
            break
        standing &= ~taken
    return standing


@helper
def _victims(level: Position, captor: Square, standing: Bitboard, portals: Bitboard) -> Bitboard:
    """Return the black pieces that `captor` could take next, if only the walls and `standing` were in its way."""
    kind = kind_at(level, captor)
    passable = level.floor & ~standing  # a portal is no part of the floor
    region = roam(kind, bit(captor), passable)
    for _ in range(2):  # having come out of one portal, it may go back into it
        for entered in each(steps(kind, region) & portals):
            region = roam(kind, region | portals & ~bit(entered), passable)
    return strikes(kind, region) & level.black & ~bit(captor)
