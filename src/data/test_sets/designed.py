"""Designed levels with their one-square neighbours, solver-labelled. A model is at its weakest on these."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...game.design.brief import Brief
from ...game.fen import parse_fens
from ...game.kernels.bits import Words
from ...game.solver.api import solve_boards
from ...game.symmetry import family_keys, first_occurrences
from ..designing import Designer
from ..levels import Levels
from ..synthesis import one_square_changed, redrawable_cells

BITS = range(3, 13)
_NEIGHBOURS = 12  # of each level
# Stored, so that the tests stay the same when the search changes. scripts/design_test_levels.py made them.
TEST_FILE = Path(__file__).with_name("designed_test.csv")
DAILY_LIKE_FILE = Path(__file__).with_name("daily_like_test.csv")


class DerivedLevels(NamedTuple):
    """Some levels, and for each the family of the level that it is, or came from."""

    levels: Levels
    origins: Words

    def of(self, rows: NDArray[Any]) -> "DerivedLevels":
        """Return the levels in these rows, with their origins."""
        return DerivedLevels(self.levels[rows], self.origins[rows])


def designed_fens(count: int, seed: int, cluster: str | None = None) -> list[str]:
    """6×6 levels, spread evenly over `BITS`. Half are asked to have one solution."""
    briefs = [Brief(bits, unique) for unique in (True, False) for bits in BITS]
    fens = []
    for index, brief in enumerate(briefs):
        share = len(range(index, count, len(briefs)))
        fens += [level.fen for level in Designer(cluster=cluster).levels(brief, share, seed)]
    return fens


def with_neighbours(fens: list[str], seed: int) -> DerivedLevels:
    """Return the levels, and then copies of them with one square changed."""
    designed = parse_fens(fens).boards
    random = np.random.default_rng(seed)
    cells = redrawable_cells(designed)
    changed = [one_square_changed(designed, cells, random) for _ in range(_NEIGHBOURS)]
    boards = np.concatenate([designed, *changed])
    origins = np.tile(family_keys(designed), 1 + _NEIGHBOURS)
    solutions = solve_boards(boards)
    rows = first_occurrences(boards)
    rows = rows[solutions.decided[rows]]
    return DerivedLevels(Levels(boards, solutions.solvable)[rows], origins[rows])


@cache
def designed_test() -> DerivedLevels:
    """Return the designed test, which is the same for every run and is never trained on."""
    return with_neighbours(stored_fens(TEST_FILE), seed=0)


def stored_fens(path: Path) -> list[str]:
    """Read one of the stored tests."""
    _header, *fens = path.read_text().splitlines()
    return fens
