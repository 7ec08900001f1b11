"""The Classic levels. scripts/find_classic_levels.py finds them."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

CLASSIC_FILE = Path(__file__).with_name("classic.csv")


class ClassicLevel(NamedTuple):
    """A fixed level, and the length of its shortest solution."""

    fen: str
    fewest_moves: int


@cache
def classic_levels() -> tuple[ClassicLevel, ...]:
    """Return the Classic levels, in the order of play. The file is read once."""
    with CLASSIC_FILE.open(newline="") as file:
        return tuple(ClassicLevel(row["compoundFen"], int(row["fewestMoves"])) for row in csv.DictReader(file))
