"""The columns of a user's file that we have no use for. They go back to the user beside each level, as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..game.board import Boards
from ..game.fen import to_fens


@dataclass(frozen=True)
class OwnColumns:
    """The cells of each level's first row, by its compoundFEN."""

    names: list[str] = field(default_factory=list)
    rows: dict[str, list[str]] = field(default_factory=dict)

    def after(self, header: Sequence[str]) -> list[str]:
        """Return our header followed by these names. One that is taken gets "input_" before it."""
        names = list(header)
        for name in self.names:
            unique = name
            while unique in names or (unique != name and unique in self.names):
                unique = f"input_{unique}"
            names.append(unique)
        return names

    def of(self, boards: Boards) -> list[list[str]]:
        """Return each column's cells for these levels. They are blank for a level that is not in the file."""
        blank = [""] * len(self.names)
        rows = [self.rows.get(fen, blank) for fen in to_fens(boards)]
        return [[row[column] for row in rows] for column in range(len(self.names))]
