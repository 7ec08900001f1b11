from itertools import islice

import numpy as np
import pytest

from echochess.data.levels import Levels
from echochess.data.stream import HardStream, Stream
from echochess.ensemble.prefilter import prefilter
from echochess.game.board import piece_counts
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


def test_a_hard_stream_gives_what_the_prefilter_passes_in_batches_of_like_size(levels):
    def passes(boards):
        return ~prefilter(boards, "graph").rejected

    held_out = family_keys(Generator().generate(20_000, seed=0))
    own = levels.without(held_out)
    batches = list(islice(HardStream(Generator(), 0, held_out, passes).batches(0, 100, own), 40))
    streamed = Levels.concatenate(batches)
    assert (solve_boards(streamed.boards).solvable == streamed.labels).all()
    assert 0.25 < np.mean(passes(streamed.boards) & ~streamed.labels) < 0.5
    assert not np.isin(family_keys(streamed.boards), held_out).any()
    assert np.median([np.ptp(piece_counts(batch.boards)) for batch in batches]) <= 1
