from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as reference

from echochess.ensemble.calibration import fit_calibration, select_members
from echochess.ensemble.thresholds import (
    Validation,
    best_f1_threshold,
    choose_cap,
    guaranteed_threshold,
    member_thresholds,
    negatives_needed,
    with_guarantee,
)
from echochess.ensemble.voting import RULES, Voting
from echochess.errors import DataError

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.random(2000) < 0.85
SCORES = (RANDOM.random(2000) * 0.7 + 0.3 * LABELS).round(2)
NOBODY = np.zeros(2000, bool)


@pytest.mark.parametrize(
    ("rule", "accepted"),
    [
        ("majority", [1, 0, 0, 0]),
        ("mean_score", [1, 1, 0, 0]),
        ("mean_vote", [1, 1, 1, 0]),
        ("agreement", [1, 1, 0, 0]),
    ],
)
def test_voting_rules_ties_and_the_prefilter(rule, accepted):
    scores = np.array([[0.9, 0.9], [1.0, 0.5], [0.6, 0.1], [1.0, 1.0]])
    decision = Voting(rule, (0.5, 0.5), 0.6, 0.25).decide(scores, np.array([False, False, False, True]))
    assert decision.accepted.tolist() == accepted
    assert decision.score.tolist() == [0.9, 0.75, 0.35, 0.0]


def test_the_posts_threshold_has_the_best_f1_within_the_cap_and_lies_between_scores():
    threshold = best_f1_threshold(SCORES, LABELS, 0.05)
    allowed = [cut for cut in np.unique(SCORES) if (SCORES[~LABELS] > cut).mean() <= 0.05]
    assert reference.f1_score(LABELS, threshold < SCORES) == max(
        reference.f1_score(LABELS, cut < SCORES) for cut in allowed
    )
    assert np.abs(SCORES - threshold).min() == pytest.approx(0.005)


def test_the_guarantee_holds_as_often_as_promised_and_no_more():
    fprs = [1 - guaranteed_threshold(draw, 0.05, 0.95) for draw in np.random.default_rng(1).random((1500, 300))]
    assert 0.02 < np.mean(np.array(fprs) > 0.05) <= 0.055


def test_too_few_negatives_says_how_many_are_needed():
    assert [negatives_needed(cap, 0.95) for cap in (0.05, 0.01, 0.001)] == [59, 299, 2995]
    assert guaranteed_threshold(np.linspace(0, 0.5, 59), 0.05, 0.95) == pytest.approx(0.5, abs=1e-4)
    with pytest.raises(DataError, match="needs 59"):
        guaranteed_threshold(np.zeros(58), 0.05, 0.95)


def test_the_guarantee_applies_to_the_final_decision():
    scores, lenient = np.random.default_rng(2).random((2000, 3)), Voting("majority", (0.1, 0.1, 0.1))
    assert 0.03 < with_guarantee(lenient, scores, NOBODY, 0.05, 0.95).decide(scores, NOBODY).accepted.mean() < 0.05
    assert with_guarantee(lenient, scores, np.arange(2000) > 20, 0.05, 0.95).guarantee_threshold is None


def test_a_threshold_avoids_only_the_gaps_that_export_could_cross():
    scores, labels = 1 - np.array([4e-6, 3e-6, 2e-6, 1e-6]), np.array([False, False, True, True])
    assert scores[1] < best_f1_threshold(scores, labels, 0.05) < scores[2]
    assert best_f1_threshold(scores, labels, 0.05, drift=np.array([0, 3e-7, 0, 0])) > scores[2]


@pytest.mark.parametrize(
    ("negatives", "hard", "asked", "expected"),
    [
        (100_000, 900, None, 0.001),
        (100_000, 105, None, 0.001),
        (1280, 12, None, 0.01),
        (140, 1, None, 0.05),
        (140, 1, 0.0001, 0.0001),
    ],
)
def test_the_cap_is_one_that_the_levels_can_back(negatives, hard, asked, expected):
    validation = Validation(np.zeros((negatives, 1)), np.arange(negatives) >= hard, np.zeros(negatives, bool))
    assert choose_cap(validation, asked).max_fpr == expected


def test_a_cap_that_the_prefilter_meets_unaided_costs_no_recall():
    scores, labels = np.linspace(0, 1, 1100), np.arange(1100) % 11 > 0
    validation = Validation(scores[:, None], ~labels, labels)
    assert (scores[labels] > member_thresholds(validation, 0.05)).all()


def test_the_probability_is_calibrated_although_solvable_levels_were_thinned():
    random = np.random.default_rng(0)
    log_odds = random.normal(2, 2, 200_000)
    chances = 1 / (1 + np.exp(-log_odds))
    labels = random.random(len(chances)) < chances
    scores = np.column_stack([1 / (1 + np.exp(3 - log_odds)), random.random(len(chances))])
    nobody = np.zeros(len(chances), bool)
    kept = ~labels | (random.random(len(chances)) < 0.1)
    calibration = fit_calibration(Validation(scores[kept], nobody[kept], labels[kept], solvable_weight=10))
    assert np.abs(calibration.probability(scores, nobody) - chances).mean() < 0.01
    assert not calibration.probability(scores, ~nobody).any()


@pytest.mark.parametrize(
    ("voting", "objection"),
    [
        (Voting("majority", (0.5, 0.5)), "1 of 2 members in favour, and it takes 2"),
        (Voting("mean_score", (0.5, 0.5), 0.7), "the mean score of 0.6000 is not above 0.7000"),
        (Voting("majority", (0.1, 0.1), guarantee_threshold=0.8), "the mean score of 0.6000 is not above 0.8000"),
    ],
)
def test_a_rejection_by_the_vote_names_the_bar_that_was_missed(voting, objection):
    decision = voting.decide(np.array([[0.9, 0.3]]), np.array([False]))
    assert not decision.accepted[0]
    assert voting.objection(decision.votes[0], decision.score[0]) == f"outvoted: {objection}"


@pytest.mark.parametrize("guarantee", [None, 0.55])
@pytest.mark.parametrize("rule", RULES)
def test_the_margin_is_above_zero_for_just_the_accepted_levels(rule, guarantee):
    scores = np.random.default_rng(0).random((2000, 4))
    voting = Voting(
        rule, (0.3, 0.5, 0.7, 0.2), 0.45, 0.3, guarantee, (0.1, 0.2, 0.3, 0.4) if rule == "weighted" else None
    )
    assert ((voting.margin(scores) > 0) == voting.decide(scores, NOBODY).accepted).all()


def test_the_weighted_rule_averages_log_odds_and_ignores_a_member_with_no_weight():
    voting = Voting("weighted", (0.5, 0.5, 0.5), 0.6, weights=(0.75, 0.0, 0.25))
    scores = np.array([[0.9, 0.0, 0.1], [0.5, 1.0, 0.5]])
    decision = voting.decide(scores, NOBODY[:2])
    assert decision.score == pytest.approx([0.75, 0.5], abs=1e-3)  # odds of 9**0.75 / 9**0.25 = 3
    assert decision.accepted.tolist() == [True, False]
    assert (voting.without_dropped_members().decide(scores[:, ::2], NOBODY[:2]).score == decision.score).all()


def test_selection_keeps_the_members_that_add_something_and_weighs_them():
    random = np.random.default_rng(0)
    strong, weak, noise = random.normal(size=(3, 20_000))
    labels = random.logistic(size=20_000) < 3 * strong + weak
    scores = 1 / (1 + np.exp(-np.column_stack([noise, strong, strong + noise, weak])))
    selection = select_members(Validation(scores, np.zeros(20_000, bool), labels))
    assert selection.weights == pytest.approx([0, 3, 0, 1], rel=0.1)


def test_a_confidence_is_not_rounded_up_to_certainty():
    with pytest.raises(DataError, match=r"at most 0.001% at 99.9% confidence"):
        guaranteed_threshold(np.zeros(10), 0.00001, 0.999)


@pytest.mark.parametrize("rule", RULES)
def test_a_win_settles_every_rule(rule):
    scores = np.array([[1.0, 0.0, 0.0], [0.4, 0.0, 0.0]])
    voting = Voting(rule, (0.5, 0.5, 0.5), 0.9, 0.9, proves=(True, False, False))
    assert voting.decide(scores, NOBODY[:2]).accepted.tolist() == (voting.margin(scores) > 0).tolist() == [True, False]
    assert not replace(voting, proves=None).decide(scores, NOBODY[:2]).accepted.any()


def test_a_win_is_certain_and_says_nothing_of_the_levels_that_were_lost():
    random = np.random.default_rng(0)
    is_won = random.random(100_000) < 0.98
    labels = is_won | (random.random(100_000) < 0.2)
    scores = np.where(is_won, 1.0, random.uniform(0.01, 0.49, 100_000))[:, None]
    nobody = np.zeros(100_000, bool)
    probability = select_members(Validation(scores, nobody, labels, provers=(0,))).probability(scores, nobody)
    assert (probability[is_won] == 1).all()
    assert np.abs(probability[~is_won] - 0.2).max() < 0.08
