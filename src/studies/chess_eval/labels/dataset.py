"""A dataset of chess positions labelled by Stockfish, and its split into training, validation and test sets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from ....runtime.files import read_arrays, write_arrays
from ..inputs.positions import Pieces, Turns, colours_swapped, mirrored

_MIXERS = np.random.default_rng(0).integers(2**63, size=12, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


class Dataset(NamedTuple):
    """Chess positions with Stockfish's evaluation and best move, as parallel arrays with one row per position."""

    games: NDArray[np.int64]  # numbered from 0
    fens: NDArray[np.bytes_]
    pieces: Pieces
    white_to_move: Turns
    chances: NDArray[np.float32]  # White's
    moves: NDArray[np.bytes_]  # Stockfish's, in UCI notation; 0000 once the game is over

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> "Dataset":
        """Build a dataset from one tuple per position, in the order of the fields. `rows` may be empty."""
        columns = zip(*rows, strict=True) if rows else [()] * len(cls._fields)
        types = np.int64, np.bytes_, np.uint64, np.bool_, np.float32, np.bytes_
        dataset = cls._make(np.array(column, kind) for column, kind in zip(columns, types, strict=True))
        return dataset._replace(pieces=dataset.pieces.reshape(-1, 12))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Concatenate one or more datasets."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a dataset from the .npz file that `save` wrote."""
        return cls(**read_arrays(path))

    def save(self, path: Path) -> None:
        """Write the dataset to one .npz file."""
        write_arrays(path, **self._asdict())

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """Return a dataset of only the selected rows."""
        return type(self)(*(column[rows] for column in cast(Sequence[Any], self)))

    def split(self) -> dict[str, Self]:
        """Split the positions by game into train, validation and test sets, in the ratio 18:1:1.

        Duplicate positions are dropped first. Mirrored and colour-swapped copies count, whichever side is to move.
        """
        views = self.pieces, colours_swapped(self.pieces)
        families = np.min([_hashes(pieces) for pieces in (*views, *map(mirrored, views))], axis=0)
        _, firsts = np.unique(families, return_index=True)
        kept = self.take(np.sort(firsts))
        place = kept.games % 20
        return {"train": kept.take(place > 1), "validation": kept.take(place == 1), "test": kept.take(place == 0)}


def _hashes(pieces: Pieces) -> NDArray[np.uint64]:
    words = pieces * _MIXERS
    return np.asarray((words ^ (words >> np.uint64(32))) @ _MIXERS)
