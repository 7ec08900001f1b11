from itertools import combinations

import numpy as np
import pytest

from echochess.data.splitting import by_hash, by_time, stratified
from echochess.game.symmetry import family_keys, symmetric

SHARES = {"test": 0.1, "validation": 0.2}


def hashed(keys, labels, shares, seed, rotation=0.0):
    return by_hash(keys, shares, seed, rotation, [(labels, 0.0), (~labels, 0.0)])


def test_a_stratified_split_has_exact_shares(levels):
    rows = stratified(family_keys(levels.boards), levels.labels, SHARES, seed=0)
    assert {name: len(part) for name, part in rows.items()} == {"test": 300, "validation": 600, "train": 2100}
    for part in rows.values():
        assert levels[part].negatives == pytest.approx(levels.negatives * len(part) / len(levels), abs=1.5)


@pytest.mark.parametrize("split", [hashed, stratified])
def test_a_split_is_seeded_keeps_copies_together_and_has_folds_that_test_every_level_once(levels, split):
    boards, sources = symmetric(levels.boards[:400])
    keys, labels = family_keys(boards), levels.labels[sources]
    rows = split(keys, labels, SHARES, 0)
    assert (
        set(split(keys, labels, SHARES, 0)["test"]) == set(rows["test"]) != set(split(keys, labels, SHARES, 1)["test"])
    )
    for one, other in combinations(rows.values(), 2):
        assert not set(sources[one]) & set(sources[other])

    keys, labels = family_keys(levels.boards[:2999]), levels.labels[:2999]
    folds = [split(keys, labels, {"test": 1 / 7, "validation": 0.2}, 0, fold / 7)["test"] for fold in range(7)]
    assert sorted(np.concatenate(folds)) == list(range(2999))


def test_a_file_that_grows_or_is_sorted_keeps_its_splits(levels):
    keys = family_keys(levels.boards)
    order = np.random.default_rng(0).permutation(len(keys))
    before = hashed(keys[:2000], levels.labels[:2000], SHARES, 0)
    after = hashed(keys[order], levels.labels[order], SHARES, 0)
    for name, rows in before.items():
        assert set(rows) <= set(order[after[name]])
    assert len(after["test"]) == pytest.approx(300, abs=50)


def test_a_rare_class_reaches_every_split(levels):
    is_common = np.arange(300) >= 6
    for seed in range(10):
        rows = hashed(family_keys(levels.boards[:300]), is_common, SHARES, seed)
        assert [int((~is_common[part]).sum()) for part in rows.values()] == [2, 2, 2]


def test_the_newest_rows_are_held_out_and_a_level_is_as_old_as_its_first_row():
    keys = np.array([*range(10), 0], np.uint64)
    rows = by_time(keys, np.arange(11.0), SHARES)
    assert (rows["test"].tolist(), rows["validation"].tolist()) == ([9], [7, 8])
