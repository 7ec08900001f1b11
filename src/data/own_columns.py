"""The columns of a user's file that we have no use for. They go back to the user beside each level, as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..game.board import Boards
from ..game.fen import to_fens
from ..game.records import column_key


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
    """The cells of each level's first row, by its compoundFEN."""

    names: list[str] = field(default_factory=list)
    rows: dict[str, list[str]] = field(default_factory=dict)

    def of(self, boards: Boards) -> list[list[str]]:
        """Return each column's cells for these levels. They are blank for a level that is not in the file."""
        blank = [""] * len(self.names)
        rows = [self.rows.get(fen, blank) for fen in to_fens(boards)]
        return [[row[column] for row in rows] for column in range(len(self.names))]
