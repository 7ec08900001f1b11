from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from echochess.ensemble.intervals import Estimate
from echochess.ensemble.metrics import METRICS, measure, metrics_of
from echochess.ensemble.predictions import GroundTruth, Predictions
from echochess.ensemble.ranking import paired_gaps


def answers(random, *separations, size=4000):
    """One model for each separation of the classes, all on the same levels and with partly the same noise."""
    labels = random.random(size) < 0.6
    families = random.integers(2**63, size=size, dtype=np.uint64)
    truth = GroundTruth(labels, families, families)
    hardness = random.normal(size=size)
    scores = [separation * labels + hardness + 0.3 * random.normal(size=size) for separation in separations]
    return [Predictions(truth, score > 1, score, 1 / (1 + np.exp(1 - score))) for score in scores]


def width(estimate):
    return estimate.high - estimate.low


def test_every_metric_matches_scikit_learn():
    (model,) = answers(np.random.default_rng(0), 2)
    labels, accepted = model.labels, model.accepted
    fpr, recall, _ = reference.roc_curve(labels, model.ranking, drop_intermediate=False)
    expected = {
        "precision": reference.precision_score(labels, accepted),
        "recall": reference.recall_score(labels, accepted),
        "f1": reference.f1_score(labels, accepted),
        "fpr": accepted[~labels].mean(),
        "error": 1 - reference.accuracy_score(labels, accepted),
        "roc_auc": reference.roc_auc_score(labels, model.ranking),
        "brier": reference.brier_score_loss(labels, model.probabilities),
        "recall_at_fpr_5pct": recall[fpr <= 0.05].max(),
    }
    assert {name: each.value for name, each in measure(model, *expected).items()} == pytest.approx(expected)
    exact = binomtest(int(accepted[labels].sum()), int(labels.sum())).proportion_ci()
    assert METRICS["recall"].estimate(model)[1:] == pytest.approx(exact)


@pytest.mark.parametrize("name", metrics_of("solvability"))
def test_a_metric_is_declared_with_its_true_direction(name):
    weak, strong = (METRICS[name].estimate(each).value for each in answers(np.random.default_rng(0), 1, 4))
    if name == "fpr":  # the two differ only on solvable levels, so set the strong one against one that accepts all
        weak = 1.0
    assert (strong > weak) == METRICS[name].higher_is_better


def test_true_win_rates_have_the_error_that_luck_makes_and_wrong_ones_have_more():
    random = np.random.default_rng(0)
    families = random.integers(2**63, size=4000, dtype=np.uint64)
    solvable, rates, attempts = np.ones(4000, bool), random.random(4000), random.integers(1, 40, 4000)
    observed = random.binomial(attempts, rates) / attempts
    truth = GroundTruth(solvable, families, families, win_rates=observed, attempts=attempts)
    right, wrong = (measure(Predictions(truth, solvable, each, each)) for each in (rates, rates**2))
    assert right["rmse"].low < right["rmse_by_chance"].value < right["rmse"].high < wrong["rmse"].low
    assert right["mean_error"].high < wrong["mean_error"].low


def test_a_figure_that_needs_a_class_which_the_levels_lack_is_none():
    (model,) = answers(np.random.default_rng(0), 2)
    measured = {name for name, estimate in measure(model[model.labels]).items() if estimate}
    assert measured == {"recall", "error", "error_at_half", "brier"}


def test_weights_restore_the_precision_when_solvable_levels_were_thinned():
    (whole,) = answers(np.random.default_rng(0), 2, size=100_000)
    thinned = whole[~whole.labels | (np.arange(100_000) % 10 == 0)]
    weighted = replace(thinned, truth=replace(thinned.truth, solvable_weight=10))
    precision = METRICS["precision"]
    assert precision.estimate(weighted).value == pytest.approx(precision.estimate(whole).value, abs=0.005)


@pytest.mark.parametrize("name", ["low_fpr_recall", "roc_auc", "recall"])
def test_equal_models_tie_about_nineteen_times_in_twenty(name):
    random = np.random.default_rng(1)
    ties = [METRICS[name].difference(*answers(random, 2, 2)).may_be_zero for _ in range(200)]
    assert 0.88 <= np.mean(ties) < 0.995


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    pair = answers(np.random.default_rng(2), 1.08, 1)
    better, worse = map(METRICS["roc_auc"].estimate, pair)
    assert better.low < worse.high
    assert METRICS["roc_auc"].difference(*pair).low > 0


def test_a_few_levels_on_which_two_models_agree_prove_no_tie():
    (model,) = answers(np.random.default_rng(0), 2, size=40)
    assert METRICS["recall"].difference(model, model).high > 0.05
    assert paired_gaps(model, model, "recall")["recall"].is_tie is None


def test_levels_that_the_prefilter_decides_cannot_tell_two_models_apart():
    pair = answers(np.random.default_rng(0), 0, 4)
    filtered = [replace(each, ranking=np.where(each.labels, each.ranking, -np.inf)) for each in pair]
    gap = paired_gaps(*filtered, "low_fpr_recall")["low_fpr_recall"]
    assert (gap.difference.value, gap.is_tie) == (0, None)


def test_runs_that_disagree_make_a_tie_however_many_levels_each_has():
    def over_seeds(*values):
        return Estimate.mean([Estimate(value, value, value) for value in values])

    assert over_seeds(0.03, -0.02, 0.02).may_be_zero
    assert not over_seeds(0.011, 0.010, 0.012).may_be_zero


def test_only_levels_that_both_have_with_one_label_are_paired():
    (whole,) = answers(np.random.default_rng(3), 2)
    relabelled = replace(whole, truth=replace(whole.truth, labels=whole.labels ^ (np.arange(4000) == 1500)))
    ours, theirs = whole[np.arange(2000)].shared_with(relabelled[np.arange(3000, 999, -1)])
    assert (len(ours.labels), ours.truth.agrees_with(theirs.truth).sum()) == (1000, 999)
    assert (ours.ranking == theirs.ranking).all()


@pytest.mark.parametrize("separation", [2, 50])
@pytest.mark.parametrize("name", metrics_of("solvability"))
def test_copies_of_each_level_narrow_no_interval(name, separation):
    (model,) = answers(np.random.default_rng(0), separation, size=1000)
    copied = model[np.arange(1000).repeat(4)]
    assert width(METRICS[name].estimate(copied)) == pytest.approx(width(METRICS[name].estimate(model)), rel=0.01)


def test_levels_that_were_made_from_few_rows_get_a_wider_interval():
    random = np.random.default_rng(0)
    families = random.integers(2**63, size=20_000, dtype=np.uint64)
    accepted = random.random(20_000) < random.uniform(0.5, 1, 40).repeat(500)
    truths = [
        GroundTruth(np.ones(20_000, bool), families, origins) for origins in (families, families[:40].repeat(500))
    ]
    independent, clustered = (
        METRICS["recall"].estimate(Predictions(truth, accepted, accepted * 1.0, accepted * 1.0)) for truth in truths
    )
    assert width(clustered) > 4 * width(independent)
