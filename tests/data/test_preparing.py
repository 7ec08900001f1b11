from itertools import combinations

import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler

from echochess import Budget
from echochess.data import synthesis
from echochess.data.levels import Levels
from echochess.data.resampling import oversample
from echochess.data.splitting import split
from echochess.features.sets import feature_set
from echochess.game.board import has_pawn
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys, symmetric

SHARES = {"test": 0.1, "validation": 0.2}


def test_splits_are_stratified_and_seeded(levels):
    rows = split(levels, SHARES, seed=0)
    assert {name: len(part) for name, part in rows.items()} == {"test": 300, "validation": 600, "train": 2100}
    for part in rows.values():
        assert levels[part].negatives == pytest.approx(levels.negatives * len(part) / len(levels), abs=1.5)
    assert (split(levels, SHARES, seed=0)["test"] == rows["test"]).all()
    assert (split(levels, SHARES, seed=1)["test"] != rows["test"]).any()


def test_copies_of_a_level_share_a_split(levels):
    boards, sources = symmetric(levels.boards[:400])
    for one, other in combinations(split(Levels(boards, levels.labels[sources]), SHARES, seed=0).values(), 2):
        assert not set(sources[one]) & set(sources[other])
        assert not set(family_keys(boards[one])) & set(family_keys(boards[other]))


def test_folds_test_every_level_once(levels):
    folds = [
        split(levels[:2999], {"test": 1 / 7, "validation": 0.2}, 0, rotation=fold / 7)["test"] for fold in range(7)
    ]
    assert sorted(np.concatenate(folds)) == list(range(2999))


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
