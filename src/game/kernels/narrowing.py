"""Removes the edges of a capture graph that no solution can use, in polynomial time.

Two kinds of reasoning feed each other until neither finds more:

- *Matching.* An edge goes if using it would leave some piece without a captor.
- *Order.* A piece that can't be taken while x still stands, or that then has no path to x, comes after x.
  So it is in the way when x moves, and x's edges shrink.

The search prunes with this, and the pre-filter reports the contradictions that it finds.
"""

from typing import NamedTuple

import numpy as np

from ..board import Square
from .bits import NOTHING, Bitboard, Words, bit, count, each, first
from .graph import Edges, Matching, ancestors, descendants, link, match, new_matching
from .jit import helper
from .position import Position, in_reach, vacant


class Scratch(NamedTuple):
    """The working arrays of `narrow`, indexed by square."""

    matching: Matching
    later: Words  # later[x]: the pieces that every solution takes after x
    graph: Edges


def new_scratch() -> Scratch:
    """Allocate the working arrays for `narrow`. One thread can reuse them for any number of levels."""
    return Scratch(new_matching(), np.zeros(64, np.uint64), np.zeros(64, np.uint64))


@helper
def link_relaxed(position: Position, edges: Edges) -> None:
    """Fill `edges` with the relaxed capture graph: what each piece could take if only walls blocked its way.

    The exception is the first capture of a single white piece, which other pieces do block.
    """
    pieces = position.white | position.black
    link(position, pieces, position.floor, edges)
    for square in each(pieces):
        edges[square] |= position.white
    if count(position.white) == 1:
        start = first(position.white)
        edges[start] = in_reach(position, start, vacant(position)) & position.black


@helper
def narrow(position: Position, stops: Bitboard, edges: Edges, scratch: Scratch) -> Bitboard:
    """Remove impossible captures from `edges`, in place. Return the pieces that prove the level unsolvable, or 0."""
    for square in each(position.black):
        scratch.later[square] = NOTHING
    pieces = position.white | position.black
    while True:
        left_over = match(edges, pieces, position.black | stops, scratch.matching)
        if left_over:
            return left_over
        _drop_unmatchable(edges, pieces, position.black | stops, scratch)
        changed = False
        for square in each(position.black):
            known = scratch.later[square]
            if not _find_later(position, square, edges, scratch):
                return bit(square)
            changed |= scratch.later[square] != known
        if not changed:
            return NOTHING
        if count(position.white) == 1:  # in a squad, a piece can wait while the others clear its way
            _drop_out_of_order(position, edges, scratch.later)


@helper
def _drop_unmatchable(edges: Edges, captors: Bitboard, victims: Bitboard, scratch: Scratch) -> None:
    """Remove each edge that is in no perfect matching of captors to victims, by Régin's algorithm."""
    swaps = scratch.graph
    for victim in each(victims):
        swaps[victim] = edges[scratch.matching.captor[victim]]
    while victims:
        seed = bit(first(victims))
        cycle = ancestors(swaps, seed, descendants(swaps, seed, victims))
        for victim in each(cycle):
            edges[scratch.matching.captor[victim]] &= cycle
        victims &= ~cycle


@helper
def _find_later(position: Position, piece: Square, edges: Edges, scratch: Scratch) -> bool:
    """Record in `scratch.later[piece]` the pieces that must be taken after `piece`. Return whether it is reachable."""
    standing = bit(piece) | scratch.later[piece]
    earlier = position.black & ~standing
    graph = scratch.graph
    link(position, earlier | position.white, position.floor & ~standing, graph)
    for captor in each(earlier | position.white):
        graph[captor] &= edges[captor]
    earlier = descendants(graph, position.white, earlier)
    leading_here = ancestors(graph, bit(piece), earlier | position.white)
    if count(position.white) == 1:
        earlier &= leading_here
    scratch.later[piece] = position.black & ~earlier & ~bit(piece)
    return bool(leading_here & position.white)


@helper
def _drop_out_of_order(position: Position, edges: Edges, later: Words) -> None:
    not_first = NOTHING
    for piece in each(position.black):
        if later[piece]:
            not_first |= later[piece]
            # This also drops the stop: a piece with others after it is not the last.
            edges[piece] &= in_reach(position, piece, position.floor & ~later[piece]) & position.black
            for follower in each(later[piece]):
                edges[follower] &= ~bit(piece)
                edges[piece] &= ~later[follower]
    edges[first(position.white)] &= ~not_first
