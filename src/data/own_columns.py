"""The columns of a user's file that we have no use for. They go back to the user beside each level, as text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards
from ..game.records import column_key
from ..game.symmetry import board_ids
from .plays import places_of


def joined_header(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Return our names followed by the user's. One that the reader would take for one of ours gets "input_" first."""
    header = list(ours)
    taken = set(map(column_key, ours))
    for name in theirs:
        unique = name
        while column_key(unique) in taken or (unique != name and unique in (*theirs, *header)):
            unique = f"input_{unique}"
        header.append(unique)
    return header


@dataclass(frozen=True)
class OwnColumns:
    """A file's own columns, with the cells of each level's first row."""

    names: list[str]
    boards: Boards  # the file's distinct levels
    cells: NDArray[np.object_]  # [column, level]

    def of(self, boards: Boards) -> list[list[str]]:
        """Return each column's cells for these levels. They are blank for a level that is not in the file."""
        cells = np.full((len(self.names), len(boards)), "", object)
        if self.names:
            is_in_file = np.isin(board_ids(boards), board_ids(self.boards))
            cells[:, is_in_file] = self.cells[:, places_of(boards[is_in_file], self.boards)]
        return list(cells.tolist())
