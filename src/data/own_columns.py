"""Carries the extra columns of a user's file through to the output, unchanged, beside each level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards
from ..game.records import column_key
from ..game.symmetry import board_ids
from .plays import places_of


def joined_header(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Join the output's column names (`ours`) and the input file's (`theirs`). Prefix "input_" to any that clash."""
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
    """The extra columns of a user's file. For each distinct level, it holds the values from that level's first row."""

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
