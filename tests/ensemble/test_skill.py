import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from echochess.ensemble.estimates import Estimate, Predictions, is_near_chance, paired_difference


def answers(random, *separations, size=4000):
    """One for each separation of the classes, all on the same levels and with partly the same noise."""
    labels = random.random(size) < 0.6
    families = random.integers(2**63, size=size, dtype=np.uint64)
    hardness = random.normal(size=size)
    scores = [separation * labels + hardness + 0.3 * random.normal(size=size) for separation in separations]
    return [Predictions(families, labels, score, score > 1) for score in scores]


def test_skill_runs_from_chance_to_perfect_and_auc_matches_scikit_learn():
    blind, fair, perfect = answers(np.random.default_rng(0), 0, 2, 50)
    constant = Predictions(blind.families, blind.labels, np.zeros(4000), blind.accepted)
    assert constant.estimate("skill").value == pytest.approx(0.999 / np.log(1000), abs=1e-4)
    assert perfect.estimate("skill").value == 1
    assert fair.estimate("roc_auc").value == pytest.approx(roc_auc_score(fair.labels, fair.scores))
    assert [is_near_chance(each.score_figures()) for each in (blind, constant, fair)] == [True, True, False]


@pytest.mark.parametrize("measure", ["skill", "recall"])
def test_equal_models_tie_about_nineteen_times_in_twenty(measure):
    random = np.random.default_rng(1)
    pairs = (answers(random, 2, 2) for _ in range(200))
    ties = [paired_difference(one, other, measure).may_be_zero for one, other in pairs]
    assert 0.9 <= np.mean(ties) < 0.995


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    pair = answers(np.random.default_rng(2), 1.08, 1)
    better, worse = (each.estimate("roc_auc") for each in pair)
    difference = paired_difference(*pair, "roc_auc")
    assert better.interval[0] < worse.interval[1]
    assert difference.interval[0] > 0
    assert np.ptp(difference.interval) < 0.7 * np.ptp(better.interval)


def test_runs_that_disagree_make_a_tie_however_many_levels_each_has():
    def over_seeds(*values):
        return Estimate.mean([Estimate(value, np.full(20, value)) for value in values])

    assert over_seeds(0.03, -0.02, 0.02).may_be_zero
    assert not over_seeds(0.011, 0.010, 0.012).may_be_zero


def test_only_levels_that_both_have_with_one_label_are_paired():
    (whole,) = answers(np.random.default_rng(3), 2)
    relabelled = Predictions(whole.families, whole.labels ^ (np.arange(4000) == 1500), whole.scores, whole.accepted)
    ours, theirs = whole[np.arange(2000)].shared_with(relabelled[np.arange(3000, 999, -1)])
    assert len(ours.labels) == 999
    assert (ours.scores == theirs.scores).all()


def test_levels_that_were_made_from_few_rows_get_a_wider_interval():
    random = np.random.default_rng(0)
    families = random.integers(2**63, size=20_000, dtype=np.uint64)
    origins = families[:40].repeat(500)
    accepted = random.random(20_000) < random.uniform(0.5, 1, 40).repeat(500)
    answers = [Predictions(families, np.ones(20_000, bool), accepted * 1.0, accepted, each) for each in (None, origins)]
    independent, clustered = (np.ptp(each.class_rates()["recall_interval"]) for each in answers)
    assert clustered > 4 * independent
