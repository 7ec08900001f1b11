"""Designed levels with their one-square neighbours, solver-labelled. A model is at its weakest on these."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..game.bits import Words
from ..game.design.brief import Brief
from ..game.fen import parse_fens
from ..game.solver.api import solve_boards
from ..game.symmetry import family_keys, first_occurrences
from .designing import Designer
from .levels import Levels
from .synthesis import one_square_changed, redrawable_cells

BITS = range(3, 13)
_NEIGHBOURS = 12  # of each level
# Stored, so that the test stays the same when the search changes. scripts/design_test_levels.py made it.
TEST_FILE = Path(__file__).with_name("designed_test.csv")


class Neighbourhoods(NamedTuple):
    """Some levels, and for each the family of the designed level that it is, or came from."""

    levels: Levels
    origins: Words


def designed_fens(count: int, seed: int, cluster: str | None = None) -> list[str]:
    """6×6 levels, spread evenly over `BITS`. Half are asked to have one solution."""
    briefs = [Brief(bits, unique) for unique in (True, False) for bits in BITS]
    fens = []
    for index, brief in enumerate(briefs):
        share = len(range(index, count, len(briefs)))
        fens += [level.fen for level in Designer(cluster=cluster).levels(brief, share, seed)]
    return fens


def with_neighbours(fens: list[str], seed: int) -> Neighbourhoods:
    """The levels, and then copies of them with one square changed."""
    designed = parse_fens(fens).boards
    random = np.random.default_rng(seed)
    cells = redrawable_cells(designed)
    changed = [one_square_changed(designed, cells, random) for _ in range(_NEIGHBOURS)]
    boards = np.concatenate([designed, *changed])
    origins = np.tile(family_keys(designed), 1 + _NEIGHBOURS)
    solutions = solve_boards(boards)
    rows = first_occurrences(boards)
    rows = rows[solutions.decided[rows]]
    return Neighbourhoods(Levels(boards, solutions.solvable)[rows], origins[rows])


@cache
def designed_test() -> Neighbourhoods:
    """The same for every run, and never trained on."""
    _header, *fens = TEST_FILE.read_text().splitlines()
    return with_neighbours(fens, seed=0)


def designed_test_families() -> Words:
    """The keys that keep the designed test out of training."""
    return family_keys(designed_test().levels.boards)
