"""Capture graphs: `edges[u]` is the set of pieces that the piece on square u could take next.

A solution gives every black piece a captor of its own and links them all to a white piece, so it is both a
matching and a set of paths. An edge to a *stop*, a square where White began, means "captures no more". With
those edges every piece has exactly one successor, and the matching is a perfect one.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..board import BISHOP, KING, KNIGHT, PAWN, ROOK, Kind, Square
from .bits import NOTHING, Bitboard, Words, bit, each, first
from .jit import helper, inlined
from .movegen import roam, strikes
from .position import Position

Edges: TypeAlias = Words  # [64]


class Matching(NamedTuple):
    """Pairs of captor and victim. It needs no clearing between uses, and pairs that are left over save work."""

    victim: NDArray[np.uint8]
    captor: NDArray[np.uint8]
    came_from: NDArray[np.uint8]  # scratch for `_augment`


def new_matching() -> Matching:
    """Return blank working memory, which may be reused from level to level."""
    return Matching(*np.zeros((3, 64), np.uint8))


@helper
def link(position: Position, captors: Bitboard, passable: Bitboard, edges: Edges) -> None:
    """Fill in the edges of `captors`, when they can walk over the `passable` squares only."""
    # A call for each kind compiles to a loop that need not ask which kind it has. A queen roams as a king does.
    _link_kind(PAWN, captors & position.pawns, position.black, passable, edges)
    _link_kind(KNIGHT, captors & position.knights, position.black, passable, edges)
    _link_kind(BISHOP, captors & position.bishops, position.black, passable, edges)
    _link_kind(ROOK, captors & position.rooks, position.black, passable, edges)
    _link_kind(KING, captors & (position.queens | position.kings), position.black, passable, edges)


@inlined
def _link_kind(kind: Kind, captors: Bitboard, black: Bitboard, passable: Bitboard, edges: Edges) -> None:
    while captors:
        origin = bit(first(captors))
        region = roam(kind, origin, passable)
        victims = strikes(kind, region) & black
        # Pieces that can walk to each other have the same victims. Pawns can't walk back.
        alike = region & captors if kind != PAWN and passable & origin else origin
        for captor in each(alike):
            edges[captor] = victims & ~bit(captor)
        captors &= ~alike


@helper
def descendants(edges: Edges, origins: Bitboard, within: Bitboard) -> Bitboard:
    """Return the pieces of `within` that a path of one edge or more leads to."""
    reached = NOTHING
    while origins and reached != within:
        found = NOTHING
        for square in each(origins):
            found |= edges[square]
        origins = found & within & ~reached
        reached |= origins
    return reached


@helper
def ancestors(edges: Edges, targets: Bitboard, within: Bitboard) -> Bitboard:
    """Return `targets`, and the pieces of `within` that have a path to one of them."""
    while True:
        known = targets
        for square in each(within & ~targets):
            if edges[square] & targets:
                targets |= bit(square)
        if targets == known:
            return targets


@helper
def match(edges: Edges, captors: Bitboard, victims: Bitboard, matching: Matching) -> Bitboard:
    """Pair as many captors as possible with a victim each, and return the victims left over."""
    unpaired = NOTHING
    free = victims
    for captor in each(captors):
        victim = matching.victim[captor]
        if edges[captor] & free & bit(victim):
            free ^= bit(victim)
            matching.captor[victim] = captor
        else:
            unpaired |= bit(captor)
    for captor in each(unpaired):
        free ^= _augment(edges, captor, victims, free, matching)
    return free


@helper
def _augment(edges: Edges, newcomer: Square, victims: Bitboard, free: Bitboard, matching: Matching) -> Bitboard:
    """Make room for one more captor by moving others along. Returns the free victim that got used."""
    waiting = bit(newcomer)
    while waiting:
        captor = first(waiting)
        waiting ^= bit(captor)
        if edges[captor] & free:
            victim = first(edges[captor] & free)
            used = bit(victim)
            while True:
                released = np.int64(matching.victim[captor])
                matching.victim[captor] = victim
                matching.captor[victim] = captor
                if captor == newcomer:
                    return used
                victim = int(released)
                captor = int(np.int64(matching.came_from[released]))
        for victim in each(edges[captor] & victims):
            matching.came_from[victim] = captor
            waiting |= bit(matching.captor[victim])
        victims &= ~edges[captor]
    return NOTHING
