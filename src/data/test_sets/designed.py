"""A fixed test set of hard, search-designed levels and copies with one square changed. Models do worst on these."""

from functools import cache
from pathlib import Path

import numpy as np

from ...game.fen import parse_fens
from ...game.solver.api import solve_boards
from ...game.symmetry import family_keys, first_occurrences
from ..levels import DerivedLevels
from ..synthesis import one_square_changed, redrawable_cells

_NEIGHBOURS = 12  # of each level
# Stored, so that the tests stay the same when the search changes. scripts/design_test_levels.py made them.
TEST_FILE = Path(__file__).with_name("designed_test.csv")
DAILY_LIKE_FILE = Path(__file__).with_name("daily_like_test.csv")


def with_neighbours(fens: list[str], seed: int) -> DerivedLevels:
    """Return the levels and copies of them with one square changed, all labelled by the solver."""
    designed = parse_fens(fens).boards
    random = np.random.default_rng(seed)
    cells = redrawable_cells(designed)
    changed = [one_square_changed(designed, cells, random) for _ in range(_NEIGHBOURS)]
    boards = np.concatenate([designed, *changed])
    origins = np.tile(family_keys(designed), 1 + _NEIGHBOURS)
    solutions = solve_boards(boards)
    rows = first_occurrences(boards)
    rows = rows[solutions.decided[rows]]
    return DerivedLevels(boards, solutions.solvable, origins)[rows]


@cache
def designed_test() -> DerivedLevels:
    """Return the fixed test set of designed levels and their one-square edits. No run trains on it."""
    return with_neighbours(stored_fens(TEST_FILE), seed=0)


def stored_fens(path: Path) -> list[str]:
    """Return the compoundFENs in one of the test sets that are stored beside this module."""
    _header, *fens = path.read_text().splitlines()
    return fens
