"""How each kind of piece moves. The kernels and the plain rules both read this table.

The searches also assume that a queen can get to the same squares as a king, and that all but a pawn can walk back.
"""

from typing import NamedTuple, TypeAlias

RULES_VERSION = 1  # increase on any rule change, so that bundles trained under other rules are refused

Directions: TypeAlias = tuple[tuple[int, int], ...]  # each is (files to either side, ranks up)


class Movement(NamedTuple):
    """How one kind of piece moves: its directions for ordinary moves and for captures, and whether it slides."""

    quiet: Directions  # onto an empty square
    captures: Directions
    slides: bool  # whether one move may repeat a step, over empty squares


_STRAIGHT = ((1, 0), (0, 1), (0, -1))
_DIAGONAL = ((1, 1), (1, -1))
_JUMPS = ((1, 2), (1, -2), (2, 1), (2, -1))

# In the order of `board.KIND_LETTERS`.
MOVEMENTS = (
    Movement(quiet=((0, 1),), captures=((1, 1),), slides=False),  # pawn
    Movement(_JUMPS, _JUMPS, slides=False),  # knight
    Movement(_DIAGONAL, _DIAGONAL, slides=True),  # bishop
    Movement(_STRAIGHT, _STRAIGHT, slides=True),  # rook
    Movement(_STRAIGHT + _DIAGONAL, _STRAIGHT + _DIAGONAL, slides=True),  # queen
    Movement(_STRAIGHT + _DIAGONAL, _STRAIGHT + _DIAGONAL, slides=False),  # king
)
