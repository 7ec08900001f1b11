import numpy as np
import pytest

from echochess.game import presets
from echochess.game.shapes import shape_names
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys, shifted, symmetric


@pytest.mark.parametrize("copy", [shifted, symmetric])
def test_copies_keep_the_verdict_and_the_family(copy):
    boards = presets.preset("pawns").generate(600, seed=0)
    copies, sources = copy(boards)
    assert len(copies) > 1.8 * len(boards)
    assert (solve_boards(copies).solvable == solve_boards(boards).solvable[sources]).all()
    assert (family_keys(copies) == family_keys(boards)[sources]).all()
    assert len(set(family_keys(boards))) == len(boards)


def test_mirroring_doubles_rectangles_and_quadruples_quads(levels):
    copies, sources = shifted(levels.boards)
    expected = [{"quad": 4, "rectangle": 2, "full": 1}[shape] for shape in shape_names(levels.boards)]
    assert np.bincount(sources).tolist() == expected
    assert (shape_names(copies) == shape_names(levels.boards)[sources]).all()
