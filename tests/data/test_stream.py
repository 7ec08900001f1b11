from itertools import islice

import numpy as np
import pytest

from echochess.data.levels import Levels
from echochess.data.stream import Stream
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys

TINY = Generator({"quad": 1}, black_share=(0.2, 0.35), kinds="PR")  # copies abound, and pawns forbid most turns


def test_a_stream_is_balanced_rightly_labelled_repeatable_and_free_of_held_out_levels(levels):
    held_out, own = (
        family_keys(TINY.generate(3000, seed=0)),
        levels[np.flatnonzero(levels.boards[:, 9:55:45].max(1) < 14)],
    )

    def drawn(epoch, kept_out):
        return Levels.concatenate(islice(Stream(TINY, 0, kept_out).batches(epoch, 100, own), 40))

    streamed = drawn(0, held_out)
    assert (solve_boards(streamed.boards).solvable == streamed.labels).all()
    assert streamed.labels.mean() == pytest.approx(0.53, abs=0.05)
    assert np.isin(family_keys(streamed.boards), family_keys(own.boards)).mean() == pytest.approx(1 / 11, abs=0.02)
    assert not np.isin(family_keys(streamed.boards), held_out).any()
    assert np.isin(family_keys(drawn(0, held_out[:0]).boards), held_out).any()
    assert drawn(0, held_out).digest() == streamed.digest() != drawn(1, held_out).digest()
