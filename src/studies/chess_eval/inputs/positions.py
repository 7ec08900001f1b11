"""Chess positions as arrays.

Pieces are 12 bitboards: White's pawns, knights, bishops, rooks, queens and king, then Black's. Bit 0 is a1 and bit 7
is h1. Planes are the same bits as [12, rank, file].
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...search import LOGITS_A_CENTIPAWN

if TYPE_CHECKING:
    import chess

Pieces: TypeAlias = NDArray[np.uint64]  # [n, 12]
Turns: TypeAlias = NDArray[np.bool_]  # [n], true where White is to move
Chances: TypeAlias = NDArray[np.floating[Any]]  # [n], White's winning chance
Evaluate: TypeAlias = Callable[[Pieces, Turns], Chances]

CENTIPAWNS = (100, 300, 300, 500, 900, 0)
_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def pieces_of(board: "chess.Board") -> list[int]:
    """The 12 bitboards of one position, as a row of `Pieces`."""
    kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    return [kind & colour for colour in (board.occupied_co[True], board.occupied_co[False]) for kind in kinds]


def to_planes(pieces: Pieces) -> NDArray[np.uint8]:
    """Unpack each position's 12 bitboards into planes of 0 and 1, with shape [n, 12, rank, file]."""
    return np.unpackbits(pieces.view(np.uint8), axis=1, bitorder="little").reshape(-1, 12, 8, 8)


def from_planes(planes: NDArray[np.bool_]) -> Pieces:
    """Pack boolean planes of shape [n, 12, rank, file] into 12 bitboards per position."""
    return np.ascontiguousarray(np.packbits(planes.reshape(-1, 768), axis=1, bitorder="little")).view(np.uint64)


def colours_swapped(pieces: Pieces) -> Pieces:
    """Return the positions with White's and Black's pieces swapped and the board flipped top to bottom."""
    return np.roll(pieces, 6, axis=1).byteswap()


def mirrored(pieces: Pieces) -> Pieces:
    """Return the positions flipped left to right."""
    return _REVERSED_BYTES[pieces.view(np.uint8)].view(np.uint64)


def winning_chance(centipawns: Any) -> Any:
    """Convert a centipawn score, or an array of them, to a winning chance from 0 to 1 with a logistic curve."""
    return 1 / (1 + np.exp(-LOGITS_A_CENTIPAWN * centipawns))


def material_count(pieces: Pieces, _white_to_move: Turns) -> Chances:
    """Estimate White's winning chance from the material balance alone. This is the baseline evaluation."""
    counts = np.bitwise_count(pieces).astype(np.int64)
    return np.asarray(winning_chance((counts[:, :6] - counts[:, 6:]) @ CENTIPAWNS))
