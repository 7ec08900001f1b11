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
    """A bipartite matching of captors to victims. It can be reused uncleared: old pairs give `match` a warm start."""

    victim: NDArray[np.uint8]
    captor: NDArray[np.uint8]
    came_from: NDArray[np.uint8]  # scratch for `_augment`


def new_matching() -> Matching:
    """Allocate an empty `Matching` for `match` to work in. It can be reused from level to level."""
    return Matching(*np.zeros((3, 64), np.uint8))


@helper
def link(position: Position, captors: Bitboard, passable: Bitboard, edges: Edges) -> None:
    """Set `edges[square]`, for each of `captors`, to the black pieces it can take by moving over `passable` squares."""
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
    """Return the pieces in `within` that can be reached from `origins` by following one or more edges."""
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
    """Return `targets`, plus every piece in `within` from which a path of edges leads to a target."""
    while True:
        known = targets
        for square in each(within & ~targets):
            if edges[square] & targets:
                targets |= bit(square)
        if targets == known:
            return targets


@helper
def match(edges: Edges, captors: Bitboard, victims: Bitboard, matching: Matching) -> Bitboard:
    """Find a maximum bipartite matching of captors to victims, and return the victims left unmatched."""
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
    """Match `newcomer` along an augmenting path. Return the newly matched victim as a bitboard, or 0 if none."""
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
