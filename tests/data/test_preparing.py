import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler

from echochess import Budget
from echochess.data import synthesis
from echochess.data.resampling import oversample
from echochess.features.sets import feature_set
from echochess.game.board import has_pawn
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys


@pytest.mark.parametrize("method", ["random", "smote", "borderline_smote", "adasyn"])
def test_resamplers_add_rare_rows_with_real_categories(levels, method):
    features = feature_set("post")
    table = features.table(levels.boards)
    extra = oversample(method, table, levels.labels, features.categorical, seed=0)
    assert not levels.labels[extra.sources].any()
    assert levels.negatives + len(extra.sources) == pytest.approx(levels.labels.sum(), rel=0.1)
    if method != "random":
        assert (extra.table[:, features.categorical] == table[extra.sources][:, features.categorical]).all()
        assert (extra.table != table[extra.sources]).any()


def test_walling_a_piece_in_gives_new_levels_that_are_mostly_unsolvable(levels):
    boards = synthesis.WalledIn(levels).generate(2000, seed=0)
    unsolvable = boards[~solve_boards(boards).solvable]
    assert len(unsolvable) > len(boards) / 2 > 500
    assert np.isin(family_keys(unsolvable), family_keys(levels.boards)).mean() < 0.01


def test_near_misses_differ_in_one_square_and_in_verdict(levels):
    originals, twins = synthesis.near_misses(levels, Budget(), np.random.default_rng(0))
    assert len(twins) > 300
    assert ((originals.boards != twins.boards).sum(axis=1) == 1).all()
    assert (solve_boards(twins.boards).solvable == twins.labels).all()
    assert (solve_boards(originals.boards).solvable != twins.labels).all()
    assert not has_pawn(twins.boards).any()


@pytest.mark.parametrize("solvable_share", [0.1, 0.9])
def test_random_oversampling_draws_the_rows_that_imbalanced_learn_does(solvable_share):
    labels = np.random.default_rng(0).random(300) < solvable_share
    rows = np.arange(300)[:, None]
    expected, _ = RandomOverSampler(random_state=7).fit_resample(rows, labels)
    assert oversample("random", rows, labels, [False], seed=7).sources.tolist() == expected[300:, 0].tolist()
